// One sentence for each step of the last simulation.

import { html, signed } from "../dom.js";

const MOST_NAMED = 5; // Moves of a path.

const IN_GENERAL = [
  "From the root, take the move with the highest score, again and again, until a position is new.",
  "Ask the net about that position. It gives a prior for each move, and a value from −1 to +1.",
  "Carry that value back to the root. Each move on the way gains a visit, and its Q changes.",
];

/** The three steps as list items: what the last simulation did or, before the first, what one does. */
export function explainSteps(search, position, sides) {
  const sentences = search?.last ? sentencesFor(search, position, sides) : IN_GENERAL;
  const step = (name, index) => html("li", {}, html("h3", {}, name), html("p", {}, sentences[index]));
  return ["Select", "Expand", "Back up"].map(step);
}

/** The nodes of the drawn tree that the last simulation went through, without the root. */
export function lastPath(search) {
  let node = search.tree;
  return (search.last?.path ?? []).map(({ action }) => (node = node.children.find((child) => child.action === action)));
}

function sentencesFor(search, position, sides) {
  const { path, leaf, value } = search.last;
  const nodes = lastPath(search);
  const bold = (text) => html("b", {}, text);
  const waiter = sides[(position.mover + path.length) % 2]; // Who is to move at the leaf.
  const chooser = sides[(position.mover + path.length + 1) % 2];

  const later = nodes
    .slice(1, MOST_NAMED)
    .map((node) => node.label)
    .join(" ");
  const rest = nodes.length > MOST_NAMED && ` and ${nodes.length - MOST_NAMED} more`;
  const sum = `Q ${signed(path[0].q)}, plus ${path[0].exploration.toFixed(2)} to explore`;
  const select = [
    bold(nodes[0].label),
    ` had the highest score (${sum})`,
    later && [", and the same rule led on to ", bold(later), rest],
    ".",
  ];

  const worth = [bold(signed(-value)), ` for ${waiter}`];
  const ending = nodes.at(-1).ending;
  const reason = ["win", "draw"].includes(ending) ? "" : ` (${ending})`;
  const expand = {
    new: ["That position is new, so the net gave its moves their priors, and valued it at ", worth, "."],
    finished: [`The game is over there${reason}, so the net is not asked: the result is `, worth, "."],
    repeated: ["That position repeats an earlier one, so it counts as a draw: ", worth, "."],
  }[leaf];

  const backUp =
    path.length === 1
      ? [
          `That is `,
          bold(signed(value)),
          ` for ${chooser}, so ${nodes[0].label} gained a visit, and this value went into its Q.`,
        ]
      : [
          "Each move of the path gained a visit, with ",
          bold(signed(value)),
          ` for ${chooser}'s moves and `,
          bold(signed(-value)),
          ` for ${waiter}'s.`,
        ];
  return [select, expand, backUp];
}
