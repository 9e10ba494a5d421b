// The numbers that the search compares, for each move of the root.

import { html, percent, pressable, put, signed, whole } from "../dom.js";

const PRIOR = "How much the net likes the move, before any search, flattened by the temperature";
const VISITS = "How many simulations have gone through the move";
const PUCT_COLUMNS = {
  Move: "",
  Prior: PRIOR,
  Visits: VISITS,
  Q: "The mean value of those simulations, for the side to move",
  "+ Explore":
    "c_puct × prior × √(visits of the position) ÷ (1 + visits of the move). With scores or chance, times the spread of Q",
  "= Next score": "As things stand now. The next simulation takes the highest, or the first of equals",
};
const GUMBEL_COLUMNS = {
  Move: "",
  Visits: VISITS,
  Q: "The move's mean value. One with no visit gets the mean of the others, weighted by their priors",
  Logit: "The logarithm of the move's prior",
  "+ Noise": "Gumbel noise, which is drawn once for the whole search",
  "+ σ(Q)":
    "Q times the weight that is given above. A proven win or loss has a bonus too, which is larger the sooner it comes",
  "= Score": "As things stand now. Each round keeps the best of the moves that are left",
  Target: "What the net is taught: the softmax of logit + σ(Q), with no noise",
};

const bar = (kind, share, text) => html(`td.bar.${kind}`, { style: `--share: ${100 * share}%` }, text);
const cell = (text) => html("td", {}, text);

export class MoveTable {
  /** `onPoint` gets the move under the pointer, or null. `onPlay` gets the action of a move that is clicked. */
  constructor(onPoint, onPlay) {
    Object.assign(this, { onPoint, onPlay });
    this.heads = html("tr", {});
    this.body = html("tbody", { onpointerleave: () => onPoint(null), onfocusout: () => onPoint(null) });
    this.element = html("section.card.move-table", {}, html("table", {}, html("thead", {}, this.heads), this.body));
  }

  show(search, position) {
    const columns = Object.entries(search?.gumbel ? GUMBEL_COLUMNS : PUCT_COLUMNS);
    const heads = columns.map(([name, title]) => html("th", { title }, name));
    put(this.heads, heads);
    if (!search) return put(this.body);
    const row = ({ action, kind = "", cells }) => {
      const move = position.moves.find((each) => each.action === action);
      const point = () => this.onPoint(move);
      const listeners = { onpointerenter: point, onfocus: point, ...pressable(() => this.onPlay(action)) };
      return html(`tr.${kind}`, listeners, html("th", {}, move.label), cells);
    };
    put(this.body, (search.gumbel ? gumbelRows(search) : puctRows(search)).map(row));
  }
}

function puctRows({ moves, simulations }) {
  const highest = Math.max(...moves.map((move) => move.score));
  const ranked = moves.toSorted((first, second) => second.visits - first.visits || second.prior - first.prior);
  return ranked.map(({ action, prior, visits, q, exploration, score }) => ({
    action,
    cells: [
      bar("prior", prior, percent(prior, 1)),
      bar("visits", visits / (simulations || 1), whole(visits)),
      html(visits ? "td" : "td.untried", {}, signed(q, 3)),
      cell(exploration.toFixed(3)),
      html(score > highest - 1e-9 ? "td.next" : "td", {}, signed(score, 3)),
    ],
  }));
}

/** The moves that have stayed in longest come first. Those that are out are dimmed. */
function gumbelRows({ moves, gumbel }) {
  const ranked = gumbel.moves.toSorted((first, second) => second.waves - first.waves || second.score - first.score);
  return ranked.map(({ action, waves, logit, noise, q, sigma, bonus, score, target }) => {
    const { visits } = moves.find((move) => move.action === action);
    return {
      action,
      kind: waves < gumbel.chosenBy.length ? "out" : "",
      cells: [
        cell(whole(visits)),
        html(visits ? "td" : "td.untried", {}, signed(q, gumbel.isScaled ? 6 : 3)),
        cell(signed(logit)),
        cell(signed(noise)),
        cell([signed(sigma), bonus !== 0 && html("small", {}, ` ${signed(bonus)}`)]),
        cell(signed(score)),
        target == null ? cell("") : bar("visits", target, percent(target, 1)),
      ],
    };
  });
}
