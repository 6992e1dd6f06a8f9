// The view in which a drawing is read again after every stroke.

import { byId, find, make, messageOf, tell, withAttributes } from "./dom.js";
import { InkElement } from "./element.js";
import { pathOf } from "./pad.js";
import { jsonOf, post } from "./server.js";

const MOST_CLASSES = 12;
const PEN_WIDTH = 11;
const MARGIN = 60;

/**
 * @typedef {{text: string, confidence: number}} Guess
 * @typedef {Guess & {status: string, numbers: {reason: string | null, runners_up: Guess[]}[]}} Read
 * @typedef {{name: string, classes: string[], probabilities: number[], seen: string}} Classified
 */

const percent = (/** @type {number} */ share) => `${(Math.floor(1000 * share) / 10).toFixed(1)}%`;

const results = async (/** @type {string} */ path, /** @type {BodyInit} */ body) =>
  (await jsonOf(await post(path, body))).results;

export function startDrawing() {
  const hasClassifiers = fetch("health").then(async (response) => (await response.json()).classifiers.length > 0);
  /** The server's whole answer for the latest strokes. @type {[Read?, Node[]?]} */
  let latest = [];
  customElements.define("ink-number", InkElement);
  const pad = find("pad", InkElement);
  pad.reader = async (strokes) => {
    latest = [];
    const [[reading], cards] = await Promise.all([
      results("v1/read", JSON.stringify(strokes)),
      (await hasClassifiers) ? classified(strokes) : [],
    ]);
    latest = [reading, cards];
    const { text, status, confidence, numbers } = reading;
    return { text, status, confidence, reason: numbers[0]?.reason ?? null };
  };
  pad.addEventListener("input", (event) => {
    const [reading, cards = []] = pad.strokes.length ? latest : [];
    if (pad.status === "error" && event instanceof CustomEvent) tell(event.detail.reason);
    showReading(reading);
    byId("classifiers").replaceChildren(...cards);
  });
  showReading(undefined);
}

/** A classifier takes a picture: black on transparent, whatever the page's colours are. */
function classified(/** @type {import("./shapes.js").Stroke[]} */ strokes) {
  const [width, height] = [0, 1].map((axis) => Math.max(...strokes.flat().map((point) => point[axis])) + MARGIN);
  const canvas = make("canvas", { width: width + MARGIN, height: height + MARGIN });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  Object.assign(pen, { lineWidth: PEN_WIDTH, lineCap: "round", lineJoin: "round" }).translate(MARGIN, MARGIN);
  pen.stroke(new Path2D(pathOf(strokes)));
  return results("v1/classify", canvas.toDataURL()).then(
    (all) => all.map(card),
    (error) => [make("p", { className: "card hint" }, messageOf(error))],
  );
}

function showReading(/** @type {Read | undefined} */ reading) {
  const numbers = reading?.numbers ?? [];
  const reason = numbers.find((number) => number.reason)?.reason;
  const others = numbers.flatMap((number) => number.runners_up).filter((other) => other.confidence >= 0.001);
  const sure = numbers.length ? `${percent(reading?.confidence ?? 0)} sure${reason ? `: ${reason}` : ""}` : "No digits";
  byId("answer").textContent = reading?.text ?? "";
  byId("confidence").className = reading?.status ?? "hint";
  byId("confidence").textContent = reading ? sure : "Nothing drawn yet";
  byId("runners-up").textContent = others.length
    ? `Or ${others.map((other) => `${other.text} (${percent(other.confidence)})`).join(", ")}`
    : "";
}

function card(/** @type {Classified} */ { name, classes, probabilities, seen }) {
  const all = classes.map((label, index) => ({ label, value: probabilities[index] }));
  const ranked = [...all].sort((a, b) => b.value - a.value);
  const rows = (all.length > MOST_CLASSES ? ranked.slice(0, MOST_CLASSES) : all).flatMap(({ label, value }) => [
    make("span", {}, label),
    withAttributes(make("progress", { value }), { "aria-label": label }),
    make("span", {}, percent(value)),
  ]);
  return make(
    "div",
    { className: "card classifier" },
    make("h2", {}, `${name} says ${ranked[0].label}`),
    make("img", { src: seen, alt: "What it saw" }),
    make("div", { className: "chances" }, ...rows),
  );
}
