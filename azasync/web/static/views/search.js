// Search: grow a tree by hand, and see what each simulation does.

import { NetPicker, PositionBox, START, after, field, problemLine, stateOfPlay } from "../controls.js";
import { button, counted, html, put, signed, whole } from "../dom.js";
import { mark, markShares } from "../marks.js";
import { MovingBoard } from "../moving.js";
import { MoveTable } from "./move-table.js";
import { explainSteps } from "./steps.js";
import { TreePicture } from "./tree.js";
import { WholeTree } from "./whole-tree.js";

const MAX_SIMULATIONS = 20_000; // As in trace.py.

export class SearchView {
  #line = START;
  #goal = 0; // The number of simulations that was last asked for.
  #settings = {}; // Those that the user has typed. The others are the net's own.
  #position = null;
  #search = null;

  constructor(page) {
    this.page = page;
    const playOn = (...actions) => this.#restart(after(this.#line, ...actions));
    this.board = new MovingBoard(page.look, (move) => playOn(move.action));
    this.box = new PositionBox(page, (line) => this.#restart(line));
    this.table = new MoveTable((move) => this.#pointAt(move), playOn);
    this.tree = new TreePicture(page.look, (node) => this.#preview(node), playOn);
    this.wholeTree = new WholeTree();
    this.treeNote = html("p.note", {});
    this.net = new NetPicker(() => this.#restart(), { offersNoNet: true });
    this.inputs = { c_puct: this.#numberInput("c_puct"), temperature: this.#numberInput("temperature") };
    this.runners = [1, 10, 100, 1000].map((count) =>
      button(count === 1 ? "Run 1 simulation" : `+${whole(count)}`, () => this.#growTo(this.#goal + count)),
    );
    this.runners[0].className = "primary";
    this.stop = button("Stop", () => this.#growTo(null), { hidden: true });
    this.count = html("output.count", {});
    this.turn = html("span", {});
    this.steps = html("ol.steps", {});
    this.problem = problemLine();
    if (page.look.name === "tictactoe") this.box.chips.append(button("The docs' example", () => this.#workedExample()));

    this.element = this.#layOut();
  }

  #numberInput(name) {
    const onchange = ({ target }) => {
      this.#settings[name] = target.value ? target.valueAsNumber : null;
      this.#restart();
    };
    return html("input", { type: "number", min: 0.1, max: 100, step: 0.1, onchange });
  }

  #layOut() {
    const { board, page } = this;
    const flip = page.look.name === "chess" && button("Flip", () => this.#flip());
    const play = button("Play from here", () => page.open("play", this.#line));
    const status = html("div.under-board", {}, this.turn, html("span.actions", {}, flip, play));
    const atBoard = html("div.at-board", {}, board.element, board.others, status, this.box.element);
    const buttons = html(
      "div.row",
      {},
      this.runners,
      button("Reset", () => this.#restart()),
      this.stop,
      this.count,
    );
    const runner = html("section.card.runner", {}, buttons, this.problem.element, this.steps);
    const settings = html(
      "div.settings",
      {},
      field("Net", this.net.element),
      field("c_puct", this.inputs.c_puct, "The weight of exploration in a move's score"),
      field("Temperature", this.inputs.temperature, "Above 1, the net's priors are flattened"),
    );
    const trees = html("div.trees", {}, this.tree.element, html("div.beside", {}, this.wholeTree.element, settings));
    const growth = html("section.card.growth", {}, html("h2", {}, "The tree"), this.treeNote, trees);
    return html(
      "div.search",
      {},
      html("div.left", {}, atBoard, this.table.element),
      html("div.right", {}, runner, growth),
    );
  }

  startFrom(line) {
    this.#line = line;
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

  #restart(line = this.#line) {
    this.#line = line;
    this.#growTo(0);
  }

  #workedExample() {
    this.net.choose("none");
    this.net.update(this.page.run);
    this.#settings = {};
    this.#restart({ start: "1425", actions: [] });
  }

  /** Ask for the tree after this many simulations. With null, stop it where it is. */
  #growTo(goal) {
    const simulations = goal == null ? null : Math.min(goal, MAX_SIMULATIONS);
    const setup = { line: this.#line, net: this.net.value, ...this.#settings };
    this.#goal = simulations ?? this.#goal;
    const done = () => {
      this.stop.hidden = true;
      this.#goal = this.#search?.simulations ?? 0;
    };
    const error = (message) => {
      done();
      this.problem.show(message);
    };
    const data = ({ board, search }) => (board ? this.#showPosition(board) : this.#showSearch(search));
    this.problem.show();
    this.page.server.ask("search", { setup, simulations, room: this.tree.room }, { data, done, error });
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
    for (const runner of this.runners) runner.disabled = isOver || simulations === MAX_SIMULATIONS;
    put(this.count, isOver ? "The game is over" : counted(simulations, "simulation"));
    put(this.steps, explainSteps(search, this.#position, this.page.look.sides));
    this.table.show(search, this.#position);
    this.tree.show(search, this.#position, isOneStep);
    this.wholeTree.show(search);
    for (const [name, input] of Object.entries(this.inputs)) {
      if (search && input !== document.activeElement) input.value = search[name];
    }
    put(this.treeNote, noteOnTree(search, this.#position, this.page.look.sides));
    this.#preview(null);
  }

  /** Show a position of the tree on the board. With null, show the root with its moves marked. */
  #preview(node) {
    const search = this.#search;
    this.board.show(node ?? this.#position);
    this.board.allow(node ? [] : this.#position.moves);
    if (node || !search) return mark(this.board, []);
    const share = (numbers) => (search.simulations ? numbers.visits / search.simulations : numbers.prior);
    const moveOf = (numbers) => this.#position.moves.find((move) => move.action === numbers.action);
    markShares(
      this.board,
      search.moves.map((numbers) => [moveOf(numbers), share(numbers)]),
    );
    const meaning = search.simulations ? "share of visits" : "the net's priors";
    put(this.turn, stateOfPlay(this.#position, this.page.look.sides), html("small", {}, ` · ${meaning}`));
  }

  #pointAt(move) {
    if (move) mark(this.board, [{ move, kind: "pointed", weight: 0.7 }]);
    else this.#preview(null);
  }

  #flip() {
    this.board.flip(!this.board.isFlipped);
    this.board.select(null);
    this.#preview(null);
  }
}

function noteOnTree(search, position, sides) {
  if (position.result != null) return "A finished game has nothing to search.";
  if (!search) return "The net is looking at the position…";
  if (search.simulations)
    return "Its most visited moves, with their visits. Point at one to see its position, and click to go there.";
  const value = `${signed(search.netValue)} for ${sides[position.mover]}`;
  const flattened = search.temperature > 1 ? ", flattened by the temperature" : "";
  return `The net values the root at ${value}. These are its priors${flattened}. Run a simulation to try a move.`;
}
