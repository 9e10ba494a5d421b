// The four charts of Watch.

import { PALETTE, STACKED, TimeChart, asStack } from "../charts.js";
import { card } from "../controls.js";
import { html, percent, signed } from "../dom.js";

const [BLUE, AMBER, GREEN, VIOLET] = PALETTE;
const compact = (number, more) =>
  number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 + more });
const REDRAW_SECONDS = 5; // Drawing takes time from training, so a live run's curves grow in steps of at least this.

export class Curves {
  #drawn = { end: 0, ratings: "" };

  constructor(look) {
    this.look = look;
    const fromZero = { beginAtZero: true };
    this.charts = {
      strength: new TimeChart(look.isSolo ? { format: compact } : { format: signed, axis: fromZero }),
      results: new TimeChart(look.isSolo ? { format: compact } : { format: percent, axis: STACKED }),
      losses: new TimeChart({
        format: (loss, more) => loss.toFixed(2 + more),
        axis: { colour: BLUE },
        rightAxis: { colour: AMBER },
      }),
      speed: new TimeChart({ format: compact, axis: fromZero }),
    };
    const { strength, results, losses, speed } = this.charts;
    this.element = html(
      "div.curves",
      {},
      look.isSolo
        ? [
            card("Score", "The mean score of self-play", strength.element),
            card("Length", "Moves a game", results.element),
          ]
        : [
            card("Strength", "Elo above its first net, from games without search between saved nets", strength.element),
            card("Results", "How its games against itself end", results.element),
          ],
      card("Losses", "How far the net is from its targets. They level off as its games get harder", losses.element),
      card("Speed", "Simulations of the search each second, learning included", speed.element),
    );
  }

  show({ curves, strength, counters, isTraining }) {
    const end = counters.seconds ?? 0;
    const ratings = JSON.stringify(strength);
    const isSmallStep = this.#drawn.end > 0 && Math.abs(end - this.#drawn.end) < Math.max(REDRAW_SECONDS, end / 100);
    if (isTraining && isSmallStep && ratings === this.#drawn.ratings) return;
    this.#drawn = { end, ratings };
    if (this.look.isSolo) {
      this.charts.strength.show([{ label: "Mean score", points: curves.mean_score, colour: GREEN }], end);
      this.charts.results.show([{ label: "Moves", points: curves.game_length, colour: BLUE }], end);
    } else this.#showMatches(curves, strength, end);
    this.#showTraining(curves, end);
  }

  #showMatches(curves, strength, end) {
    const { sides, colours } = this.look;
    const rated = strength.length > 1 ? strength : [];
    const elo = (margins) => rated.map((point) => [point.seconds, point.elo + margins * point.margin]);
    const band = { colour: `${GREEN}26`, borderWidth: 0, pointHoverRadius: 0, clip: 0 };
    this.charts.strength.waiting.textContent = end
      ? "The first two nets have yet to finish their match"
      : "Nothing yet";
    this.charts.strength.show(
      [
        { label: "Elo", points: elo(0), colour: GREEN, pointRadius: 3, isUnlisted: true },
        { points: elo(-1), ...band },
        { points: elo(1), ...band, fill: "-1" },
      ],
      end,
    );
    const results = [
      { label: sides[0], points: curves.first_player_wins, colour: colours[0] },
      { label: "Draw", points: curves.draws, colour: "#8d8a84" },
      { label: sides[1], points: curves.second_player_wins, colour: colours[1] },
      { label: "Cut off", points: curves.cut_off, colour: "#7d6a9c" },
    ];
    this.charts.results.show(asStack(results.filter(({ points }) => points.some(([, share]) => share))), end);
  }

  #showTraining(curves, end) {
    const policy = { label: "Policy", points: curves.policy_loss, colour: BLUE };
    const value = { label: "Value", points: curves.value_loss, colour: AMBER, yAxisID: "right" };
    this.charts.losses.show([policy, value], end);
    const speed = { label: "Simulations a second", points: curves.simulations_per_second, colour: VIOLET };
    this.charts.speed.show([{ ...speed, fill: "origin", backgroundColor: `${VIOLET}1c` }], end);
  }

  markMoment(seconds) {
    for (const chart of Object.values(this.charts)) chart.markMoment(seconds);
  }
}
