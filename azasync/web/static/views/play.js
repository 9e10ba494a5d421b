// Play: a game against any of the run's nets. The tab keeps the game, so it outlasts a reload.

import { NetPicker, PositionBox, START, ValueBar, field, problemLine } from "../controls.js";
import { button, download, html, put, scoreText } from "../dom.js";
import { mark } from "../marks.js";
import { MovingBoard } from "../moving.js";

const GAMES_KEPT = 20;

export class PlayView {
  #game; // The opening, the actions since, the person's side, and whether they have resigned.
  #earlier; // Games that a new one has replaced, the latest last.
  #wanted = null; // A change to both, until the server has taken it.
  #state = null; // The server's last word on it.
  #hint = null;

  constructor(page) {
    const { look } = page;
    this.page = page;
    const stored = page.recall("play");
    this.#earlier = stored?.earlier ?? [];
    this.#game = stored?.game ?? { opening: START, actions: [], human: 0, resigned: false };
    this.board = new MovingBoard(look, (move) =>
      this.#send({ actions: [...this.#game.actions, move.action], hasMoved: true }),
    );
    this.bar = new ValueBar(look, "upright");
    this.net = new NetPicker(() => this.#send());
    this.net.choose(stored?.net);
    const options = page.run.levels.map(({ name }) => html("option", { value: name }, name));
    this.level = html("select", { onchange: () => this.#send() }, options);
    this.level.value = stored?.level ?? "club";
    this.box = new PositionBox(page, (line) => this.#begin(line, null), { hasSteps: false });
    this.problem = problemLine();
    this.status = html("p.status", { role: "status" });
    this.moves = html("div.move-list", {});
    this.buttons = {
      undo: button("Undo", (event) => event.detail < 2 && this.#send({}, "undo")),
      hint: button("Hint", () => this.#send({}, "hint")),
      flip: !look.hasGravity && button("Flip", () => this.#flip(!this.board.isFlipped)),
      resign: button(look.isSolo ? "Give up" : "Resign", () => this.#send({ resigned: true })),
      pgn:
        look.name === "chess" &&
        button("PGN", () => download("game.pgn", this.#state.pgn), { title: "Download the game" }),
      review: button("Review", () => this.#review(), { title: "See what each move gave away, and what was better" }),
    };
    this.buttons.review.hidden = !look.isProvable;
    const starts = look.isSolo ? ["Play yourself", "Watch the net"] : look.sides.map((side) => `Play as ${side}`);
    const newGames = starts.map((label, human) => button(label, () => this.#begin(START, human)));
    this.goBack = button("Back to the last game", () => this.#goBack(), { hidden: true });
    this.goOn = button("On to the next game", () => this.#goOn(), { hidden: true });
    const opponent = html(
      "div.row",
      {},
      field(look.isSolo ? "Net" : "Opponent", this.net.element),
      field("Level", this.level),
    );
    const actions = html("div.row.even", {}, Object.values(this.buttons));
    this.element = html(
      "div.play",
      { style: `--shape: ${look.columns / look.rows}` },
      html("div", {}, html("div.bar-and-board", {}, this.bar.element, this.board.element)),
      html(
        "div.panel",
        {},
        html("section.card.game", {}, this.status, this.board.others, this.problem.element, this.moves, actions),
        html(
          "section.card",
          {},
          opponent,
          html("h2", {}, "New game"),
          html("div.row.even", {}, newGames),
          this.box.element,
          html("div.row.even", {}, this.goBack, this.goOn),
        ),
      ),
    );
    this.#faceHuman();
  }

  /** Begin at the end of `line`. With a `human` of null, the person has the side that is to move. */
  startFrom(line, human = null) {
    const game = { opening: line, actions: [], human, resigned: false };
    this.#wanted = { game, earlier: [...this.#earlier, ...this.#worthKeeping()].slice(-GAMES_KEPT) };
  }

  enter() {
    this.net.update(this.page.run);
    this.#send();
  }

  leave() {
    this.page.server.cancel("play");
  }

  update() {
    if (this.net.update(this.page.run)) this.#send();
  }

  #begin(line, human) {
    this.startFrom(line, human);
    this.#send();
  }

  /** The games form a ring, which `#goOn` turns the other way. */
  #goBack() {
    this.#wanted = { game: this.#earlier.at(-1), earlier: [...this.#worthKeeping(), ...this.#earlier.slice(0, -1)] };
    this.#send();
  }

  #goOn() {
    this.#wanted = { game: this.#earlier[0], earlier: [...this.#earlier.slice(1), ...this.#worthKeeping()] };
    this.#send();
  }

  /** The game on the board, if the person has moved in it. */
  #worthKeeping() {
    return this.#game.hasMoved ? [this.#game] : [];
  }

  #send(changes = {}, command = null) {
    const settings = { net: this.net.value, level: this.level.value };
    const game = { ...(this.#wanted?.game ?? this.#game), ...changes };
    this.#labelLevels();
    this.#showHint(null);
    this.problem.show();
    if (command === "hint") put(this.status, "Looking for a hint…");
    if (command === "undo") this.board.allow([]);
    const data = (answer) => {
      if ("board" in answer) this.#showState(answer, game, settings, command === "hint");
      if ("value" in answer) this.bar.show(answer.value, answer);
      if ("hint" in answer) this.#showHint(this.#state.board.moves.find((move) => move.action === answer.hint));
    };
    const error = (message) => {
      this.#wanted = null;
      if (this.#state) this.#showState(this.#state, this.#game, settings, false);
      this.problem.show(message);
    };
    this.page.server.ask("play", { ...game, ...settings, command }, { data, error });
  }

  /** The ratings were measured with the bundled chess net, and hold for no other. */
  #labelLevels() {
    const isRated = this.page.look.name === "chess" && this.net.value === "bundled";
    this.page.run.levels.forEach(({ name, elo }, index) => {
      this.level.options[index].text = name[0].toUpperCase() + name.slice(1) + (isRated ? ` (${elo})` : "");
    });
  }

  #review() {
    const { pgn, board, human } = this.#state;
    this.page.open("review", pgn ? { pgn, human } : { line: board.line, human });
  }

  #showState(state, game, settings, awaitsHint) {
    const { board, actions, resigned, human, verdict, isNetsTurn } = state;
    this.#state = state;
    this.#game = { ...game, opening: state.opening ?? game.opening, actions, resigned, human };
    if (this.#wanted) {
      this.#earlier = this.#wanted.earlier;
      this.#wanted = null;
      this.box.clear();
      this.bar.show(0);
      this.#faceHuman();
    }
    this.page.keep("play", { game: this.#game, earlier: this.#earlier, ...settings });
    this.goBack.hidden = !this.#earlier.length;
    this.goOn.hidden = this.#earlier.length < 2;
    const isYours = !verdict && !isNetsTurn;
    this.board.show(board, { slide: true });
    this.board.allow(isYours ? board.moves : []);
    this.status.className = `status ${verdict ? "over" : isNetsTurn ? "thinking" : ""}`;
    const { isSolo, sides } = this.page.look;
    const prompt = !isYours ? "The net is thinking…" : isSolo ? "Your move" : `Your move, as ${sides[human]}`;
    if (!awaitsHint) put(this.status, verdict ?? [prompt, board.score ? ` (score ${scoreText(board.score)})` : ""]);
    this.buttons.undo.disabled = !state.canUndo;
    this.buttons.hint.disabled = !isYours;
    this.buttons.resign.disabled = Boolean(verdict);
    this.buttons.review.disabled = !board.played.length;
    this.buttons.review.classList.toggle("primary", Boolean(verdict));
    this.#showMoves(board);
  }

  #showMoves({ played, firstPly }) {
    const labels = firstPly % 2 ? ["…", ...played] : played;
    const cells = labels.map((label, index) => [
      index % 2 === 0 && html("span.number", {}, String(Math.floor((firstPly + index) / 2) + 1)),
      html(index === labels.length - 1 ? "span.move.latest" : "span.move", {}, label),
    ]);
    const help = this.page.look.name === "chess" ? "Click a piece or drag it." : "Click the board or a button to move.";
    put(this.moves, played.length ? cells : html("p.note", {}, `${help} The bar shows what the net expects.`));
    this.moves.scrollTop = this.moves.scrollHeight;
  }

  #showHint(move) {
    this.#hint = move;
    mark(this.board, move ? [{ move, kind: "best", weight: 1 }] : []);
    if (move) put(this.status, `Hint: ${move.label}`);
  }

  #faceHuman() {
    this.#flip(this.page.look.name === "chess" && this.#game.human === 1);
  }

  #flip(isFlipped) {
    this.board.flip(isFlipped);
    this.board.select(null);
    this.bar.element.classList.toggle("flipped", isFlipped);
    this.#showHint(this.#hint);
  }
}
