// Learn: one position of a self-play game, from the net's first look to the gradient steps that it causes.

import { Board } from "../board.js";
import { NetPicker, card, field, problemLine, stateOfPlay } from "../controls.js";
import { button, counted, html, percent, put, signed, svg, whole } from "../dom.js";
import { markShares } from "../marks.js";
import { endingWords, lossWords, policyTable, valueTable } from "./example.js";

const MOST_STEPS = 10_000; // As in learn.py.

export class LearnView {
  #asked; // What the server has taken: the game, the ply, the other ply and the steps.
  #example = null;

  constructor(page) {
    const { look } = page;
    const kept = page.recall("learn");
    this.page = page;
    this.#asked = kept?.asked ?? { game: 0, ply: null, other: null, steps: 0 };
    this.net = new NetPicker(() => this.#ask({ ply: null, steps: 0 }));
    this.net.choose(kept?.net);
    this.board = new Board(look);
    this.endBoard = new Board(look, { hasCoordinates: false });
    this.otherBoard = new Board(look, { hasCoordinates: false });
    const slider = (label, changes) =>
      html("input", {
        type: "range",
        min: 0,
        "aria-label": label,
        onchange: ({ target }) => this.#ask(changes(target.valueAsNumber)),
      });
    this.ply = slider("Ply", (ply) => ({ ply, steps: 0 }));
    this.otherPly = slider("The other ply", (other) => ({ other }));
    this.problem = problemLine();
    const parts = ["turn", "glance", "policy", "ending", "value", "losses", "other", "features"];
    this.parts = Object.fromEntries(parts.map((name) => [name, html(`div.${name}`, {})]));
    this.count = html("output.count", {});
    this.waiting = html("p.note", { role: "status" });
    this.element = this.#layOut();
  }

  #layOut() {
    const { parts } = this;
    const step = (count) => () => this.#ask({ steps: Math.min(this.#asked.steps + count, MOST_STEPS) });
    const another = button("Another game", () => this.#ask({ game: this.#asked.game + 1, ply: null, steps: 0 }));
    const steps = [button("Take a gradient step", step(1), { class: "primary" }), button("+10", step(10))];
    const buttons = html(
      "div.row",
      {},
      steps,
      button("Reset", () => this.#ask({ steps: 0 })),
      this.count,
    );
    const beside = (board, ...children) => html("div.beside-board", {}, board.element, html("div", {}, children));
    const choice = html("div.row.choice", {}, field("Net", this.net.element), another);
    const position = [this.board.element, html("div.timeline", {}, parts.turn, this.ply), parts.glance, parts.features];
    const target = "The search improves on the priors, and that is what the policy is taught.";
    const copy =
      "Plain gradient steps on this one example, on a copy of the net. Each is cut short so that it cannot overshoot. Training takes AdamW's steps, on hundreds at once.";
    this.cards = [
      card("2. The search gives a policy target", target, parts.policy),
      card("3. The game gives a value target", null, beside(this.endBoard, parts.ending), parts.value),
      card("4. The net learns", copy, buttons, parts.losses),
      card("5. Other positions change too", null, beside(this.otherBoard, parts.other, this.otherPly)),
    ];
    const first = card("1. The net looks at a position", null, choice, this.problem.element, this.waiting, position);
    return html("div.learn", {}, first, this.cards);
  }

  enter() {
    this.net.update(this.page.run);
    this.#ask();
  }

  leave() {
    this.page.server.cancel("learn");
  }

  update() {
    if (this.net.update(this.page.run)) this.#ask({ ply: null, steps: 0 });
  }

  #ask(changes = {}) {
    const before = this.#asked;
    this.#asked = { ...before, ...changes };
    const data = ({ example, learning }) => {
      if (example) this.#example = example;
      else this.#show(learning);
    };
    const error = (message) => {
      this.#asked = before;
      [this.ply.value, this.otherPly.value] = [before.ply ?? 0, before.other ?? 0];
      put(this.waiting);
      this.problem.show(message);
    };
    this.problem.show();
    if (this.#asked.ply == null || !this.#example) put(this.waiting, "The net is playing a game against itself…");
    this.page.server.ask("learn", { ...this.#asked, net: this.net.value }, { data, error });
  }

  #show(learning) {
    const { parts } = this;
    const { sides } = this.page.look;
    const example = this.#example;
    const { board, ply, plies, features, planes } = example;
    Object.assign(this.#asked, { ply, other: learning.other.ply });
    this.page.keep("learn", { asked: this.#asked, net: this.net.choice });
    put(this.waiting);
    this.ply.max = this.otherPly.max = plies - 1;
    [this.ply.value, this.otherPly.value] = [ply, learning.other.ply];
    showPriors(this.board, board, learning.now.priors);
    put(parts.turn, `Game ${whole(example.number + 1)}, position ${ply + 1} of ${plies}`);
    const value = html("b", {}, signed(example.netValue, 3));
    put(
      parts.glance,
      `${stateOfPlay(board, sides)}. The net's value for that side was `,
      value,
      ". The marks are its priors.",
    );
    const list = html(
      "ul",
      { tabindex: 0 },
      features.map((words) => html("li", {}, words)),
    );
    const told = planes.length ? counted(planes.length, "input plane") : counted(features.length, "active feature");
    const summary = html("summary", {}, `All that the net is told: ${told}`);
    const isOpen = parts.features.querySelector("details")?.open;
    const inputs = planes.length ? html("div.planes", {}, planes.map(planePicture)) : list;
    put(parts.features, html("details", { open: isOpen && "" }, summary, inputs));
    put(parts.policy, policyTable(example, learning));
    this.endBoard.show(example.end);
    put(parts.ending, endingWords(example, sides));
    put(parts.value, valueTable(example));
    put(this.count, counted(learning.steps, "step"));
    put(parts.losses, lossWords(example, learning));
    this.#showOther(learning.other);
  }

  #showOther({ ply, board, before, now }) {
    const [action, prior] = before.priors.reduce((best, each) => (each[1] > best[1] ? each : best));
    const label = board.moves.find((move) => move.action === action).label;
    const change = (name, was, is) => html("p", {}, `${name}: ${was}, now `, html("b", {}, is));
    showPriors(this.otherBoard, board, now.priors);
    put(
      this.parts.other,
      html(
        "p.note",
        {},
        `Position ${ply + 1} of the same game shares the net's weights. So it moves too, for better or worse.`,
      ),
      change("Value", signed(before.value, 3), signed(now.value, 3)),
      change(`Prior of ${label}`, percent(prior, 1), percent(new Map(now.priors).get(action), 1)),
    );
  }
}

function showPriors(board, position, priors) {
  const moveOf = (action) => position.moves.find((move) => move.action === action);
  const shares = priors.map(([action, prior]) => [moveOf(action), prior]);
  board.show(position);
  markShares(board, shares);
}

/** One input plane. The larger a cell's number, the brighter it is. */
function planePicture(rows, index) {
  const cell = (number, x, y) =>
    number !== 0 && svg("rect", { x, y, width: 0.9, height: 0.9, opacity: Math.min(Math.abs(number), 1) });
  const cells = rows.map((row, y) => row.map((number, x) => cell(number, x, y)));
  const name = `Plane ${index + 1}`;
  const box = { viewBox: `-0.1 -0.1 ${rows[0].length + 0.1} ${rows.length + 0.1}`, role: "img", "aria-label": name };
  return svg("svg", box, svg("title", {}, name), cells);
}
