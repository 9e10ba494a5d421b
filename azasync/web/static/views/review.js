// Review: step through a game, with what each move gave away and what was better.

import { Board } from "../board.js";
import { NetPicker, ValueBar, field, problemLine } from "../controls.js";
import { button, download, html, percent, put, worth } from "../dom.js";
import { mark } from "../marks.js";
import { GameBox } from "./game-box.js";
import { ReviewGraph } from "./review-graph.js";

const JUDGEMENTS = {
  inaccuracy: { sign: "?!", one: "an inaccuracy", many: "Inaccuracies" },
  mistake: { sign: "?", one: "a mistake", many: "Mistakes" },
  blunder: { sign: "??", one: "a blunder", many: "Blunders" },
};

export class ReviewView {
  #chosen; // What the server has taken: `pgn` and `number`, or `line`. Null until there is a game.
  #offered = null; // The same, from another view.
  #game = null; // The server's description of it.
  #players = [];
  #reviews = []; // One place for each ply.
  #ending = null; // The server's last answer, with the summaries and the PGN.
  #remarkedOn = []; // What the remark that is on show depends on.
  #ply = 0;
  #betterPlies = 0; // How far the board has gone into the better line, in place of the move at `#ply`.

  constructor(page) {
    const { look } = page;
    this.page = page;
    this.#chosen = page.recall("review");
    const place = page.recall("place in review");
    this.#ply = place?.ply ?? 0;
    this.board = new Board(look);
    this.bar = new ValueBar(look, "upright");
    this.graph = new ReviewGraph(look, (ply) => this.#go(ply));
    this.net = new NetPicker(() => this.#ask(), { preferred: () => ["bundled", "newest"] });
    this.net.choose(place?.net);
    this.problem = problemLine();
    this.box = new GameBox(page, (game) => this.#choose(game), this.problem.show);
    this.remark = html("div.remark", { role: "status" });
    this.moves = html("div.move-list", {});
    this.summary = html("div.summary", {});
    this.save = button("PGN", () => download("review.pgn", this.#ending.pgn), { title: "Download the reviewed game" });
    this.save.hidden = look.name !== "chess";
    const steps = html(
      "div.row.even",
      {},
      button("Back", () => this.#go(this.#ply - 1), { title: "The left arrow key" }),
      button("Next", () => this.#go(this.#ply + 1), { title: "The right arrow key" }),
      button("Next error", () => this.#goToNextError()),
      !look.hasGravity && button("Flip", () => this.#flip(!this.board.isFlipped)),
      this.save,
    );
    const choices = html("div.row", {}, this.box.gamesField, field("Reviewer", this.net.element));
    this.table = html(
      "div",
      {},
      html("div.bar-and-board", {}, this.bar.element, this.board.element),
      this.graph.element,
    );
    this.card = html("section.card.game", {}, this.remark, steps, this.moves, this.summary);
    this.help = html("div.empty", {}, html("h3", {}, "Review a game"), html("p", {}, helpFor(look)));
    const chooser = html("section.card", {}, this.help, this.box.element, this.problem.element, choices);
    const style = `--shape: ${look.columns / look.rows}`;
    this.element = html("div.play.review", { style }, this.table, html("div.panel", {}, this.card, chooser));
    this.#flip(place?.isFlipped ?? false);
  }

  /** Review this game when the view is entered: `{ pgn }` or `{ line }`, and the side of the `human` who played it. */
  startFrom({ human, ...game }) {
    this.#offered = game;
    this.#flip(this.page.look.name === "chess" && human === 1);
  }

  enter() {
    addEventListener("keydown", this.#onKey);
    this.net.update(this.page.run);
    if (this.#offered || !this.#ending) this.#ask(this.#offered ?? this.#chosen);
    this.#offered = null;
  }

  leave() {
    removeEventListener("keydown", this.#onKey);
    this.page.server.cancel("review");
  }

  update() {
    if (this.net.update(this.page.run)) this.#ask();
  }

  #onKey = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey || event.target.matches("input, textarea")) return;
    event.preventDefault(); // In a list of games or nets, the key would choose another.
    this.#go(this.#ply + step);
  };

  #choose(game) {
    this.#ask("pgn" in game || "line" in game ? game : { ...this.#chosen, ...game });
  }

  /** The review that is on show stays until the server has taken the new game. */
  #ask(wanted = this.#chosen) {
    if (!wanted) return;
    const request = { ...wanted, net: this.net.value };
    const data = (answer) => this.#takeIn(answer, wanted);
    const error = (message) => {
      const isOtherOfList = wanted.pgn === this.#chosen?.pgn && wanted.number !== this.#chosen?.number;
      this.box.refuse(isOtherOfList && this.page.server.isOpen ? wanted.number : null);
      if (wanted !== this.#chosen && !this.#ending) this.#ask(); // The refused request has cut this one short.
      this.problem.show(message);
    };
    this.problem.show();
    this.page.server.ask("review", request, { data, error });
  }

  #takeIn(answer, wanted) {
    if (answer.game) {
      if (wanted !== this.#chosen) {
        this.#ply = 0;
        this.box.clear();
      }
      this.#chosen = Object.assign(wanted, { number: answer.number });
      this.page.keep("review", this.#chosen);
      this.box.list(answer.titles ?? [], answer.number);
      this.#game = answer.game;
      this.#ending = null;
      this.#players = answer.players ?? this.page.look.sides;
      this.#reviews = answer.game.played.map(() => null);
      this.#betterPlies = 0;
      this.#listMoves();
    }
    if (answer.move) {
      const { ply, judgement } = answer.move;
      this.#reviews[ply - 1] = answer.move;
      if (judgement) this.moveButtons[ply - 1].classList.add(judgement);
      if (judgement) this.moveButtons[ply - 1].append(JUDGEMENTS[judgement].sign);
    }
    if (answer.summaries) this.#ending = answer;
    this.#show();
  }

  #go(ply, betterPlies = 0) {
    if (!this.#game) return;
    this.#ply = Math.max(0, Math.min(ply, this.#reviews.length));
    this.#betterPlies = betterPlies;
    this.#show();
    const row = this.moveButtons[Math.max(this.#ply - 1, 0)];
    this.moves.scrollTop = row.offsetTop - this.moves.clientHeight / 2;
  }

  #goToNextError() {
    const errors = this.#reviews.filter((review) => review?.judgement);
    const next = errors.find(({ ply }) => ply > this.#ply) ?? errors[0];
    if (next) this.#go(next.ply);
  }

  #flip(isFlipped) {
    this.board.flip(isFlipped);
    this.bar.element.classList.toggle("flipped", isFlipped);
    this.#show();
  }

  #listMoves() {
    const { played, firstPly } = this.#game;
    this.moveButtons = played.map(({ label }, index) => button(label, () => this.#go(index + 1), { class: "move" }));
    // Each side keeps to its column, also when Black begins or a player moves again.
    const needsGap = (index) => played[index].mover === (played[index - 1]?.mover ?? 1);
    const cells = this.moveButtons.flatMap((move, index) => (needsGap(index) ? [html("span", {}, "…"), move] : move));
    const number = (index) => html("span.number", {}, String(Math.floor((firstPly + index) / 2) + 1));
    const rows = cells.map((cell, index) => [index % 2 === 0 && number(index), cell]);
    put(this.moves, rows);
  }

  #show() {
    this.table.hidden = this.card.hidden = !this.#game;
    this.help.hidden = Boolean(this.#game);
    this.element.classList.toggle("without-game", !this.#game);
    if (!this.#game) return;
    this.page.keep("place in review", { ply: this.#ply, isFlipped: this.board.isFlipped, net: this.net.choice });
    const review = this.#reviews[this.#ply - 1];
    this.#showBoard(review);
    this.graph.show(this.#reviews, this.#ply);
    this.moveButtons.forEach((move, index) => move.classList.toggle("latest", index + 1 === this.#ply));
    this.save.disabled = !this.#ending?.pgn;
    // A click is lost if its button is made anew between the press and the release, as each move's review comes in.
    const subject = [this.#game, this.#ply, review, this.#betterPlies];
    if (subject.some((part, index) => part !== this.#remarkedOn[index])) put(this.remark, this.#remarkOn(review));
    this.#remarkedOn = subject;
    put(this.summary, this.#ending ? summaryTable(this.#players, this.#ending.summaries) : this.#progress());
  }

  #showBoard(review) {
    const isBetterLine = this.#betterPlies > 0;
    this.board.show(isBetterLine ? review.line[this.#betterPlies - 1] : this.#game.pictures[this.#ply]);
    const hasArrow = review?.judgement && !isBetterLine;
    mark(this.board, hasArrow ? [{ move: review.line[0], kind: "best", weight: 0.7 }] : []);
    const estimate = this.#ply ? review?.[isBetterLine ? "bestEstimate" : "estimate"] : this.#reviews[0]?.bestEstimate;
    this.bar.show(estimate?.value ?? 0, estimate);
  }

  #remarkOn(review) {
    if (!this.#ply) {
      const advice = "Step through the game with the arrow keys, or click a move or the graph.";
      return [html("p.status", {}, this.#players.join(" – ")), html("p.note", {}, advice)];
    }
    const played = this.#game.played[this.#ply - 1].label;
    if (!review?.line.length) return html("p.status", {}, played);
    const { judgement, isBest, line, estimate, bestEstimate, loss, reason } = review;
    if (!judgement) {
      const best = isBest ? "" : ` The best move was ${line[0].label}, with ${worth(bestEstimate)}.`;
      const heading = html("p.status", {}, isBest ? `${played} is the best move` : played);
      const decided = this.page.look.name === "chess" ? "Checkmate." : "The game is over.";
      return [heading, html("p.note", {}, estimate.mate === 0 ? decided : `Value ${worth(estimate)}.${best}`)];
    }
    const step = ({ label }, index) =>
      button(label, () => this.#go(this.#ply, index + 1), { "aria-pressed": String(index + 1 === this.#betterPlies) });
    const cost = `It ${reason}, and gives away ${Math.round(loss)} points of winning chance: `;
    return [
      html(`p.status.${judgement}`, {}, `${played} is ${JUDGEMENTS[judgement].one}`),
      html("p.note", {}, `${cost}${worth(estimate)} in place of ${worth(bestEstimate)}.`),
      html("div.chips.better", {}, html("span", {}, "Better:"), line.map(step)),
    ];
  }

  #progress() {
    return html("p.note", {}, `Reviewing… ${percent(this.#reviews.filter(Boolean).length / this.#reviews.length)}`);
  }
}

function helpFor(look) {
  const other = look.name === "chess" ? "open or paste a PGN" : "type a game's moves";
  return `See what each move gave away, and what was better. Press Review after a game in Play, or ${other} here.`;
}

function summaryTable(players, summaries) {
  const counts = Object.entries(JUDGEMENTS).map(([name, { many }]) => [many, (each) => each.judgements[name], name]);
  const rows = [
    ...counts,
    ["Best moves", (each) => `${each.best_moves} of ${each.moves}`],
    ["Accuracy", (each) => (each.accuracy == null ? "–" : percent(each.accuracy / 100))],
    ["Mean loss, in points", (each) => each.mean_loss.toFixed(1)],
  ];
  const row = ([title, cell, kind = ""]) => {
    const cells = summaries.map((each) => html("td", {}, String(cell(each))));
    return html("tr", {}, html(`th.${kind}`, {}, title), cells);
  };
  const names = players.map((name) => html("th", { title: name }, name));
  return html("table", {}, html("thead", {}, html("tr", {}, html("td", {}), names)), html("tbody", {}, rows.map(row)));
}
