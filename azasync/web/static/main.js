// Starts the page: connects, keeps the summary of the run fresh, and switches between the views.
//
// A view has an `element`, and three methods: `enter` when it comes into sight, `leave` when it goes out of sight,
// and `update` when the run has changed while it is in sight. It may have `onVisibility`, for when the tab is hidden.

import { zeroNote } from "./controls.js";
import { put } from "./dom.js";
import { lookOf } from "./looks.js";
import { Server } from "./server.js";
import { LearntView } from "./views/learnt.js";
import { PlayView } from "./views/play.js";
import { ReviewView } from "./views/review.js";
import { SearchView } from "./views/search.js";
import { WatchView } from "./views/watch.js";

const POLL_MS = 2000;
const VIEWS = { watch: WatchView, search: SearchView, learnt: LearntView, play: PlayView, review: ReviewView };

const trouble = document.getElementById("trouble");
const views = {};
let shown = null;

/** What the views share. `run` is the server's latest summary, and `look` says how to draw its game. */
const page = {
  run: null,
  look: null,
  server: new Server(poll, () => {
    trouble.textContent = "The server has stopped. This page goes on when you start it again with: azasync ui";
    leave();
  }),
  /** Go to the Search or the Play view, with the position at the end of a line; or to Review, with a game. */
  open(name, start) {
    viewNamed(name).startFrom(start);
    location.hash = name;
  },
};

function poll() {
  if (page.server.isBusy("run") || (document.hidden && page.run)) return;
  page.server.ask("run", {}, { data: takeIn, error: (message) => (trouble.textContent = message) });
}

function takeIn(run) {
  if (page.run && page.run.game.name !== run.game.name) return location.reload();
  const hasChanged = JSON.stringify(run) !== JSON.stringify(page.run);
  trouble.textContent = "";
  document.getElementById("compiling").hidden = !run.isCompiling;
  page.run = run;
  page.look ??= lookOf(run.game);
  if (hasChanged) showHeader(run);
  if (!shown) enter();
  else if (hasChanged) shown.update();
}

function showHeader(run) {
  const state = run.isTraining ? "training" : run.nets.length ? "finished" : run.folder ? "starting" : "no run yet";
  document.body.dataset.look = page.look.name;
  document.title = `azasync: ${page.look.title}`;
  put(document.getElementById("run-name"), run.folder ?? page.look.title);
  document.getElementById("run-name").title = run.descent.join("; ");
  put(document.getElementById("run-origin"), zeroNote(run));
  put(document.getElementById("run-state"), state);
  document.getElementById("run-state").className = state === "training" ? "live" : "";
}

function viewNamed(name) {
  return (views[name] ??= new VIEWS[name](page));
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

addEventListener("hashchange", enter);
document.addEventListener("visibilitychange", () => shown?.onVisibility?.());
setInterval(poll, POLL_MS);
