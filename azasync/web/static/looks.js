// How each game is drawn and named. A user's own game gets discs: on a grid, or where its own picture has them.

import { boardText, svg } from "./dom.js";

const cellRect = (kind, x, y) => svg(`rect.${kind}`, { x, y, width: 1, height: 1 });
const disc = (letter, r) => svg(`circle.disc.${letter}`, { cx: 0.5, cy: 0.5, r });

const SIDE_COLOURS = new Map(
  Object.entries({
    black: "#3a3835",
    white: "#eeeae2",
    red: "#c23b34",
    blue: "#2b63b8",
    green: "#2c7d3f",
    yellow: "#b98a00",
  }),
);

const LOOKS = {
  chess: {
    title: "Chess",
    sides: ["White", "Black"],
    colours: ["#eeeae2", "#55524d"],
    placeholder: "A FEN, or moves such as: e4 e5 Nf3",
    examples: {
      "A free queen": "e4 e5 Nf3 Qh4",
      "Mate in one": "e4 e5 Bc4 Nc6 Qh5 Nf6",
      "A fork": "r3k3/pp3ppp/8/3N4/8/8/PP3PPP/6K1 w - - 0 1",
    },
    ground: (x, y) => cellRect((x + y) % 2 ? "dark" : "light", x, y),
    piece: (letter) => svg("image", { href: pieceAddress(letter), width: 1, height: 1 }),
  },
  connect4: {
    title: "Connect 4",
    sides: ["Red", "Yellow"],
    colours: ["#e5534b", "#f2c744"],
    placeholder: "The columns played, such as: 4453",
    examples: { "A threat to block": "41414", "A win in one": "445566", "A win in two": "4455" },
    hasGravity: true,
    ground: (x, y) => svg("circle.hole", { cx: x + 0.5, cy: y + 0.5, r: 0.41 }),
    piece: (letter) => disc(letter, 0.385),
  },
  tictactoe: {
    title: "Tic-tac-toe",
    sides: ["X", "O"],
    colours: ["#62a8ea", "#f0956a"],
    placeholder: "The cells played, from 1 to 9, such as: 1425",
    examples: { "A win in one": "1425", "A threat to block": "152", "A fork to avoid": "159" },
    ground: (x, y) => svg("rect.tile", { x: x + 0.025, y: y + 0.025, width: 0.95, height: 0.95, rx: 0.07 }),
    piece: (letter) =>
      letter === "x"
        ? svg("path.stroke.x", { d: "M.28 .28L.72 .72M.72 .28L.28 .72" })
        : svg("circle.stroke.o", { cx: 0.5, cy: 0.5, r: 0.24 }),
  },
};

/** The look of a game as `describe_game` in boards.py gives it. `places` has the top left corner of each cell. */
export function lookOf(game) {
  const [rows, columns] = game.shape;
  const onGrid = (_, cell) => ({ x: cell % columns, y: Math.floor(cell / columns) });
  const { isSolo, isProvable } = game;
  const shape = {
    isSolo,
    isProvable,
    rows,
    columns,
    places: game.places ?? Array.from({ length: rows * columns }, onGrid),
  };
  if (Object.hasOwn(LOOKS, game.name)) return { name: game.name, ...shape, ...LOOKS[game.name] };
  return { ...shape, ...discLook(game), ...(game.places && pictureLook(game)) };
}

function discLook(game) {
  const hasUsualSides = game.sides.join() === "x,o";
  return {
    name: "discs",
    title: game.name.split(":").at(-1),
    sides: hasUsualSides ? ["Black", "White"] : game.sides.map((side) => side[0].toUpperCase() + side.slice(1)),
    colours: ["#55524d", "#eeeae2"],
    placeholder: "The moves played, with spaces between",
    examples: {},
    ground: (x, y) => cellRect("felt", x, y),
    piece: (letter) => disc(letter, 0.39),
  };
}

/** What differs for a game that draws itself. Sides that are named for colours get those. */
function pictureLook(game) {
  const named = game.sides.map((side) => SIDE_COLOURS.get(side.toLowerCase()));
  const colours = named.every(Boolean) ? named : [SIDE_COLOURS.get("black"), SIDE_COLOURS.get("white")];
  const piece = (letter, text, isLabel) => {
    const isDark = colours["xo".indexOf(letter)] !== SIDE_COLOURS.get("white") && !isLabel && letter !== ".";
    const kind = isLabel ? `label.${letter === "." ? "" : letter}` : isDark ? "on-dark" : "on-light";
    const size = Math.min(isLabel ? 0.36 : 0.42, (isLabel ? 1.5 : 1.1) / text.length);
    return [!isLabel && letter !== "." && disc(letter, 0.41), text && boardText(`text.${kind}`, 0.5, 0.5, size, text)];
  };
  const ground = (x, y) => svg("circle.place", { cx: x + 0.5, cy: y + 0.5, r: 0.46 });
  return { name: "picture", colours, ground, piece };
}

/** Where the picture of a chess piece is, by its letter in a FEN. */
export function pieceAddress(letter) {
  return `/pieces/${letter === letter.toUpperCase() ? "w" : "b"}${letter.toUpperCase()}.svg`;
}
