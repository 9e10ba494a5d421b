// Every position of the tree in one round picture: the root in the middle, and a ring for each ply.

import { counted, html, put } from "../dom.js";

const SIZE = 520; // Of the canvas, in its own pixels.
const MARGIN = 12;
const FEWEST_RINGS = 3;
const MOST_DOTTED = 400; // A larger tree is drawn with lines alone.

export class WholeTree {
  constructor() {
    this.canvas = html("canvas", { width: SIZE, height: SIZE, role: "img", "aria-label": "The whole tree" });
    this.caption = html("figcaption.note", {});
    this.element = html("figure.whole-tree", {}, this.canvas, this.caption);
  }

  show(search) {
    const pen = this.canvas.getContext("2d");
    pen.clearRect(0, 0, SIZE, SIZE);
    if (!search) return put(this.caption);
    const { parents, last } = search;
    const { points, rings, depth } = layOut(parents);
    const stroke = (colour, width, trace) => {
      pen.beginPath();
      trace();
      Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: "round", lineJoin: "round" });
      pen.stroke();
    };
    const branch = (node) => {
      pen.moveTo(...points[parents[node]]);
      pen.lineTo(...points[node]);
    };
    const dot = (node, colour, radius) => {
      pen.beginPath();
      pen.arc(...points[node], radius, 0, 2 * Math.PI);
      pen.fillStyle = colour;
      pen.fill();
    };
    const nodes = [...parents.keys()].slice(1);
    const isSmall = nodes.length <= MOST_DOTTED;
    for (const radius of rings) stroke("#ffffff0d", 1.5, () => pen.arc(SIZE / 2, SIZE / 2, radius, 0, 2 * Math.PI));
    stroke("#8d8a84", isSmall ? 1.8 : 1, () => nodes.forEach(branch));
    if (isSmall) nodes.forEach((node) => dot(node, "#c9c5bd", nodes.length < 60 ? 5 : 3));
    const path = (last?.path ?? []).map((move) => move.child).filter((node) => node != null);
    if (last?.leaf === "new") path.push(parents.length - 1);
    stroke("#f0b24a", 4.5, () => path.forEach(branch));
    dot(0, "#e4e1db", 8);
    if (last?.leaf === "new") dot(parents.length - 1, "#7cc47f", 9);
    put(this.caption, `All of it: ${counted(parents.length, "position")}`, depth > 1 && `, ${depth} plies deep`);
  }
}

/** A point for each node. A node has a slice of its parent's angle, by the number of tips below it. */
function layOut(parents) {
  const tips = parents.map(() => 0);
  for (let node = parents.length - 1; node > 0; node--) tips[parents[node]] += tips[node] ||= 1;
  const depths = [0];
  const starts = [0]; // Where each node's slice begins, counted in tips.
  const used = parents.map(() => 0);
  for (let node = 1; node < parents.length; node++) {
    const parent = parents[node]; // It always comes before its child.
    depths[node] = depths[parent] + 1;
    starts[node] = starts[parent] + used[parent];
    used[parent] += tips[node];
  }
  const depth = depths.reduce((most, each) => Math.max(most, each));
  const ringCount = Math.max(depth, FEWEST_RINGS);
  const radius = (ply) => (SIZE / 2 - MARGIN) * (ply / ringCount) ** 0.75; // The first plies hold the most.
  const points = parents.map((_, node) => {
    const angle = (2 * Math.PI * (starts[node] + tips[node] / 2)) / (tips[0] || 1);
    return [Math.sin(angle), -Math.cos(angle)].map((along) => SIZE / 2 + along * radius(depths[node]));
  });
  return { points, depth, rings: Array.from({ length: ringCount }, (_, ring) => radius(ring + 1)) };
}
