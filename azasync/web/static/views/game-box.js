// Choosing a game to review: a PGN from a file or pasted in, or for other games than chess the moves.

import { PositionBox, field } from "../controls.js";
import { html, put } from "../dom.js";

const MAX_BYTES = 800_000; // The server takes requests of up to a megabyte.
const TOO_LARGE = "the page takes a PGN of up to 800 KB. For a larger one, use: azasync review FILE";
const ENCODINGS = {
  "windows-1252": "Western European (Latin-1)",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "utf-16": "UTF-16",
};

export class GameBox {
  #bytes = null; // Of the last file.
  #number = 1;
  #titles = "";

  /** `onGame` gets `{ pgn }`, `{ number }` or `{ line }`, and `onProblem` a message. */
  constructor(page, onGame, onProblem) {
    const take = (pgn) => {
      if (!pgn.trim()) onProblem("paste a game first, or open a file");
      else if (new Blob([JSON.stringify(pgn)]).size > MAX_BYTES) onProblem(TOO_LARGE);
      else if (pgn.includes("\0")) onProblem("that is not a text file. If it is packed, unpack it first");
      else {
        this.#titles = ""; // Another PGN may have the same titles, and other bad games.
        onGame({ pgn });
      }
    };
    const decode = (encoding) => {
      try {
        take(new TextDecoder(encoding, { fatal: true }).decode(this.#bytes));
      } catch {
        this.encodingField.hidden = false;
        onProblem(`the file is not in ${encoding.toUpperCase()}: choose its encoding`);
      }
    };
    const readFile = async () => {
      const [chosen] = file.files;
      file.value = ""; // So that the same file can be chosen again.
      if (chosen.size > MAX_BYTES) return onProblem(TOO_LARGE);
      this.#bytes = await chosen.arrayBuffer();
      this.encodingField.hidden = true;
      encodings.value = "utf-8";
      decode("utf-8");
    };
    const onsubmit = (event) => {
      event.preventDefault();
      take(this.text.value);
    };
    const file = html("input", { type: "file", hidden: "", onchange: readFile, "aria-label": "PGN file" });
    const placeholder = "Paste a PGN, or moves";
    const oninput = () => onProblem();
    this.text = html("textarea", { placeholder, "aria-label": "PGN", rows: 1, spellcheck: "false", oninput });
    const open = html("button", { type: "button", onclick: () => file.click() }, "Open…");
    const names = Object.entries({ "utf-8": "UTF-8", ...ENCODINGS }).map(([value, name]) =>
      html("option", { value }, name),
    );
    const encodings = html("select", { onchange: () => decode(encodings.value) }, names);
    this.encodingField = field("The file's encoding", encodings);
    this.games = html("select", { onchange: () => onGame({ number: this.games.selectedIndex + 1 }) });
    this.gamesField = field("Game", this.games);
    this.gamesField.hidden = this.encodingField.hidden = true;
    const form = html("form.row", { onsubmit }, this.text, html("button", {}, "Review"), open, file);
    this.element =
      page.look.name === "chess"
        ? html("div.position", {}, form, this.encodingField)
        : new PositionBox(page, (line) => onGame({ line }), { hasSteps: false }).element;
  }

  /** Offer the games of a PGN, if it has several. */
  list(titles, number) {
    if (titles.join("\n") !== this.#titles) {
      const options = titles.map((title) => html("option", {}, title));
      put(this.games, options);
    }
    this.#titles = titles.join("\n");
    this.#number = number;
    this.gamesField.hidden = titles.length < 2;
    this.games.selectedIndex = number - 1;
  }

  /** Put the list back on the game that is on show. From now on, the arrow keys pass over the game with this number. */
  refuse(number) {
    if (number) this.games.options[number - 1].disabled = true;
    this.games.selectedIndex = this.#number - 1;
  }

  clear() {
    this.text.value = "";
  }
}
