// A cursor on a board, for those who use the keyboard: the arrow keys move it, and Enter chooses its cell.

import { put, svg } from "./dom.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HELP = "The board. The arrow keys move the cursor, Enter chooses, and Escape lets go.";

export class Cursor {
  /** `onChoose` gets a cell, or null for Escape. */
  constructor(board, onChoose) {
    const { places, rows, columns } = board.look;
    this.board = board;
    this.cells = places.flatMap(({ isLabel }, cell) => (isLabel ? [] : cell));
    this.cell = board.cellAt(columns / 2 + 0.01, rows / 2 + 0.01) ?? this.cells[0];
    Object.assign(board.svg, { tabIndex: 0, role: "application" });
    board.svg.addEventListener("focus", () => this.draw());
    board.svg.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key in DIRECTIONS) this.#step(...DIRECTIONS[event.key]);
      else if (event.key === "Escape") onChoose(null);
      else if (!["Enter", " "].includes(event.key)) return;
      else if (!event.repeat) onChoose(this.cell);
      event.preventDefault();
    });
    this.draw();
  }

  draw() {
    const { board, cell } = this;
    const { x, y } = board.corner(cell);
    const name =
      board.look.name === "chess" ? "abcdefgh"[cell % 8] + (8 - (cell >> 3)) : `row ${y + 1}, column ${x + 1}`;
    put(board.layers.cursor, svg("rect", { x: x + 0.04, y: y + 0.04, width: 0.92, height: 0.92, rx: 0.08 }));
    board.svg.ariaLabel = `${name}. ${HELP}`;
  }

  /** To the nearest cell in that direction. Cells need not lie on a grid. */
  #step(right, down) {
    const from = this.board.corner(this.cell);
    const ahead = this.cells.flatMap((cell) => {
      const { x, y } = this.board.corner(cell);
      const along = (x - from.x) * right + (y - from.y) * down;
      const aside = Math.abs((x - from.x) * down + (y - from.y) * right);
      return along > 0.01 ? { cell, distance: along + 2 * aside } : [];
    });
    this.cell = ahead.sort((first, second) => first.distance - second.distance)[0]?.cell ?? this.cell;
    this.draw();
  }
}
