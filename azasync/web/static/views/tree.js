// The most visited part of the search tree, with the root on the left.

import { counted, html, percent, pressable, put, signed, svg, whole } from "../dom.js";
import { lastPath } from "./steps.js";

const ROW = 24;
const NODE = { width: 80, height: 20 };
const GAP = 45; // Between two columns.
const ROOT_WIDTH = 46;
const MARGIN = 12;
const MOST_UNTRIED = 9;
const STEP_MS = 450; // Of select, expand and back up, when one simulation is shown slowly.

export class TreePicture {
  /** `onPoint` gets the node under the pointer, or null. `onPlay` gets the actions that lead to a clicked node. */
  constructor(look, onPoint, onPlay) {
    Object.assign(this, { look, onPoint, onPlay });
    this.element = html("div.tree", { onpointerleave: () => onPoint(null) });
  }

  /** How many rows and plies fit. */
  get room() {
    const fitting = (length, each, least, most) => Math.max(least, Math.min(Math.floor(length / each), most));
    const { clientWidth, clientHeight } = this.element;
    return {
      rows: fitting(clientHeight, ROW, 6, 60),
      plies: fitting(clientWidth - ROOT_WIDTH - 4, NODE.width + GAP, 2, 20),
    };
  }

  show(search, position, isOneStep) {
    if (!search) return put(this.element);
    const path = lastPath(search);
    const places = layOut(search.simulations ? search.tree : untriedMoves(search, position), path, this.room.plies);
    const steps = places.filter((place) => path.includes(place.node)).length;
    const [links, selected, nodes] = [[], [], []];
    for (const place of places) {
      const isOnPath = path.includes(place.node);
      if (place.parent) (isOnPath ? selected : links).push(link(place, search.simulations, isOnPath, steps));
      if (!place.parent) nodes.push(root(place));
      else if (!place.node)
        nodes.push(svg("text.rest", { x: place.x + 4, y: place.y }, `${place.parent.node.hidden} more`));
      else nodes.push(this.#node(place, position, place.node === path.at(-1) ? "leaf" : isOnPath ? "selected" : ""));
      if (isOnPath) nodes.push(carriedValue(place, search.last.gains[place.actions.length - 1], steps));
    }
    const width = Math.max(...places.map((place) => place.x)) + NODE.width + 2;
    const height = Math.max(...places.map((place) => place.y)) + MARGIN;
    const style = `--step: ${STEP_MS}ms`;
    put(this.element, svg(isOneStep ? "svg.slowly" : "svg", { width, height, style }, links, selected, nodes));
  }

  #node({ node, x, y, actions }, position, role) {
    const { width, height } = NODE;
    const side = node.chooser ?? position.mover;
    const about = `${counted(node.visits, "visit")}, prior ${percent(node.prior, 1)}, Q ${signed(node.q)}`;
    const visits = node.visits < 10_000 ? String(node.visits) : `${whole(node.visits / 1000)}k`;
    const figure = node.visits ? visits : percent(node.prior);
    return svg(
      `g.node.${node.visits ? role : "untried"}`,
      {
        transform: `translate(${x} ${y})`,
        onpointerenter: () => this.onPoint(node),
        onpointerleave: () => this.onPoint(null),
        onfocus: () => this.onPoint(node),
        onblur: () => this.onPoint(null),
        role: "button",
        ...pressable(() => this.onPlay(...actions)),
      },
      svg("title", {}, `${node.label}: ${about} for ${this.look.sides[side]}`),
      svg("rect", { y: -height / 2, width, height, rx: height / 2 }),
      svg("circle", { cx: 9, r: 3.5, fill: this.look.colours[side] }),
      svg(node.label.length > 4 ? "text.label.long" : "text.label", { x: 16 }, node.label.slice(0, 7)),
      svg("text.visits", { x: width - 6 }, figure),
    );
  }
}

/** The tree before its first simulation: the root, with the moves that have the highest priors. */
function untriedMoves(search, position) {
  const likeliest = search.moves.toSorted((first, second) => second.prior - first.prior).slice(0, MOST_UNTRIED);
  const asNode = (numbers) => ({
    ...position.moves.find((move) => move.action === numbers.action),
    ...numbers,
    children: [],
  });
  return { children: likeliest.map(asNode), hidden: search.moves.length - likeliest.length };
}

/**
 * A place for each node. Every tip has a row of its own, and a parent lies midway between its children.
 * If the last path has more than `plies` moves, its leaf takes the last column, and the moves before it are skipped.
 */
function layOut(tree, path, plies) {
  const places = [];
  let rows = 0;
  const nextRow = () => MARGIN + ROW * rows++;
  const xOf = (column) => (column ? ROOT_WIDTH + column * GAP + (column - 1) * NODE.width : 1);
  const visit = (node, parent, actions, column) => {
    if (column === plies && path.includes(node)) [node, actions] = [path.at(-1), path.map((each) => each.action)];
    const place = { node, parent, actions, column, x: xOf(column) };
    const children = node.children.map((child) => visit(child, place, [...actions, child.action], column + 1));
    if (!parent && node.hidden) places.push({ parent: place, x: xOf(1), y: nextRow() });
    if (actions.length > column) nextRow(); // For the note that says so.
    place.y = children.length ? (children[0].y + children.at(-1).y) / 2 : nextRow();
    places.push(place);
    return place;
  };
  visit(tree, null, [], 0);
  return places;
}

function root({ x, y }) {
  const { height } = NODE;
  const pill = svg("rect", { y: -height / 2, width: ROOT_WIDTH, height, rx: height / 2 });
  return svg("g.root", { transform: `translate(${x} ${y})` }, pill, svg("text", { x: ROOT_WIDTH / 2 }, "Root"));
}

/** The branch that leads to a place. It is dashed if it skips moves. */
function link({ node, parent, x, y, actions, column }, simulations, isOnPath, steps) {
  const from = x - GAP;
  const middle = x - GAP / 2;
  const d = `M${from} ${parent.y}C${middle} ${parent.y} ${middle} ${y} ${x} ${y}`;
  const width = 1 + 9 * Math.sqrt((node?.visits ?? 0) / Math.max(simulations, 30));
  if (!isOnPath) return svg("path.link", { d, "stroke-width": width });
  const style = `--delay: ${(STEP_MS * (column - 1)) / steps}ms; --duration: ${STEP_MS / steps}ms`;
  const skips = actions.length > column ? "skips" : "";
  return svg(`path.link.selected.${skips}`, { d, pathLength: 1, "stroke-width": width + 0.5, style });
}

/** The value that a move of the last path gained. Its sign flips wherever the mover changes. */
function carriedValue({ x, y, actions, column }, value, steps) {
  const style = `--delay: ${STEP_MS * (2 + (steps - column) / steps)}ms`;
  const skipped = actions.length - column;
  return svg(
    "g.carried",
    { transform: `translate(${x - 20} ${y})`, style },
    svg("rect", { x: -18, y: -8, width: 36, height: 16, rx: 4 }),
    svg("text", {}, signed(value)),
    skipped > 0 && svg("text.skipped", { x: 20 + NODE.width / 2, y: -19 }, `${skipped} more, then`),
  );
}
