// Showing moves on a board: an arrow for a piece that moves, and a shaded cell for one that is placed.

import { boardText, percent, put, svg } from "./dom.js";

const MOST_ARROWS = 6;
const SMALLEST_SHARE = 0.02;

/** Mark the moves that have the largest shares. `shares` is a list of [move, share]. */
export function markShares(board, shares) {
  const ranked = shares.filter(([move]) => move.last[1] != null).sort((first, second) => second[1] - first[1]);
  const hasArrows = ranked.some(([move]) => move.last[0] != null);
  const shown = ranked.filter(([, share], rank) => share >= SMALLEST_SHARE || rank === 0);
  const marks = shown.slice(0, hasArrows ? MOST_ARROWS : Infinity).map(([move, share]) => {
    const isBest = share === shown[0][1] && share > 1.2 * (shown[1]?.[1] ?? 0);
    return { move, weight: share, text: percent(share), kind: isBest ? "best" : "other" };
  });
  mark(board, marks);
}

/** Draw marks, each with a `move`, a `kind` for its colour, a `weight` from 0 to 1, and perhaps a `text`. */
export function mark(board, marks) {
  const drawn = marks.filter(({ move }) => move.last[1] != null);
  const isFirstOnItsCell = (each) => each === drawn.find(({ move }) => move.last[1] === each.move.last[1]);
  const labelled = drawn.filter((each) => each.text && isFirstOnItsCell(each));
  put(
    board.layers.marks,
    drawn.toReversed().map((each) => shape(board, each)),
    labelled.map((each) => label(board, each)),
  );
}

/** A mark must leave a count readable. */
const hasText = (board, cell) => Boolean(board.picture?.texts?.[cell]);

function shape(board, { move, kind, weight }) {
  const [source, target] = move.last;
  const size = Math.sqrt(weight);
  if (source == null && hasText(board, target)) {
    const ring = board.circle(`mark.ring.${kind}`, target, 0.43);
    ring.style.strokeWidth = 0.04 + 0.1 * size;
    return ring;
  }
  if (source == null) {
    const shade = board.circle(`mark.${kind}`, target, 0.2 + 0.19 * size);
    shade.style.opacity = 0.35 + 0.6 * size;
    return shade;
  }
  const from = board.centre(source);
  const to = board.centre(target);
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
  const half = 0.03 + 0.085 * size; // Of the shaft's width.
  const tip = length - 0.17;
  const neck = tip - 0.13 - 1.7 * half;
  const upper = [
    [0.25, half],
    [neck, half],
    [neck, half + 0.11],
  ];
  const points = [...upper, [tip, 0], ...upper.map(([x, y]) => [x, -y]).reverse()].join(" ");
  const transform = `translate(${from.x} ${from.y}) rotate(${degrees})`;
  return svg(`polygon.mark.${kind}`, { points, transform, style: `opacity: ${0.6 + 0.3 * size}` });
}

function label(board, { move, kind, text }) {
  const [source, target] = move.last;
  const isBelowText = hasText(board, target);
  const { x, y: middle } = board.centre(target);
  const y = isBelowText ? middle + 0.34 : middle;
  const size = board.look.columns < 5 ? 0.14 : 0.23;
  const width = 0.18 + 0.145 * text.length;
  const pill = { x: x - width / 2, y: y - 0.16, width, height: 0.32, rx: 0.16 };
  return [(source != null || isBelowText) && svg(`rect.mark.${kind}`, pill), boardText("text", x, y, size, text)];
}
