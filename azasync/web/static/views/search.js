// Search: grow a tree by hand, and see what each simulation does.

import { NetPicker, PositionBox, START, after, field, problemLine, stateOfPlay } from "../controls.js";
import { button, counted, html, put, signed, whole } from "../dom.js";
import { mark, markShares } from "../marks.js";
import { MovingBoard } from "../moving.js";
import { MoveTable } from "./move-table.js";
import { explainChoices, explainSteps } from "./steps.js";
import { TreePicture } from "./tree.js";
import { WholeTree } from "./whole-tree.js";

const MAX_SIMULATIONS = 20_000; // As in tracing/puct.py.
const LIMITS = {
  c_puct: { min: 0.1, max: 100, step: 0.1 },
  temperature: { min: 0.1, max: 100, step: 0.1 },
  budget: { min: 1, max: MAX_SIMULATIONS, step: 1 },
  candidates: { min: 2, max: 64, step: 1 },
  c_scale: { min: 0.01, max: 100, step: 0.01 },
};
const DOCS_GUMBEL = { gumbel_seed: 51, budget: 8, candidates: 4, c_scale: 0.1 };

export class SearchView {
  #setup = { line: START }; // What the server has taken. A setting that it lacks is the net's own.
  #pending = {}; // Changes to that which the server has yet to answer. The next request must bring them too.
  #goal = 0; // The number of simulations that was last asked for.
  #position = null;
  #search = null;

  constructor(page) {
    this.page = page;
    const playOn = (...actions) => this.#restart({ line: after(this.#setup.line, ...actions) });
    this.board = new MovingBoard(page.look, (move) => playOn(move.action));
    this.box = new PositionBox(page, (line) => this.#restart({ line }));
    this.table = new MoveTable((move) => this.#pointAt(move), playOn);
    this.tree = new TreePicture(page.look, (node) => this.#preview(node), playOn);
    this.wholeTree = new WholeTree();
    this.treeNote = html("p.note", {});
    this.net = new NetPicker(() => this.#restart(), { offersNoNet: true });
    this.inputs = Object.fromEntries(Object.keys(LIMITS).map((name) => [name, this.#numberInput(name)]));
    this.runButtons = [1, 10, 100, 1000].map((count) =>
      button(count === 1 ? "Run 1 simulation" : `+${whole(count)}`, () => this.#growTo(this.#goal + count)),
    );
    this.runButtons[0].className = "primary";
    const methods = [
      html("option", { value: "puct" }, "The paper's"),
      html("option", { value: "gumbel" }, "Gumbel, as in self-play"),
    ];
    const onchange = () => this.#restart({ gumbel_seed: this.method.value === "gumbel" ? 0 : null });
    this.method = html("select", { onchange }, methods);
    this.forGumbel = [
      button("Finish the round", () => this.#growTo(this.#endOfRound()), { hidden: true }),
      button("Finish the search", () => this.#growTo(this.#search.limit), { hidden: true }),
      button("New noise", () => this.#restart({ gumbel_seed: this.#setup.gumbel_seed + 1 }), { hidden: true }),
    ];
    this.stop = button("Stop", () => this.#growTo(null), { hidden: true });
    this.count = html("output.count", {});
    this.turn = html("span", {});
    this.steps = html("ol.steps", {});
    this.choices = html("ul.choices", { tabindex: 0, "aria-label": "The scores behind each choice" });
    this.problem = problemLine();
    this.settingProblem = problemLine();
    if (page.look.name === "tictactoe")
      this.box.chips.append(
        button("The docs' example", () => this.#workedExample({ gumbel_seed: null })),
        button("Their Gumbel search", () => this.#workedExample(DOCS_GUMBEL)),
      );

    this.element = this.#layOut();
    const kept = page.recall("search");
    if (kept) [this.#setup, this.#goal] = [kept.setup, kept.goal];
    this.net.choose(kept?.net);
    this.board.flip(kept?.isFlipped ?? false);
  }

  #numberInput(name) {
    const { min, max, step } = LIMITS[name];
    const onchange = ({ target }) => {
      const { badInput, rangeUnderflow, rangeOverflow, stepMismatch } = target.validity;
      if (!(badInput || rangeUnderflow || rangeOverflow || (stepMismatch && step === 1)))
        return this.#restart({ [name]: target.valueAsNumber || null });
      target.value = this.#setting(name) ?? "";
      const kind = step === 1 ? "whole number" : "number";
      this.settingProblem.show(`the ${name} must be a ${kind} from ${min} to ${max}, so it stays as it was`);
    };
    return html("input", { type: "number", min, max, step, onchange });
  }

  #setting(name) {
    return this.#search?.[name] ?? this.#search?.gumbel?.settings[name];
  }

  #layOut() {
    const { board, page } = this;
    const flip = page.look.name === "chess" && button("Flip", () => this.#flip());
    const play = button("Play from here", () => page.open("play", this.#setup.line));
    const status = html("div.under-board", {}, this.turn, html("span.actions", {}, flip, play));
    const atBoard = html("div.at-board", {}, board.element, board.others, status, this.box.element);
    const buttons = html(
      "div.row",
      {},
      this.runButtons,
      this.forGumbel,
      button("Reset", () => this.#restart()),
      this.stop,
      this.count,
    );
    const runner = html("section.card.runner", {}, buttons, this.problem.element, this.steps, this.choices);
    const settings = html(
      "div.settings",
      {},
      field("Net", this.net.element),
      field("Search", this.method),
      field("c_puct", this.inputs.c_puct, "The weight of exploration in a move's score"),
      field("Temperature", this.inputs.temperature, "Above 1, the net's priors are flattened"),
    );
    this.gumbelSettings = html(
      "div.settings.gumbel",
      { hidden: true },
      field("Budget", this.inputs.budget, "The simulations of the whole search"),
      field("Candidates", this.inputs.candidates, "How many moves are drawn"),
      field("c_scale", this.inputs.c_scale, "The weight of Q against the logits"),
    );
    const trees = html("div.trees", {}, this.tree.element, this.wholeTree.element);
    const growth = html(
      "section.card.growth",
      {},
      settings,
      this.gumbelSettings,
      this.settingProblem.element,
      this.treeNote,
      trees,
    );
    return html(
      "div.search",
      {},
      html("div.left", {}, atBoard, this.table.element),
      html("div.right", {}, runner, growth),
    );
  }

  startFrom(line) {
    this.#setup = { ...this.#setup, ...this.#pending, line };
    this.#pending = {};
    this.#goal = 0;
  }

  enter() {
    this.net.update(this.page.run);
    this.#growTo(this.#goal);
  }

  leave() {
    if (this.page.server.isBusy("search")) this.#goal = this.#search?.simulations ?? 0;
    this.page.server.cancel("search");
  }

  update() {
    if (this.net.update(this.page.run)) this.#restart();
  }

  #restart(changes = {}) {
    this.#growTo(0, changes);
  }

  #workedExample(method) {
    this.net.choose("none");
    this.net.update(this.page.run);
    this.#restart({ line: { start: "1425", actions: [] }, c_puct: null, temperature: null, ...method });
  }

  #endOfRound() {
    let end = 0;
    for (const width of this.#search.gumbel.widths) if (end <= this.#goal) end += width;
    return end;
  }

  /** Ask for the tree after this many simulations. With null, stop it where it is. A refusal changes nothing. */
  #growTo(goal, changes = {}) {
    const simulations = goal == null ? null : Math.min(goal, MAX_SIMULATIONS);
    this.#pending = { ...this.#pending, ...changes };
    const setup = { ...this.#setup, ...this.#pending, net: this.net.value };
    this.#goal = simulations ?? this.#goal;
    const done = () => {
      this.stop.hidden = true;
      this.#goal = this.#search?.simulations ?? 0;
    };
    const error = (message) => {
      done();
      this.#pending = {};
      if (this.#position) this.#showPosition(this.#position);
      if (this.#position) this.#showSearch(this.#search);
      this.problem.show(message);
    };
    const data = ({ board, search }) => {
      this.#setup = setup;
      this.#pending = {};
      if (board) this.#showPosition(board);
      else this.#showSearch(search);
      this.#keep();
    };
    this.problem.show();
    this.settingProblem.show();
    this.page.server.ask("search", { setup, simulations, room: this.tree.room }, { data, done, error });
  }

  #keep() {
    const goal = this.#search?.simulations ?? 0;
    this.page.keep("search", { setup: this.#setup, goal, net: this.net.choice, isFlipped: this.board.isFlipped });
  }

  #showPosition(position) {
    const isNew = JSON.stringify(position.line) !== JSON.stringify(this.#position?.line);
    this.#position = position;
    this.board.show(position);
    this.board.allow(position.moves);
    this.box.show(position);
    put(this.turn, stateOfPlay(position, this.page.look.sides));
    if (isNew) this.#showSearch(null);
  }

  #showSearch(search) {
    const simulations = search?.simulations ?? 0;
    const isOneStep = simulations === (this.#search?.simulations ?? 0) + 1;
    const isOver = this.#position.result != null;
    this.#search = search;
    this.stop.hidden = !search || this.#goal - simulations < 10;
    const isGumbel = this.#setup.gumbel_seed != null;
    this.gumbelSettings.hidden = !isGumbel;
    this.method.value = isGumbel ? "gumbel" : "puct";
    for (const [index, each] of this.runButtons.entries()) each.hidden = isGumbel && index > 0;
    for (const each of this.forGumbel) each.hidden = !isGumbel || !search?.gumbel;
    for (const each of [...this.runButtons, ...this.forGumbel.slice(0, 2)])
      each.disabled = isOver || this.#position.isChance || simulations === search?.limit;
    put(this.count, isOver ? "The game is over" : counted(simulations, "simulation"));
    put(this.steps, explainSteps(search, this.#position, this.page.look.sides));
    put(this.choices, explainChoices(search, this.#position));
    this.table.show(search, this.#position);
    this.tree.show(search, this.#position, isOneStep);
    this.wholeTree.show(search);
    for (const [name, input] of Object.entries(this.inputs)) {
      if (search && input !== document.activeElement) input.value = this.#setting(name) ?? "";
    }
    put(this.treeNote, noteOnTree(search, this.#position, this.page.look.sides));
    this.#preview(null);
  }

  /** Show a position of the tree on the board. With null, show the root with its moves marked. */
  #preview(node) {
    const search = this.#search;
    if (!this.#position) return;
    this.board.show(node ?? this.#position);
    this.board.allow(node ? [] : this.#position.moves);
    if (node || !search) return mark(this.board, []);
    const targetOf = ({ action }) => search.gumbel?.moves.find((move) => move.action === action).target;
    const share = (numbers) =>
      targetOf(numbers) ?? (search.simulations ? numbers.visits / search.simulations : numbers.prior);
    const moveOf = (numbers) => this.#position.moves.find((move) => move.action === numbers.action);
    markShares(
      this.board,
      search.moves.map((numbers) => [moveOf(numbers), share(numbers)]),
    );
    const usualMeaning = search.simulations ? "share of visits" : "the net's priors";
    const meaning = targetOf(search.moves[0]) == null ? usualMeaning : "the policy target";
    put(this.turn, stateOfPlay(this.#position, this.page.look.sides), html("small", {}, ` · ${meaning}`));
  }

  #pointAt(move) {
    if (move) mark(this.board, [{ move, kind: "pointed", weight: 0.7 }]);
    else this.#preview(null);
  }

  #flip() {
    this.board.flip(!this.board.isFlipped);
    this.board.select(null);
    this.#keep();
    this.#preview(null);
  }
}

function noteOnTree(search, position, sides) {
  if (position.result != null) return "A finished game has nothing to search.";
  if (position.isChance) return "Nobody chooses here. Pick an outcome under the board, and search from there.";
  if (!search) return "The net is looking at the position…";
  if (search.simulations)
    return "The tree's most visited moves, with their visits. Point at one to see its position, and click to go there.";
  const value = `${signed(search.netValue)} for ${sides[position.mover]}`;
  const flattened = search.temperature > 1 ? ", flattened by the temperature" : "";
  return `The net values the root at ${value}. These are its priors${flattened}. Run a simulation to try a move.`;
}
