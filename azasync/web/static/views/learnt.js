// What it has learnt: two nets side by side, the worth of the chess pieces, and favourite openings.

import { Board } from "../board.js";
import { PALETTE, STACKED, TimeChart, asStack } from "../charts.js";
import { card, numbered } from "../controls.js";
import { html, percent, put } from "../dom.js";
import { pieceAddress } from "../looks.js";
import { Comparison } from "./comparison.js";

const PIECES = {
  pawn: { letter: "P", inBooks: 1 },
  knight: { letter: "N", inBooks: 3 },
  bishop: { letter: "B", inBooks: 3 },
  rook: { letter: "R", inBooks: 5 },
  queen: { letter: "Q", inBooks: 9 },
};
const CHARTED_MOVES = 6;

export class LearntView {
  #summaries = new Map(); // By the net's name.
  #askedAbout = "";

  constructor(page) {
    this.page = page;
    this.comparison = new Comparison(page, () => this.#show());
    const waiting = "This needs a run's saved nets";
    this.pieceChart = new TimeChart({ format: (value, more) => String(Number(value.toFixed(2 + more))), waiting });
    this.pieces = html("div.piece-values", {});
    this.openingChart = new TimeChart({ format: percent, axis: STACKED, waiting });
    this.openings = html("div.openings", {});
    this.told = html("span", {});
    const method = [
      this.told,
      "This is how far the later net's value drops when a piece is taken off the board, on a scale where the queen is 9.",
    ];
    const overTime = html("p.note", {}, "The same during training, as log-odds of winning");
    const isChess = page.look.name === "chess";
    const pieces = isChess && card("What each piece is worth", method, this.pieces, overTime, this.pieceChart.element);
    const firstMove = card(
      "Its first move",
      "The net's priors at the start of a game, during training",
      this.openingChart.element,
    );
    const lines = card(
      "Its favourite openings",
      "The later net's likeliest first moves, and how it would go on",
      this.openings,
    );
    lines.classList.add("lines");
    this.element = html(
      `div.learnt.${isChess ? "with-pieces" : ""}`,
      {},
      this.comparison.element,
      pieces,
      firstMove,
      lines,
    );
  }

  enter() {
    this.#askedAbout = "";
    this.update();
  }

  leave() {
    this.page.server.cancel("learnt");
  }

  update() {
    const { run, server } = this.page;
    const nets = JSON.stringify(run.nets);
    if (nets === this.#askedAbout) return;
    this.#askedAbout = nets;
    this.comparison.update();
    const data = (summary) => {
      this.#summaries.set(summary.name, summary);
      this.#show();
    };
    server.ask("learnt", {}, { data });
  }

  #show() {
    const { nets } = this.page.run;
    const stages = nets
      .map((net) => ({ ...net, ...this.#summaries.get(net.name) }))
      .filter((stage) => stage.firstMoves);
    const end = nets.at(-1)?.seconds ?? 0;
    const later = this.#summaries.get(this.comparison.laterNet);
    this.#showFirstMoves(stages, end);
    put(
      this.openings,
      later?.openings?.map((opening) => this.#opening(opening)),
    );
    if (this.page.look.name === "chess") this.#showPieces(later, stages, end);
  }

  #showPieces(later, stages, end) {
    const tile = ([name, { letter, inBooks }], index) =>
      html(
        "div",
        { style: `--key: ${PALETTE[index]}`, "data-piece": name },
        html("img", { src: pieceAddress(letter), alt: name }),
        html("b", {}, later?.onBookScale?.[name].toFixed(1) ?? "?"),
        html("small", {}, `books: ${inBooks}`),
      );
    const isZero = this.page.run.isZero || this.comparison.laterNet === "bundled";
    put(this.told, isZero ? "Nobody told it. " : "It has learnt from others' games or an engine. ");
    const isTooEarly = later?.pieces && !later.onBookScale;
    put(
      this.pieces,
      Object.entries(PIECES).map(tile),
      isTooEarly && html("p.note", {}, "This net values no piece yet."),
    );
    const curve = (name, index) => {
      const points = stages.map((stage) => [stage.seconds, stage.pieces[name]]);
      return { label: name, points, colour: PALETTE[index], pointRadius: 2, isUnlisted: true };
    };
    this.pieceChart.show(Object.keys(PIECES).map(curve), end);
  }

  #showFirstMoves(stages, end) {
    const shares = (move) => stages.map((stage) => stage.firstMoves[move]);
    const fame = (move) => shares(move).at(-1) + Math.max(...shares(move));
    const moves = Object.keys(stages[0]?.firstMoves ?? {}).sort((first, second) => fame(second) - fame(first));
    const curve = (label, group, colour) => {
      const total = (stage) => group.reduce((sum, move) => sum + stage.firstMoves[move], 0);
      return { label, colour, points: stages.map((stage) => [stage.seconds, total(stage)]) };
    };
    const curves = moves.slice(0, CHARTED_MOVES).map((move, index) => curve(move, [move], PALETTE[index]));
    const rest = moves.slice(CHARTED_MOVES);
    if (rest.length) curves.push(curve(rest.length === 1 ? rest[0] : "others", rest, "#4a4844"));
    this.openingChart.show(asStack(curves), end);
  }

  #opening(opening) {
    const board = new Board(this.page.look, { hasCoordinates: false });
    board.show(opening);
    const onclick = () => this.page.open("search", opening.line);
    const isChess = this.page.look.name === "chess";
    return html(
      "button.game-board",
      { onclick, title: "Search this position" },
      board.element,
      html("span.caption", {}, html("b", {}, opening.played[0]), percent(opening.prior, opening.prior < 0.1 ? 1 : 0)),
      html("small", {}, isChess ? numbered(opening.played) : opening.played.join(" ")),
    );
  }
}
