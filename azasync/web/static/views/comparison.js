// An early net and a later one, side by side on one position.

import { NetPicker, PositionBox, ValueBar, after, card, field, problemLine, stateOfPlay } from "../controls.js";
import { html, percent, put, signed } from "../dom.js";
import { mark, markShares } from "../marks.js";
import { MovingBoard } from "../moving.js";

const NAMED_MOVES = 3;

export class Comparison {
  #line;
  #position = null;

  /** `onLaterNet` is called when the user chooses another net for the right side. */
  constructor(page, onLaterNet) {
    this.page = page;
    const kept = page.recall("comparison");
    this.#line = kept?.line ?? { start: Object.values(page.look.examples)[0] ?? "", actions: [] };
    const earliest = (run) => [run.nets[0]?.name, "none"];
    const onChange = () => {
      this.#ask();
      onLaterNet();
    };
    this.halves = [
      this.#half("Earlier", new NetPicker(onChange, { preferred: earliest, offersNoNet: true })),
      this.#half("Later", new NetPicker(onChange, { offersNoNet: true })),
    ];
    this.halves.forEach((half, index) => half.net.choose(kept?.nets[index]));
    this.box = new PositionBox(page, (line) => this.#ask(line));
    this.problem = problemLine();
    this.turn = html("span", {});
    const explanation = [this.turn, "This is what each net sees at a glance, with no search. Move on either board."];
    const halves = html(
      "div.halves",
      {},
      this.halves.map((half) => half.element),
    );
    this.element = card("Then and now", explanation, halves, this.problem.element, this.box.element);
    this.element.classList.add("comparison");
  }

  get laterNet() {
    return this.halves[1].net.value;
  }

  update() {
    for (const half of this.halves) half.net.update(this.page.run);
    this.#ask();
  }

  #half(title, net) {
    const board = new MovingBoard(this.page.look, (move) => this.#ask(after(this.#line, move.action)));
    const bar = new ValueBar(this.page.look, "across");
    const words = html("p.opinion", {});
    const element = html("div.half", {}, field(title, net.element), board.element, board.others, bar.element, words);
    return { net, board, bar, words, element };
  }

  #ask(line = this.#line) {
    this.problem.show();
    const error = (message) => {
      if (this.#position) this.#showPosition(this.#position);
      this.problem.show(message);
    };
    const data = ({ board, opinions }) => (board ? this.#showPosition(board) : this.#showOpinions(opinions));
    const nets = this.halves.map((half) => half.net.value);
    this.page.server.ask("compare", { line, nets }, { data, error });
  }

  #showPosition(position) {
    const isNew = JSON.stringify(position.line) !== JSON.stringify(this.#position?.line);
    this.#position = position;
    this.#line = position.line;
    this.page.keep("comparison", { line: this.#line, nets: this.halves.map((half) => half.net.choice) });
    this.box.show(position);
    put(this.turn, `${stateOfPlay(position, this.page.look.sides)}. `);
    for (const { board, bar, words } of this.halves) {
      board.show(position);
      board.allow(position.moves);
      mark(board, []);
      if (isNew) put(words); // The last position's numbers must not stand under this one.
      if (isNew) bar.clear();
    }
  }

  #showOpinions(opinions) {
    const { moves, mover } = this.#position;
    opinions.forEach(({ value, priors }, index) => {
      const { board, bar, words } = this.halves[index];
      const shares = priors.map(([action, prior]) => [moves.find((move) => move.action === action), prior]);
      const named = ([move, prior]) => html("span", {}, html("b", {}, move.label), `: ${percent(prior)}`);
      const firstSidesValue = mover ? -value : value;
      markShares(board, shares);
      bar.show(firstSidesValue);
      const verdict = html(
        "span.verdict",
        {},
        html("b", {}, signed(firstSidesValue)),
        ` for ${this.page.look.sides[0]}`,
      );
      put(
        words,
        verdict,
        shares
          .slice(0, NAMED_MOVES)
          .filter(([, prior]) => prior >= 0.005)
          .map(named),
      );
    });
  }
}
