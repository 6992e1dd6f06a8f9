// The view in which a drawing is read again after every stroke.

import { button, byId, find, make, messageOf, reporting, withAttributes } from "./dom.js";
import { Pad } from "./pad.js";
import { jsonOf, post } from "./server.js";

const MOST_CLASSES = 12;

/**
 * @typedef {{text: string, confidence: number}} Guess
 * @typedef {Guess & {status: string, numbers: {reason: string | null, runners_up: Guess[]}[]}} Read
 * @typedef {{name: string, classes: string[], probabilities: number[], seen: string}} Classified
 */

const percent = (/** @type {number} */ share) => `${(Math.floor(1000 * share) / 10).toFixed(1)}%`;

export function startDrawing() {
  const hasClassifiers = fetch("health").then(async (response) => (await response.json()).classifiers.length > 0);
  let latest = 0;
  const read = async () => {
    const [request, image] = [++latest, pad.toDataURL()];
    const results = async (/** @type {string} */ path) => (await jsonOf(await post(path, image))).results;
    button("undo-stroke").disabled = button("clear").disabled = pad.isEmpty;
    const [[reading], cards] = await Promise.all([
      pad.isEmpty ? [] : results("v1/read"),
      pad.isEmpty || !(await hasClassifiers)
        ? []
        : results("v1/classify").then(
            (all) => all.map(card),
            (error) => [make("p", { className: "card hint" }, messageOf(error))],
          ),
    ]);
    if (request !== latest) return; // a later stroke has overtaken it
    showReading(reading);
    byId("classifiers").replaceChildren(...cards);
  };
  const pad = new Pad(find("pad", HTMLCanvasElement), reporting(read));
  button("undo-stroke").onclick = () => pad.undo();
  button("clear").onclick = () => pad.clear();
  read();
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
