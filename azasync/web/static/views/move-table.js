// The numbers that PUCT compares, for each move of the root.

import { html, percent, put, signed, whole } from "../dom.js";

const COLUMNS = {
  Move: "",
  Prior: "How much the net likes the move, before any search, flattened by the temperature",
  Visits: "How many simulations have gone through the move",
  Q: "The mean value of those simulations, for the side to move",
  "+ Explore": "c_puct × prior × √(visits of the position) ÷ (1 + visits of the move)",
  "= Score": "The next simulation takes the move with the highest score",
};

export class MoveTable {
  /** `onPoint` gets the move under the pointer, or null. `onPlay` gets the action of a move that is clicked. */
  constructor(onPoint, onPlay) {
    Object.assign(this, { onPoint, onPlay });
    this.body = html("tbody", { onpointerleave: () => onPoint(null) });
    const heads = Object.entries(COLUMNS).map(([name, title]) => html("th", { title }, name));
    const table = html("table", {}, html("thead", {}, html("tr", {}, heads)), this.body);
    this.element = html("section.card.move-table", {}, table);
  }

  show(search, position) {
    if (!search) return put(this.body);
    const next = search.moves.reduce((best, move) => (move.score > best.score ? move : best));
    const ranked = search.moves.toSorted((first, second) => second.visits - first.visits || second.prior - first.prior);
    const row = (numbers) => {
      const move = position.moves.find(({ action }) => action === numbers.action);
      const bar = (kind, share, text) => html(`td.bar.${kind}`, { style: `--share: ${100 * share}%` }, text);
      return html(
        "tr",
        { onpointerenter: () => this.onPoint(move), onclick: () => this.onPlay(move.action) },
        html("th", {}, move.label),
        bar("prior", numbers.prior, percent(numbers.prior, 1)),
        bar("visits", numbers.visits / (search.simulations || 1), whole(numbers.visits)),
        html(numbers.visits ? "td" : "td.untried", {}, signed(numbers.q, 3)),
        html("td", {}, numbers.exploration.toFixed(3)),
        numbers === next
          ? html("td.next", { title: "The highest score: the next simulation starts here" }, signed(numbers.score, 3))
          : html("td", {}, signed(numbers.score, 3)),
      );
    };
    put(this.body, ranked.map(row));
  }
}
