// The boards of Watch, which play through games of self-play.

import { Board } from "../board.js";
import { duration, html, put, scoreText, whole } from "../dom.js";

const BOARDS = 4;
const TICK_MS = 500; // All boards move together, so the browser paints seldom.
const MOST_TICKS = 50; // While a run trains, a longer game takes several plies a tick, to keep up with the net.
const TICKS_AT_END = 5;
const GAMES_REMEMBERED = 40;

export class GameBoards {
  #timer = null;
  #moment;
  #seen = []; // The numbers of games, the most recent last.
  #isPaused = false;

  /** `moment` is as for `goTo`. */
  constructor(page, moment) {
    this.page = page;
    this.#moment = moment;
    this.boards = Array.from({ length: BOARDS }, () => new GameBoard(page));
    this.element = html(
      "div.game-boards",
      {},
      this.boards.map((board) => board.element),
    );
  }

  start() {
    this.#timer ??= setInterval(() => this.#tick(), TICK_MS);
    this.#tick();
  }

  stop() {
    clearInterval(this.#timer);
    this.#timer = null;
  }

  /** True if it is now paused. */
  togglePause() {
    this.#isPaused = !this.#isPaused;
    return this.#isPaused;
  }

  /** Show games from this many seconds into the run, or with null the newest. */
  goTo(moment) {
    this.#moment = moment;
    this.#seen = [];
    for (const board of this.boards) board.isStale = true;
    this.#fetchFor(this.boards);
  }

  #tick() {
    const { run, server } = this.page;
    const isHurried = run.isTraining && this.#moment == null;
    if (!this.#isPaused) for (const board of this.boards) board.advance(isHurried);
    const free = this.boards.filter((board) => board.isFree);
    if (free.length && run.samples.count && !server.isBusy("games")) this.#fetchFor(free);
  }

  #fetchFor(boards) {
    const playing = this.boards.filter((board) => !boards.includes(board)).map((board) => board.game.number);
    const request = { seconds: this.#moment, count: boards.length, seen: [...this.#seen, ...playing] };
    const data = ({ games }) => {
      const unseen = games.filter((game) => !playing.includes(game.number));
      unseen.forEach((game, index) => boards[index].begin(game));
      this.#seen = [...this.#seen, ...unseen.map((game) => game.number)].slice(-GAMES_REMEMBERED);
    };
    this.page.server.ask("games", request, { data });
  }
}

/** One board with its caption. */
class GameBoard {
  game = null;
  isStale = false; // Whether its game is from another moment than the one that is wanted.
  #ply = 0;
  #ticksAtEnd = 0;

  constructor(page) {
    this.sides = page.look.sides;
    this.board = new Board(page.look, { hasCoordinates: false });
    this.name = html("span", {});
    this.progress = html("span", {});
    const onclick = () =>
      this.game && page.open("search", { start: this.game.start, actions: this.game.actions.slice(0, this.#ply) });
    const caption = html("span.caption", {}, this.name, this.progress);
    this.element = html("button.game-board", { onclick, title: "Search this position" }, this.board.element, caption);
  }

  get isFree() {
    return !this.game || this.isStale || this.#ticksAtEnd >= TICKS_AT_END;
  }

  begin(game) {
    this.game = game;
    this.isStale = false;
    this.#ply = this.#ticksAtEnd = 0;
    this.element.dataset.seconds = game.seconds;
    put(this.name, html("b", {}, duration(game.seconds)), ` game ${whole(game.number + 1)}`);
    this.#show();
  }

  advance(isHurried) {
    if (!this.game) return;
    const length = this.game.actions.length;
    if (this.#ply === length) return void this.#ticksAtEnd++;
    this.#ply = Math.min(this.#ply + (isHurried ? Math.ceil(length / MOST_TICKS) : 1), length);
    this.#show();
  }

  #show() {
    const { actions, pictures, result, ending, score } = this.game;
    const outcome = { 1: `${this.sides[0]} wins`, 0: "Draw", "-1": `${this.sides[1]} wins`, null: "Cut off" }[result];
    const reason = [null, "win", "draw"].includes(ending) ? "" : `: ${ending}`;
    this.board.show(pictures[this.#ply]);
    const isOver = this.#ply === actions.length;
    put(
      this.progress,
      isOver
        ? html("b.outcome", {}, score == null ? outcome + reason : `Score ${scoreText(score)}`)
        : `ply ${this.#ply} of ${actions.length}`,
    );
  }
}
