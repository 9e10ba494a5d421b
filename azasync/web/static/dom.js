// Making elements and writing numbers. Strings only ever become text nodes, so no text is read as HTML.

/** An HTML element. `tag` may have classes, as in "div.card". An attribute such as `onclick` becomes a listener. */
export function html(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  return fill(document.createElement(name), classes, attributes, children);
}

/** The same for SVG. */
export function svg(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", name), classes, attributes, children);
}

/** Text in a board, centred on a point. It is scaled down, because browsers mistreat a font that is under one unit. */
export function boardText(tag, x, y, size, text) {
  return svg(tag, { transform: `translate(${x} ${y}) scale(${size / 20})`, "font-size": 20, y: 7 }, text);
}

function fill(element, classes, attributes, children) {
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  put(element, children);
  return element;
}

/** Replace an element's children. Lists are flattened, and null and false are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
}

export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

/** Attributes that let a click, Enter or the space bar do `action`. A double click does it once. */
export function pressable(action) {
  const onkeydown = (event) => {
    if (event.repeat || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    action();
  };
  return { tabindex: 0, onkeydown, onclick: (event) => event.detail < 2 && action() };
}

/** Have the browser save `text` as a file. */
export function download(name, text) {
  const address = URL.createObjectURL(new Blob([text], { type: "application/x-chess-pgn" }));
  html("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

export const whole = (number) => Math.round(number).toLocaleString("en");

export const scoreText = (score) => score.toLocaleString("en", { maximumSignificantDigits: 6 });

export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

/** A value with its sign, such as +0.25. Zero has none. */
export function signed(value, digits = 2) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : (value > 0 ? "+" : "−") + size;
}

/** An estimate for the first side: a score, a result, a mate, pawns in chess, or else its value. */
export function worth({ value, mate, centipawns, score }) {
  if (score != null) return score.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  if (mate === 0) return value > 0 ? "1–0" : "0–1";
  if (mate) return `#${mate}`.replace("-", "−");
  return signed(centipawns == null ? value : centipawns / 100);
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}
