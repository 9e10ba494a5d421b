// Starts the page: connects, keeps the summary of the run fresh, and switches between the views.
//
// A view has an `element`, and three methods: `enter` when it comes into sight, `leave` when it goes out of sight,
// and `update` when the run has changed while it is in sight. It may have `onVisibility`, for when the tab is hidden.

import { zeroNote } from "./controls.js";
import { html, put } from "./dom.js";
import { lookOf } from "./looks.js";
import { Server } from "./server.js";
import { LearnView } from "./views/learn.js";
import { LearntView } from "./views/learnt.js";
import { PlayView } from "./views/play.js";
import { ReviewView } from "./views/review.js";
import { SearchView } from "./views/search.js";
import { WatchView } from "./views/watch.js";

const POLL_MS = 2000;
const VIEWS = {
  watch: WatchView,
  search: SearchView,
  learn: LearnView,
  learnt: LearntView,
  play: PlayView,
  review: ReviewView,
};

const trouble = document.getElementById("trouble");
const switcher = document.getElementById("run-name");
const shownKey = new URLSearchParams(location.search).get("show") ?? "";
const views = {};
let shown = null;
let hasActed = false; // Whether the person has done anything in a view.

/** What the views share. `run` is the server's latest summary, and `look` says how to draw its game. */
const page = {
  run: null,
  look: null,
  server: new Server(poll, () => {
    trouble.textContent = "The server has stopped. This page goes on when you start it again with: azasync ui";
    showState("not connected");
    leave();
  }),
  /** What a view has kept for this tab and this game, or null. It outlasts a reload. */
  recall: (view) => JSON.parse(sessionStorage.getItem(`${view} ${page.run.trainCommand}`)),
  keep: (view, state) => sessionStorage.setItem(`${view} ${page.run.trainCommand}`, JSON.stringify(state)),
  /** Go to the Search or the Play view, with the position at the end of a line; or to Review, with a game. */
  open(name, start) {
    viewNamed(name).startFrom(start);
    location.hash = name;
  },
};

page.server.onRefusal = (reason) => {
  sessionStorage.setItem("refusal", reason);
  switchTo("");
};

function switchTo(key) {
  location.search = key && new URLSearchParams({ show: key });
}

function poll() {
  if (page.server.isBusy("run") || (document.hidden && page.run)) return;
  page.server.ask("run", {}, { data: takeIn, error: (message) => (trouble.textContent ||= message) });
}

function takeIn(run) {
  if (run.hasOtherGame || (page.run && page.run.game.name !== run.game.name)) return location.reload();
  const hasChanged = JSON.stringify(run) !== JSON.stringify(page.run);
  const newRun = !shownKey && run.choices.find(({ isNew, key }) => isNew && !sessionStorage.getItem(`opened ${key}`));
  // Someone who is at work on one game is not taken to another: the header offers it.
  if (newRun && (newRun.game === run.game.name || shown === views.watch || !hasActed)) {
    sessionStorage.setItem(`opened ${newRun.key}`, "yes");
    return switchTo(newRun.key);
  }
  if (page.run?.began && page.run.began !== run.began) forgetOldRun();
  trouble.textContent = sessionStorage.getItem("refusal") ?? "";
  document.getElementById("compiling").hidden = !run.isCompiling;
  page.run = run;
  page.look ??= lookOf(run.game);
  if (hasChanged) showHeader(run);
  showState(run.state ?? withoutRun(run.choices));
  if (!shown) enter();
  else if (hasChanged) shown.update();
}

/** The folder has a new run, so these views must show nothing of the old one. */
function forgetOldRun() {
  leave();
  for (const name of ["watch", "learn", "learnt"]) delete views[name];
}

function showHeader(run) {
  const listed = JSON.stringify(run.choices);
  const options = run.choices.map(({ key, label, isStarting = false }) =>
    html("option", { value: key, selected: key === shownKey, disabled: isStarting }, label),
  );
  if (switcher.dataset.listed !== listed) put(switcher, options);
  switcher.dataset.listed = listed;
  document.body.dataset.look = page.look.name;
  document.title = `azasync: ${page.look.title}`;
  switcher.title = run.origins.join("; ");
  put(document.getElementById("run-origin"), zeroNote(run));
}

/** The state of a page that shows no run. */
function withoutRun(choices) {
  const starting = choices.find(({ isStarting }) => isStarting);
  const begun = choices.find(({ isNew }) => isNew);
  if (starting) return `${starting.label} is starting`;
  return begun ? `${begun.label} has begun: choose it in the list` : "no run yet";
}

function showState(state) {
  put(document.getElementById("run-state"), state);
  document.getElementById("run-state").className = state === "training" ? "live" : "";
}

function viewNamed(name) {
  views[name] ??= new VIEWS[name](page);
  return views[name];
}

function leave() {
  shown?.leave();
  shown = null;
}

function enter() {
  leave();
  if (!page.run) return;
  const wanted = location.hash.slice(1);
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : page.run.folder ? "watch" : "play";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  shown = viewNamed(name);
  put(document.querySelector("main"), shown.element);
  shown.enter();
}

switcher.addEventListener("change", () => switchTo(switcher.value));
addEventListener("pointerdown", () => sessionStorage.removeItem("refusal"));
addEventListener("keydown", () => sessionStorage.removeItem("refusal"));
for (const kind of ["pointerdown", "keydown"])
  document.querySelector("main").addEventListener(kind, () => (hasActed = true));
addEventListener("hashchange", enter);
document.addEventListener("visibilitychange", () => shown?.onVisibility?.());
setInterval(poll, POLL_MS);
