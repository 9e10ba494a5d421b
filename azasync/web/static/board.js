// A board as SVG, in which a cell is one unit wide. It draws the pictures that boards.py makes.

import { boardText, html, put, svg } from "./dom.js";

const EMPTY = ".";
const SLIDE_MS = 140;

export class Board {
  isFlipped = false;
  picture = null;
  #letters = []; // What is drawn on each cell now.
  #texts = [];
  #pieces = [];

  constructor(look, { hasCoordinates = true } = {}) {
    this.look = look;
    this.hasCoordinates = hasCoordinates;
    this.layers = Object.fromEntries(
      ["ground", "last", "coordinates", "choices", "pieces", "marks", "cursor"].map((name) => [
        name,
        svg(`g.${name}`, {}),
      ]),
    );
    const viewBox = `0 0 ${look.columns} ${look.rows}`;
    this.svg = svg("svg", { viewBox, role: "img", "aria-label": "The board" }, Object.values(this.layers));
    const style = `--shape: ${look.columns / look.rows}; --first: ${look.colours[0]}; --second: ${look.colours[1]}`;
    this.element = html("div.board", { style }, this.svg);
    this.flip(false);
  }

  /** The top left corner of a cell. */
  corner(cell) {
    const { rows, columns, places } = this.look;
    const { x, y } = places[cell];
    return this.isFlipped ? { x: columns - 1 - x, y: rows - 1 - y } : { x, y };
  }

  /** The cell at a point, or null. Where cells overlap, the one with the nearest centre. */
  cellAt(x, y) {
    const near = this.look.places.flatMap(({ isLabel }, cell) => {
      const centre = this.centre(cell);
      const [right, down] = [Math.abs(x - centre.x), Math.abs(y - centre.y)];
      return !isLabel && right <= 0.5 && down <= 0.5 ? { cell, distance: Math.hypot(right, down) } : [];
    });
    return near.sort((first, second) => first.distance - second.distance)[0]?.cell ?? null;
  }

  centre(cell) {
    const { x, y } = this.corner(cell);
    return { x: x + 0.5, y: y + 0.5 };
  }

  pieceOn(cell) {
    return this.#pieces[cell];
  }

  /** Turn the board round, or back. Discs that fall cannot be turned upside down. */
  flip(isFlipped) {
    const { places, ground, hasGravity } = this.look;
    this.isFlipped = isFlipped && !hasGravity;
    const corners = places.flatMap(({ isLabel }, cell) => (isLabel ? [] : this.corner(cell)));
    put(
      this.layers.ground,
      corners.map(({ x, y }) => ground(x, y)),
    );
    put(this.layers.coordinates, this.hasCoordinates ? this.#coordinates() : []);
    put(this.layers.pieces);
    this.#letters = [];
    this.#texts = [];
    this.#pieces = [];
    if (this.picture) this.show(this.picture);
  }

  /** Draw a position. Only the cells that differ are touched, so playing through a game costs little. */
  show(picture, { slide = false } = {}) {
    const [source, target] = picture.last;
    const isNewMove = target != null && this.#letters[target] && this.#letters[target] !== picture.cells[target];
    this.picture = picture;
    this.element.dataset.cells = picture.cells;
    [...picture.cells].forEach((letter, cell) => this.#place(letter, picture.texts?.[cell] ?? "", cell));
    const lastCells = picture.last.filter((cell) => cell != null);
    put(
      this.layers.last,
      lastCells.map((cell) => svg("rect", { ...this.corner(cell), width: 1, height: 1 })),
      picture.check != null && this.circle("check", picture.check, 0.5),
    );
    this.#pieces.forEach((piece, cell) => piece?.classList.toggle("newest", cell === target));
    this.#pieces.forEach((piece, cell) => piece?.classList.toggle("won", Boolean(picture.won?.includes(cell))));
    this.element.classList.toggle("decided", Boolean(picture.won));
    if (slide && isNewMove) this.#slide(source, target);
  }

  circle(kind, cell, r) {
    const { x, y } = this.centre(cell);
    return svg(`circle.${kind}`, { cx: x, cy: y, r });
  }

  /** An element for a piece or a mark on a cell. */
  newPiece(letter, cell, text = "") {
    const { x, y } = this.corner(cell);
    const face = this.look.piece(letter, text, this.look.places[cell].isLabel);
    return svg("g", { style: `transform: translate(${x}px, ${y}px)` }, face);
  }

  #place(letter, text, cell) {
    if (this.#letters[cell] === letter && this.#texts[cell] === text) return;
    this.#letters[cell] = letter;
    this.#texts[cell] = text;
    this.#pieces[cell]?.remove();
    const isEmpty = letter === EMPTY && !text;
    this.#pieces[cell] = isEmpty ? null : this.layers.pieces.appendChild(this.newPiece(letter, cell, text));
  }

  #slide(source, target) {
    const piece = this.#pieces[target];
    const falls = source == null && this.look.hasGravity;
    if (!piece || (source == null && !falls) || matchMedia("(prefers-reduced-motion)").matches) return;
    const from = falls ? { x: this.corner(target).x, y: 0 } : this.corner(source);
    const transform = [`translate(${from.x}px, ${from.y}px)`, piece.style.transform];
    piece.animate({ transform }, { duration: SLIDE_MS, easing: falls ? "ease-in" : "ease-out" });
  }

  #coordinates() {
    const { name, columns } = this.look;
    const size = { chess: 0.19, connect4: 0.16, tictactoe: 0.09 }[name];
    const label = (cell, text, right, down) => {
      const { x, y } = this.corner(cell);
      return boardText(`text.${(x + y) % 2 ? "on-dark" : "on-light"}`, x + right, y + down, size, String(text));
    };
    const count = (length) => [...Array(length).keys()];
    if (name === "connect4") return count(columns).map((column) => label(column, column + 1, 0.1, 0.12));
    if (name === "tictactoe") return count(9).map((cell) => label(cell, cell + 1, 0.12, 0.13));
    if (name !== "chess") return [];
    return count(8).flatMap((index) => [
      label((this.isFlipped ? 0 : 56) + index, "abcdefgh"[index], 0.92, 0.88),
      label(8 * index + (this.isFlipped ? 7 : 0), 8 - index, 0.09, 0.14),
    ]);
  }
}
