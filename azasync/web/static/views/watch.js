// Watch: games of self-play, beside the run's curves.

import { card, problemLine } from "../controls.js";
import { button, download, duration, html, put, whole } from "../dom.js";
import { Curves } from "./curves.js";
import { GameBoards } from "./game-boards.js";

const SLIDER_STEPS = 1000;

export class WatchView {
  #moment; // Seconds of training; null for the newest games.

  constructor(page) {
    this.page = page;
    const kept = page.recall("watch");
    this.#moment = kept?.folder === page.run.folder && kept?.began === page.run.began ? kept.moment : null;
    this.boards = new GameBoards(page, this.#moment);
    this.problem = problemLine();
    this.curves = new Curves(page.look);
    this.counters = html("dl.counters", {});
    this.heading = html("span", {});
    const range = { type: "range", min: 0, max: SLIDER_STEPS, value: SLIDER_STEPS, "aria-label": "Time of training" };
    this.slider = html("input", { ...range, oninput: () => this.#slide() });
    this.note = html("p.note", {});
    this.end = html("span", {});
    this.pause = button("Pause", () => put(this.pause, this.boards.togglePause() ? "Go on" : "Pause"));
    this.save = page.look.name === "chess" && button("Save PGN", () => this.#save());
    this.empty = html("div.empty", {});
    this.games = html(
      "div",
      {},
      html("div.timeline", {}, html("span", {}, "First games"), this.slider, this.end),
      this.boards.element,
    );
    this.actions = html("span.actions", {}, this.pause, this.save);
    const games = card([this.heading, this.actions], null, this.note, this.problem.element, this.games, this.empty);
    this.element = html("div.watch", {}, games, html("div.figures", {}, this.counters, this.curves.element));
  }

  enter() {
    this.update();
    this.onVisibility();
  }

  leave() {
    this.boards.stop();
    this.page.server.cancel("strength");
  }

  /** A hidden tab takes no time from training. */
  onVisibility() {
    if (document.hidden) return this.leave();
    this.boards.start();
    if (!this.page.look.isSolo) this.page.server.ask("strength", {});
  }

  update() {
    const { run } = this.page;
    const hasGames = run.samples.count > 0;
    this.games.hidden = this.actions.hidden = !hasGames;
    this.empty.hidden = hasGames;
    put(
      this.note,
      hasGames && [
        run.opensAtRandom && "Games open with a few random moves. ",
        "Click a board to search its position.",
      ],
    );
    put(this.empty, whyNoGames(run));
    put(this.end, run.isTraining ? "Now" : duration(run.samples.times.at(-1) ?? 0));
    this.slider.value = SLIDER_STEPS * (this.#moment == null ? 1 : Math.log1p(this.#moment) / this.#scale());
    this.#showCounters(run);
    this.curves.show(run);
    this.#showMoment();
  }

  #showCounters({ counters, design }) {
    const shown = (name, format) => (name in counters ? format(counters[name]) : "–");
    const figures = {
      "of training": shown("seconds", duration),
      games: shown("games", whole),
      positions: shown("positions", whole),
      "learning steps": shown("steps", whole),
    };
    const item = ([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
    put(this.counters, Object.entries(figures).map(item));
    this.counters.title = design ? `A ${design}` : "";
  }

  /** The slider is logarithmic, because a net changes most in its first seconds. */
  #scale() {
    return Math.log1p(this.page.run.samples.times.at(-1) ?? 0);
  }

  #slide() {
    const share = this.slider.valueAsNumber / SLIDER_STEPS;
    const { samples, folder, began } = this.page.run;
    const distance = (seconds) => Math.abs(Math.log1p(seconds) - share * this.#scale());
    const nearest = samples.times.reduce((best, each) => (distance(each) < distance(best) ? each : best));
    this.#moment = share === 1 ? null : nearest; // Only a time that has games is named.
    this.page.keep("watch", { moment: this.#moment, folder, began });
    this.boards.goTo(this.#moment);
    this.#showMoment();
  }

  #showMoment() {
    const { isTraining, samples } = this.page.run;
    const newest = isTraining ? "It is playing itself" : "Its last games against itself";
    const earlier = `Its games after ${duration(this.#moment)}`;
    put(this.heading, !samples.count ? "Games against itself" : this.#moment == null ? newest : earlier);
    this.curves.markMoment(this.#moment);
  }

  #save() {
    const games = [];
    const data = ({ pgn }) => put(this.save, `Saving ${games.push(pgn)}…`);
    const done = () => {
      put(this.save, "Save PGN");
      download("self-play.pgn", games.join("\n"));
    };
    const error = (message) => {
      put(this.save, "Save PGN");
      this.problem.show(`the games were not saved: ${message}`);
    };
    this.problem.show();
    this.page.server.ask("pgn", {}, { data, done, error });
  }
}

function whyNoGames(run) {
  const words = (title, text) => [html("h3", {}, title), html("p", {}, text)];
  const command = html("code", {}, `${run.trainCommand} --watch`);
  if (run.state === "gone") return words("The run is not in its folder any more", "Choose a run in the list above.");
  if (!run.folder)
    return [words("There is no run yet", "Start one, and see it go from random moves to real play:"), command];
  if (run.isTraining || !run.nets.length) {
    return words("Waiting for the first games", "They show here as soon as the first round of self-play has ended.");
  }
  return words(
    "This run has kept no games",
    "Train it on, and its new games will show here. The other views work now.",
  );
}
