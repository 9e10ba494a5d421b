// One sentence for each step of the last simulation.

import { html, percent, signed } from "../dom.js";

const bold = (text) => html("b", {}, text);

const MOST_NAMED = 5; // Moves of a path.

const IN_GENERAL = [
  "From the root, take the move with the highest score, again and again, until a position is new.",
  "Ask the net about that position. It gives a prior for each move, and a value from −1 to +1.",
  "Carry that value back to the root. Each move on the way gains a visit, and its Q changes.",
];

const GUMBEL_SELECT = "Each move that is still in the running gets a simulation in turn. Below the root, PUCT chooses.";

/** Lines with the numbers behind the last simulation, as they were when each choice was made. */
export function explainChoices(search, position) {
  if (!search) return [];
  const label = (action) => position.moves.find((move) => move.action === action).label;
  const steps = (search.last?.choices ?? []).map(({ rivals: [taken, ...others], tied, isChance }, index) =>
    isChance
      ? [`Ply ${index + 1}: chance's outcome `, bold(taken.label), ` (${percent(taken.prior, 1)}) has its turn`]
      : [
          `Ply ${index + 1}: `,
          bold(`${taken.label} ${signed(taken.score, 3)}`),
          ` (Q ${signed(taken.q, 3)} + ${taken.exploration.toFixed(3)})`,
          tied > 1 && `, first of ${tied} equals`,
          others.length > 0 && `; then ${others.map((move) => `${move.label} ${signed(move.score, 3)}`).join(", ")}`,
        ],
  );
  const lines = search.gumbel
    ? [...halvings(search, label), ...steps.slice(1)]
    : [overlookedWin(search, label), ...steps];
  return lines.filter(Boolean).map((line) => html("li", {}, line));
}

/** The newest round first. */
function halvings({ simulations, limit, gumbel: { widths, chosenBy, moves, weight, isScaled } }, label) {
  if (!simulations) {
    const plan = `Its rounds have ${widths.join(", ")} moves.`;
    return [
      `Each move has drawn its noise. The ${widths[0]} with the highest logit + noise are the candidates. ${plan}`,
    ];
  }
  const named = (some) => some.map((move) => `${label(move.action)} ${signed(move.score)}`).join(", ");
  const rounds = chosenBy.map((left, round) => [
    bold(round ? `Round ${round} keeps ` : "The candidates: "),
    named(left.slice(0, widths[round])),
    round > 0 && left.length > widths[round] && [bold(" and drops "), named(left.slice(widths[round]))],
  ]);
  const finalists = moves.filter((move) => move.waves === widths.length);
  const best = finalists.toSorted((first, second) => second.score - first.score).slice(0, 1);
  const formula = `(50 + the most visits) × c_scale${isScaled ? " ÷ the spread of Q" : ""}`;
  return [
    simulations === limit && [bold("Self-play would play "), named(best)],
    ["σ(Q) is ", html("b.sigma-weight", {}, weight.toFixed(2)), ` × Q. That weight is ${formula}.`],
    ...rounds.filter((_, round) => chosenBy[round].length > widths[round] || !round).toReversed(),
  ];
}

function overlookedWin({ wins, moves, simulations }, label) {
  const win = moves.find((move) => wins.includes(move.action));
  if (!win || simulations < 10 || moves.some((move) => wins.includes(move.action) && move.visits)) return null;
  const lead = Math.max(...moves.map((move) => move.q));
  return [
    bold(`${label(win.action)} wins at once, but has no visit. `),
    `The paper's rule counts an untried move as a draw, so its prior of ${percent(win.prior, 2)} must make up for a Q of ${signed(lead)} elsewhere. `,
    "The search of Play starts an untried move at its position's value, and visits every move of the root.",
  ];
}

/** The three steps as list items: what the last simulation did or, before the first, what one does. */
export function explainSteps(search, position, sides) {
  const atFirst = search?.gumbel ? [GUMBEL_SELECT, ...IN_GENERAL.slice(1)] : IN_GENERAL;
  const sentences = search?.last ? sentencesFor(search, position, sides) : atFirst;
  const step = (name, index) => html("li", {}, html("h3", {}, name), html("p", {}, sentences[index]));
  return ["Select", "Expand", "Back up"].map(step);
}

/** The nodes of the drawn tree that the last simulation went through, without the root. */
export function lastPath(search) {
  let node = search.tree;
  return (search.last?.path ?? []).map(({ action }) => (node = node.children.find((child) => child.action === action)));
}

function sentencesFor(search, position, sides) {
  const { path, leaf, gains } = search.last;
  const value = gains.at(-1);
  const nodes = lastPath(search);
  const { mover } = search.last.choices.at(-1);
  const [chooser, waiter] = [sides[mover], sides[1 - mover]];
  const hasPassedTurn = nodes.at(-1).mover !== mover;
  const isPlain =
    search.last.choices.every((step) => !step.isChance) && nodes.some((node) => node.mover !== position.mover);

  const later = nodes
    .slice(1, MOST_NAMED)
    .map((node) => node.label)
    .join(" ");
  const rest = nodes.length > MOST_NAMED && ` and ${nodes.length - MOST_NAMED} more`;
  const sum = `Q ${signed(path[0].q)}, plus ${path[0].exploration.toFixed(2)} to explore`;
  const { tied } = search.last.choices[0];
  const tie = tied > 1 ? `, as the first of ${tied} equals` : "";
  const select = [
    bold(nodes[0].label),
    search.gumbel ? " had its turn in this round" : ` had the highest score (${sum}) at that time${tie}`,
    later && [`, and ${search.gumbel ? "PUCT" : "the same rule"} led on to `, bold(later), rest],
    ".",
  ];

  const worth = hasPassedTurn
    ? [bold(signed(-value)), ` for ${waiter}`]
    : [bold(signed(value)), ` for ${chooser}, with any reward`];
  const ending = nodes.at(-1).ending;
  const reason = ["win", "draw", "the end"].includes(ending) ? "" : ` (${ending})`;
  const expand = {
    new: ["That position is new, so the net gave its moves their priors, and valued it at ", worth, "."],
    finished: [`The game is over there${reason}, so the net is not asked: the result is `, worth, "."],
    proven: ["That position is already proven, so the net is not asked: it is ", worth, "."],
    repeated: ["That position repeats an earlier one, so it counts as a draw: ", worth, "."],
  }[leaf];

  const averaged =
    "Each move of the path gained a visit. Its Q is its reward plus the mean of the next position, which for chance is the average of all outcomes.";
  const backUp =
    path.length > 1 && !isPlain
      ? averaged
      : path.length === 1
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
