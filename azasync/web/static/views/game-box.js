// Choosing a game to review: a PGN from a file or pasted in, or for other games than chess the moves.

import { PositionBox, field } from "../controls.js";
import { html, put } from "../dom.js";

const MAX_BYTES = 800_000; // The server takes requests of up to a megabyte.
const TOO_LARGE = "the page takes a PGN of up to 800 KB. For a larger one, use: azasync review FILE";

export class GameBox {
  /** `onGame` gets `{ pgn, number }` or `{ line }`, and `onProblem` a message. */
  constructor(page, onGame, onProblem) {
    const take = (pgn) => {
      if (new Blob([JSON.stringify(pgn)]).size > MAX_BYTES) onProblem(TOO_LARGE);
      else if (pgn.includes("\0")) onProblem("that is not a text file. If it is packed, unpack it first");
      else onGame({ pgn, number: 1 });
    };
    const readFile = async () => {
      const [chosen] = file.files;
      if (chosen.size > MAX_BYTES) onProblem(TOO_LARGE);
      else take(decode(await chosen.arrayBuffer()));
      file.value = ""; // So that the same file can be chosen again.
    };
    const onsubmit = (event) => {
      event.preventDefault();
      take(text.value);
    };
    const file = html("input", { type: "file", hidden: "", onchange: readFile, "aria-label": "PGN file" });
    const placeholder = "Paste a PGN, or moves such as: 1. e4 e5";
    const text = html("textarea", { placeholder, "aria-label": "PGN", rows: 1, spellcheck: "false" });
    const open = html("button", { type: "button", onclick: () => file.click() }, "Open…");
    this.games = html("select", { onchange: () => onGame({ number: this.games.selectedIndex + 1 }) });
    this.gamesField = field("Game", this.games);
    this.gamesField.hidden = true;
    this.element =
      page.look.name === "chess"
        ? html("form.row", { onsubmit }, text, html("button", {}, "Review"), open, file)
        : new PositionBox(page, (line) => onGame({ line }), { hasSteps: false }).element;
  }

  /** Offer the games of a PGN, if it has several. */
  list(titles, number) {
    const options = titles.map((title) => html("option", {}, title));
    put(this.games, options);
    this.games.selectedIndex = number - 1;
    this.gamesField.hidden = titles.length < 2;
  }
}

/** A file's text: UTF-8 or else, as in older PGN, Latin-1. */
function decode(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
