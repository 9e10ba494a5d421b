// A board on which one can move, by clicking, tapping or dragging, or with the keyboard.

import { Board } from "./board.js";
import { Cursor } from "./cursor.js";
import { button, html, put, svg } from "./dom.js";
import { pieceAddress } from "./looks.js";

const PROMOTION_ORDER = "qrbn";

export class MovingBoard extends Board {
  #moves = [];
  #selected = null; // The cell of the piece that is about to move.
  #drag = null;
  #onMove;

  /** `onMove` is called with the move, which the board already shows. */
  constructor(look, onMove) {
    super(look);
    this.#onMove = onMove;
    this.chooser = html("div.chooser", { hidden: true, onclick: () => this.select(null) });
    this.chooser.addEventListener("keydown", (event) => event.key === "Escape" && this.select(null));
    this.cursor = new Cursor(this, (cell) => this.#choose(cell));
    this.others = html("div.other-moves", {});
    this.element.append(this.chooser);
    this.element.classList.add("movable");
    this.svg.addEventListener("pointerdown", (event) => event.button === 0 && this.#press(event));
    this.svg.addEventListener("click", (event) => this.#click(event));
    this.svg.addEventListener("pointermove", (event) => this.#follow(event));
    this.svg.addEventListener("pointerup", (event) => this.#release(event));
    this.svg.addEventListener("pointercancel", () => this.#putBack());
    this.svg.addEventListener("pointerleave", () => this.#showGhost(null));
  }

  /** Allow these moves. Those that have no cell, such as a pass, become buttons in `others`. */
  allow(moves) {
    const isSame = JSON.stringify(moves) === JSON.stringify(this.#moves);
    this.#moves = moves;
    this.element.dataset.moves = moves.length;
    if (isSame) return;
    const cellless = moves.filter((move) => move.last[1] == null);
    put(
      this.others,
      cellless.map((move) => button(`Play ${move.label}`, (event) => event.detail < 2 && this.#make(move, true))),
    );
    this.#putBack();
    this.select(null);
  }

  /** Pick up the piece on a cell, or none, and show where one can move. */
  select(cell) {
    this.#selected = cell;
    if (this.chooser.contains(document.activeElement)) this.svg.focus();
    this.chooser.hidden = true;
    const targets = new Set(this.#movesFrom(cell).map((move) => move.last[1]));
    const radius = Math.min(0.14, this.look.columns / 50);
    const dot = (target) =>
      this.pieceOn(target) ? this.circle("capture", target, 0.45) : this.circle("target", target, radius);
    put(
      this.layers.choices,
      cell != null && svg("rect.selected", { ...this.corner(cell), width: 1, height: 1 }),
      [...targets].map(dot),
    );
  }

  /** The moves of the piece on a cell. For null: the moves that place a new piece. */
  #movesFrom(cell) {
    return this.#moves.filter(({ last: [source, target] }) => source === cell && target != null);
  }

  #movesTo(cell) {
    const { hasGravity, columns } = this.look;
    const reaches = (target) => target === cell || (hasGravity && cell != null && target % columns === cell % columns);
    return this.#movesFrom(this.#selected).filter(
      (move) => reaches(move.last[1]) || (cell != null && move.rook === cell),
    );
  }

  #point(event) {
    const box = this.svg.getBoundingClientRect();
    const { rows, columns } = this.look;
    const x = ((event.clientX - box.left) / box.width) * columns;
    const y = ((event.clientY - box.top) / box.height) * rows;
    return { x, y, cell: this.cellAt(x, y) };
  }

  #press(event) {
    const { cell } = this.#point(event);
    if (this.#movesTo(cell).length) return; // The click will make the move.
    if (cell == null || !this.#movesFrom(cell).length) return this.select(null);
    const piece = this.pieceOn(cell);
    this.#drag = { piece, home: piece.style.transform, wasSelected: cell === this.#selected };
    this.layers.pieces.append(piece); // Above the others.
    this.svg.setPointerCapture(event.pointerId);
    this.select(cell);
  }

  #click(event) {
    const isSecondHalf = event.detail > 1 && this.#selected == null; // Of a double click, which has had its move.
    if (!isSecondHalf) this.#tryMoveTo(this.#point(event).cell, true);
  }

  /** With the keyboard. */
  #choose(cell) {
    if (cell != null && this.#tryMoveTo(cell, true)) return;
    this.select(cell != null && cell !== this.#selected && this.#movesFrom(cell).length ? cell : null);
  }

  #follow(event) {
    const { x, y, cell } = this.#point(event);
    if (this.#drag) this.#drag.piece.style.transform = `translate(${x - 0.5}px, ${y - 0.5}px)`;
    const [move] = this.#movesTo(cell);
    this.svg.style.cursor = move || (cell != null && this.#movesFrom(cell).length) ? "pointer" : "";
    this.#showGhost(this.#selected == null ? move : null);
  }

  #release(event) {
    if (!this.#drag) return;
    const { cell } = this.#point(event);
    const isPutDown = cell === this.#selected && this.#drag.wasSelected;
    this.#putBack();
    if (isPutDown) this.select(null);
    else this.#tryMoveTo(cell, false);
  }

  #putBack() {
    if (this.#drag) this.#drag.piece.style.transform = this.#drag.home;
    this.#drag = null;
  }

  /** A faint piece where a click would place one. */
  #showGhost(move) {
    this.layers.choices.querySelector(".ghost")?.remove();
    if (!move) return;
    const target = move.last[1];
    if (this.pieceOn(target) || move.cells[target] === ".") return;
    this.layers.choices.appendChild(this.newPiece(move.cells[target], target)).classList.add("ghost");
  }

  #tryMoveTo(cell, slide) {
    const moves = this.#movesTo(cell);
    if (moves.length === 1) this.#make(moves[0], slide);
    if (moves.length > 1) this.#offerChoice(moves);
    return moves.length > 0;
  }

  /** Several moves share their cells, as a pawn's promotions do. */
  #offerChoice(moves) {
    const letter = (move) => move.cells[move.last[1]];
    const rank = (move) => PROMOTION_ORDER.indexOf(letter(move).toLowerCase());
    const face = (move) =>
      this.look.name === "chess" ? html("img", { src: pieceAddress(letter(move)), alt: move.label }) : move.label;
    const ranked = moves.toSorted((first, second) => rank(first) - rank(second));
    put(
      this.chooser,
      ranked.map((move) => button(face(move), () => this.#make(move, false))),
    );
    this.chooser.hidden = false;
    this.chooser.firstChild.focus();
  }

  #make(move, slide) {
    this.allow([]);
    put(this.layers.marks);
    this.show(move, { slide });
    this.#onMove(move);
  }
}
