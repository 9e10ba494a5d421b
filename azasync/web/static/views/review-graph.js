// The value after each move of a game, as an area above and below the line of a draw.

import { html, put, svg } from "../dom.js";

export class ReviewGraph {
  #plies = 1;

  /** `onPly` gets the ply that is clicked. */
  constructor(look, onPly) {
    const onclick = (event) => {
      const { left, width } = this.element.getBoundingClientRect();
      onPly(Math.round((this.#plies * (event.clientX - left)) / width));
    };
    const style = `--first: ${look.colours[0]}; --second: ${look.colours[1]}`;
    const label = `The value after each move. It is high when ${look.sides[0]} is ahead`;
    this.element = html("div.review-graph", { onclick, style, role: "img", "aria-label": label, title: label });
  }

  /** `reviews` has a place for each ply, which is empty until its review has come. `ply` is the one on the board. */
  show(reviews, ply) {
    this.#plies = reviews.length;
    const x = (at) => (100 * at) / reviews.length;
    const y = ({ value }) => 50 - 47 * value;
    const known = reviews.filter(Boolean);
    const points = known.map((review) => `${x(review.ply)},${y(review.estimate)}`);
    if (reviews[0]) points.unshift(`0,${y(reviews[0].bestEstimate)}`);
    const left = reviews[0] ? 0 : x(known[0]?.ply ?? reviews.length);
    const area = svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      svg("rect", { x: left, width: 100 - left, height: 100 }),
      svg("polygon", { points: `${left},100 ${points.join(" ")} 100,100` }),
      svg("line", { x2: 100, y1: 50, y2: 50 }),
      svg("line.now", { x1: x(ply), x2: x(ply), y2: 100 }),
    );
    const dot = (review) =>
      html(`i.${review.judgement}`, { style: `left: ${x(review.ply)}%; top: ${y(review.estimate)}%` });
    put(this.element, area, known.filter((review) => review.judgement).map(dot));
  }
}
