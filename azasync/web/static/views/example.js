// The tables and sentences of Learn: an example's two targets, and its losses.

import { html, percent, scoreText, signed, whole } from "../dom.js";

const bold = (text) => html("b", {}, text);
const bar = (kind, share) => html(`td.bar.${kind}`, { style: `--share: ${100 * share}%` }, percent(share, 1));

function table(heads, rows) {
  const head = html(
    "thead",
    {},
    html(
      "tr",
      {},
      heads.map((name) => html("th", {}, name)),
    ),
  );
  return html("div.move-table", { tabindex: 0 }, html("table", {}, head, html("tbody", {}, rows)));
}

export function policyTable({ moves, board, played }, { now }) {
  const priorsNow = new Map(now.priors);
  const row = ({ action, prior, visits, q, target }) =>
    html(
      "tr",
      { "data-action": action },
      html(
        "th",
        {},
        board.moves.find((move) => move.action === action).label,
        action === played && html("small", {}, " played"),
      ),
      bar("prior", prior),
      html("td", {}, whole(visits)),
      html("td", {}, q == null ? "" : signed(q)),
      bar("visits", target),
      bar("now", priorsNow.get(action)),
    );
  const ranked = moves.toSorted((first, second) => second.target - first.target || second.prior - first.prior);
  return table(["Move", "Prior", "Visits", "Q", "Target", "Prior now"], ranked.map(row));
}

export function endingWords({ end, plies, ply, settings }, sides) {
  const outcome = { 1: `${sides[0]} won`, 0: "it was drawn", "-1": `${sides[1]} won`, null: "it was cut off" }[
    end.result
  ];
  const reason = end.is_resigned
    ? " by resignation"
    : [null, "win", "draw"].includes(end.ending)
      ? ""
      : ` (${end.ending})`;
  const discount = settings.discount < 1 ? " A small discount on each ply keeps the weights' sum below 100%." : "";
  const blend =
    settings.td_lambda < 1
      ? `A result says little about an early position, so the target blends it with the searches on the way. Each ply passes on ${percent(settings.td_lambda)} of what follows it.${discount}`
      : "As in the paper, the target is the result alone.";
  return [
    html(
      "p",
      {},
      plies - ply > 1 ? `${plies - ply} plies later, ` : "After this move, ",
      bold(end.score == null ? outcome + reason : `the score was ${scoreText(end.score)}`),
      ".",
    ),
    html("p.note", {}, blend),
  ];
}

export function valueTable({ parts, valueTarget, drawTarget, end }) {
  const names = {
    own: "This position's search",
    later: "The searches after it",
    end: end.result == null || end.is_resigned ? "The last search, for the end" : "The result",
    ...(parts.rewards && { rewards: "Rewards on the way, less the luck of chance" }),
  };
  const cells = (...texts) => texts.map((text) => html("td", {}, text));
  const row = ([part, name]) => {
    const { weight, amount } = parts[part];
    const value = weight > 1e-9 ? signed(amount / weight, 3) : "";
    return html(
      "tr",
      {},
      html("th", {}, name),
      cells(value, part === "rewards" ? "" : percent(weight, 1), signed(amount, 3)),
    );
  };
  const total = (kind, name, text) => html(`tr.${kind}`, {}, html("th", {}, name), cells("", "", bold(text)));
  const totals = [
    total("value-target", "The value target", signed(valueTarget, 3)),
    drawTarget != null && total("draw-target", "The same blend for a draw", percent(drawTarget, 1)),
  ];
  return table(["For the side to move", "Value", "× Weight", "= Part"], [Object.entries(names).map(row), totals]);
}

export function lossWords({ netValue, valueTarget, drawTarget, settings }, { losses, floors, now, drawWeight }) {
  const line = (term, name, ...words) => [
    html("p", {}, `${name} `, html(`b.${term}-loss`, {}, losses[term].toFixed(4))),
    html(
      "p.note",
      {},
      words,
      " At the target it would be ",
      html(`span.${term}-floor`, {}, floors[term].toFixed(4)),
      ".",
    ),
  ];
  const formula =
    settings.value_loss === "cross_entropy"
      ? "−t log p − (1 − t) log (1 − p), where p = (1 + value) ÷ 2, and t is the same for the target."
      : "(value − target)².";
  const hasDraw = drawTarget != null;
  const valueSum = hasDraw ? `(value loss + ${drawWeight} × draw loss)` : "value loss";
  const total = losses.policy + settings.value_weight * (losses.value + drawWeight * losses.draw);
  return [
    line("policy", "Policy loss", "−Σ target × log prior."),
    line(
      "value",
      "Value loss",
      `${formula} The value was ${signed(netValue, 3)} and is now `,
      html("b.value-now", {}, signed(now.value, 3)),
      `, for a target of ${signed(valueTarget, 3)}.`,
    ),
    hasDraw &&
      line(
        "draw",
        "Draw loss",
        "−t log p − (1 − t) log (1 − p), where the chance of a draw p is ",
        html("b.draw-now", {}, percent(now.draw, 2)),
        `, for a target t of ${percent(drawTarget, 1)}.`,
      ),
    html(
      "p",
      {},
      `Policy loss + ${settings.value_weight} × ${valueSum} = `,
      html("b.total-loss", {}, total.toFixed(4)),
    ),
  ];
}
