// The parts that several views have.

import { button, duration, html, put, scoreText, worth } from "./dom.js";

export const START = { start: "", actions: [] };

export const after = (line, ...actions) => ({ start: line.start, actions: [...line.actions, ...actions] });

export function card(title, explanation, ...children) {
  const heading = [html("h2", {}, title), explanation && html("p.note", {}, explanation)];
  return html("section.card", {}, heading, children);
}

export const field = (label, control, title) => html("label.field", { title }, html("span", {}, label), control);

/** A line for a message. It takes no room while it is empty. */
export function problemLine() {
  const element = html("p.problem", { role: "alert" });
  return { element, show: (message = "") => put(element, message && message[0].toUpperCase() + message.slice(1)) };
}

/** Chooses one of the run's nets. Until the user has chosen, it takes the first of `preferred` that there is. */
export class NetPicker {
  #choice = null;
  #listed = "";

  constructor(onChange, { preferred = () => ["newest", "bundled", "none"], offersNoNet = false } = {}) {
    Object.assign(this, { preferred, offersNoNet });
    this.element = html("select", {
      onchange: () => {
        this.#choice = this.value;
        onChange();
      },
    });
  }

  get value() {
    return this.element.value;
  }

  get label() {
    return this.element.selectedOptions[0]?.text ?? "";
  }

  /** What the user has chosen, if anything. */
  get choice() {
    return this.#choice;
  }

  choose(name) {
    this.#choice = name;
  }

  /** List the run's nets. True if that has changed which one is chosen. */
  update(run) {
    const before = this.value;
    const labels = new Map(run.nets.toReversed().map((net) => [net.name, netLabel(net, run) + zeroNote(run)]));
    if (run.hasBundled) labels.set("bundled", "The bundled net");
    if (this.offersNoNet) labels.set("none", "No net: equal priors, value 0");
    const listed = JSON.stringify([...labels]);
    if (listed !== this.#listed)
      put(
        this.element,
        [...labels].map(([value, text]) => html("option", { value }, text)),
      );
    this.#listed = listed;
    const wanted = [this.#choice, ...this.preferred(run)].find((name) => labels.has(name)) ?? "";
    if (this.value !== wanted) this.element.value = wanted;
    return this.value !== before;
  }
}

/** What follows the name of a run, or of one of its nets, if it has seen outside games or labels. */
export const zeroNote = (run) => (run.isZero ? "" : " (not zero)");

function netLabel({ name, seconds }, { isTraining, hasInherited }) {
  if (name === "newest") return isTraining ? "The newest net" : `The final net, ${duration(seconds)}`;
  return seconds ? `After ${duration(seconds)}` : hasInherited ? "The net that it started from" : "Before training";
}

/** A box to type a position in, with examples. `onLine` gets the position once the server has read it. */
export class PositionBox {
  #line = null;
  #isEdited = false; // Since the last position was asked for.

  constructor(page, onLine, { hasSteps = true, verb = "Set" } = {}) {
    const problem = problemLine();
    const read = (start) => {
      this.#isEdited = false;
      const data = (board) => {
        if (!this.#isEdited) this.clear(hasSteps ? board.name : "");
        onLine(board.line);
      };
      page.server.ask("position", { start }, { data, error: problem.show });
    };
    const onsubmit = (event) => {
      event.preventDefault();
      if (this.input.value.trim()) read(this.input.value);
      else problem.show(`type something first. ${placeholder}`);
    };
    const { placeholder, examples } = page.look;
    this.problem = problem;
    this.input = html("input", { placeholder, "aria-label": "Position", spellcheck: "false", maxlength: 20_000 });
    this.input.addEventListener("input", () => {
      this.#isEdited = true;
      problem.show();
    });
    this.back = button("Back", () => {
      this.#isEdited = false;
      onLine({ ...this.#line, actions: this.#line.actions.slice(0, -1) });
    });
    this.back.disabled = true;
    const chips = Object.entries({ Start: "", ...examples }).map(([name, text]) => button(name, () => read(text)));
    this.chips = html("div.chips", {}, chips);
    const form = html("form.row", { onsubmit }, this.input, html("button", {}, verb), hasSteps && this.back);
    this.element = html("div.position", {}, form, problem.element, hasSteps && this.chips);
  }

  /** Show the position that is now on the board. What the user is typing stays. */
  show(board) {
    this.back.disabled = !board.line.actions.length;
    if (JSON.stringify(board.line) === JSON.stringify(this.#line)) return;
    const isTyping = this.#isEdited && (!this.#line || this.input.form.matches(":focus-within"));
    if (!isTyping) this.clear(board.name);
    this.#line = board.line;
  }

  /** Take away what was typed, and any complaint about it. */
  clear(text = "") {
    this.input.value = text;
    if (this.input.matches(":focus")) this.input.select(); // So the next key replaces it, and is not added to it.
    this.#isEdited = false;
    this.problem.show();
  }
}

/** Moves with their numbers, such as "1. e4 e5 2. Nf3". */
export function numbered(labels, firstPly = 0) {
  const number = (ply, index) => (ply % 2 === 0 ? `${ply / 2 + 1}.\u00a0` : index ? "" : `${(ply + 1) / 2}…\u00a0`);
  return labels.map((label, index) => number(firstPly + index, index) + label).join(" ");
}

/** Whose turn it is, or how the game ended. */
export function stateOfPlay(board, sides) {
  if (board.isChance) return "Chance moves: choose its outcome";
  if (board.result != null && board.score != null) return `${sides[0]} has scored ${scoreText(board.score)}`;
  if (board.result == null) return `${sides[board.mover]} to move`;
  const outcome = board.result === 0 ? "A draw" : `${sides[board.result > 0 ? board.mover : 1 - board.mover]} wins`;
  return ["win", "draw"].includes(board.ending) ? outcome : `${outcome}: ${board.ending}`;
}

/** A bar that is shared between the two sides' colours, by a value for the first side. */
export class ValueBar {
  constructor(look, direction) {
    this.sides = look.sides;
    this.number = html("span", {});
    const attributes = { role: "meter", "aria-label": "Value", "aria-valuemin": -1, "aria-valuemax": 1 };
    this.element = html(`div.value-bar.${direction}`, attributes, html("div", {}), this.number);
    this.element.style.cssText = `--first: ${look.colours[0]}; --second: ${look.colours[1]}`;
    this.show(0);
  }

  /** Show no value at all. */
  clear() {
    this.show(0);
    this.element.title = "";
    put(this.number);
  }

  show(value, estimate = {}) {
    const text = worth({ ...estimate, value });
    const usualUnit = estimate.centipawns == null ? "where +1 is a sure win and −1 a sure loss" : "in pawns";
    const unit = estimate.score == null ? usualUnit : "as the final score to expect";
    this.element.style.setProperty("--share", `${50 + 50 * value}%`);
    this.element.ariaValueNow = value;
    const winner = this.sides[value > 0 ? 0 : 1];
    this.element.title = estimate.mate === 0 ? `${winner} has won` : `${text} for ${this.sides[0]}, ${unit}`;
    put(this.number, text);
  }
}
