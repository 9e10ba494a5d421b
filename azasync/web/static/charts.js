// Curves against the time of training, drawn by Chart.js.

import { html, put } from "./dom.js";

export const PALETTE = ["#62a8ea", "#f0b24a", "#7cc47f", "#c792ea", "#ef7b72", "#4fc9c0"];
const GRID = "#ffffff12";
const TEXT = "#9b978f";

/** Draws a line at the moment that the slider has chosen. */
const momentLine = {
  id: "moment",
  afterDatasetsDraw({ ctx, chartArea, scales }, _arguments, { x }) {
    if (x == null) return;
    ctx.fillStyle = "#ffffffb0";
    ctx.fillRect(scales.x.getPixelForValue(x) - 0.75, chartArea.top, 1.5, chartArea.height);
  },
};

export class TimeChart {
  #chart = null;
  #drawn = "";
  #unit = { name: "s", seconds: 1 };

  /** `format` writes a value, with so many more digits than usual. The axes are Chart.js's options, with a `colour`. `waiting` shows until there is data. */
  constructor({ format, axis = {}, rightAxis = null, waiting = "Nothing yet" }) {
    Object.assign(this, { format, axis, rightAxis });
    this.canvas = html("canvas", { role: "img" });
    this.legend = html("div.legend", {});
    this.waiting = html("p.waiting", {}, waiting);
    this.element = html("div.chart", {}, this.legend, html("div.plot", {}, this.canvas, this.waiting));
  }

  /**
   * Draw curves from 0 to `end` seconds. Each has `points` as [seconds, value], a `colour`, and perhaps a `label` for
   * the legend. Anything else in it goes to Chart.js.
   */
  show(curves, end) {
    const drawn = JSON.stringify([curves, end]);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    const count = Math.max(0, ...curves.map((curve) => curve.points.length));
    this.element.dataset.points = count;
    this.waiting.hidden = count > 0;
    this.canvas.style.visibility = count ? "" : "hidden";
    const keys = curves.filter((curve) => curve.label && curves.length > 1 && count && !curve.isUnlisted);
    put(
      this.legend,
      keys.map(({ label, colour }) => html("span", { style: `--key: ${colour}` }, label)),
    );
    this.#unit = end < 150 ? { name: "s", seconds: 1 } : { name: "min", seconds: 60 };
    if (end > 3 * 3600) this.#unit = { name: "h", seconds: 3600 };
    this.#chart ??= new Chart(this.canvas, { type: "line", options: this.#options(), plugins: [momentLine] });
    this.#chart.data.datasets = curves.map((curve) => this.#dataset(curve));
    this.#chart.options.scales.x.max = Math.max(end, 1) / this.#unit.seconds;
    this.#chart.update();
  }

  /** Mark a moment, or with null none. */
  markMoment(seconds) {
    const x = seconds == null ? null : seconds / this.#unit.seconds;
    if (!this.#chart || this.#chart.options.plugins.moment.x === x) return;
    this.#chart.options.plugins.moment.x = x;
    this.#chart.update();
  }

  #dataset({ points, colour, ...rest }) {
    const data = points.map(([seconds, y]) => ({ x: seconds / this.#unit.seconds, y }));
    const pointRadius = points.length === 1 ? 3 : 0;
    return { data, borderColor: colour, backgroundColor: colour, borderWidth: 2, pointRadius, clip: 6, ...rest };
  }

  #options() {
    const ticks = { font: { size: 11 }, maxTicksLimit: 6, maxRotation: 0, includeBounds: false };
    const axis = (callback, { colour = TEXT, ...options } = {}) => {
      const grid = { color: GRID, tickColor: "transparent", tickLength: 5, drawOnChartArea: !options.position };
      return { grid, border: { display: false }, ticks: { ...ticks, callback, color: colour }, ...options };
    };
    const value = distinct((y, more) => this.format(y, more));
    const time = (x, more = 0) => `${Number(x.toFixed(1 + more))} ${this.#unit.name}`;
    const callbacks = {
      title: (items) => items[0] && `After ${time(items[0].parsed.x)}`,
      label: (item) => ` ${item.dataset.label}: ${this.format(item.parsed.y, 0)}`,
    };
    return {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      plugins: { legend: false, moment: { x: null }, tooltip: { callbacks, filter: (item) => item.dataset.label } },
      scales: {
        x: { type: "linear", min: 0, ...axis(distinct((x, more) => (x ? time(x, more) : "0"))) },
        y: axis(value, this.axis),
        ...(this.rightAxis && { right: axis(value, { position: "right", ...this.rightAxis }) }),
      },
    };
  }
}

/** Labels an axis with as many digits as it takes for its ticks to differ. */
function distinct(format) {
  return (value, _index, ticks) => {
    const areDistinct = (more) => new Set(ticks.map((tick) => format(tick.value, more))).size === ticks.length;
    return format(value, [0, 1, 2, 3, 4, 5].find(areDistinct) ?? 6);
  };
}

/** Curves of shares as areas, each on top of the one before. The chart's y axis must be `STACKED`. */
export function asStack(curves) {
  return curves.map((curve, index) => ({ ...curve, fill: index ? "-1" : "origin", borderWidth: 0 }));
}

export const STACKED = { stacked: true, min: 0, max: 1 };
