// The drawing pad, read again after every stroke.

import { byId, make, percent, pointIn, post, reporting } from "./common.js";

const PEN_WIDTH = 11;
const KEY_STEP = 20;
const MOST_CLASSES = 12;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const pad = byId("pad");
const strokes = [];
let pointer = null; // the one that is drawing, or "keyboard"
let cursor = null; // where the keyboard's pen is
let latestRequest = 0;
const hasClassifiers = fetch("health").then(async (response) => (await response.json()).classifiers.length > 0);

function paint(canvas, colour) {
  const pen = Object.assign(canvas.getContext("2d"), { lineWidth: PEN_WIDTH, lineCap: "round", lineJoin: "round", strokeStyle: colour });
  pen.clearRect(0, 0, canvas.width, canvas.height);
  for (const [first, ...rest] of strokes) {
    pen.beginPath();
    pen.moveTo(first[0] - 0.1, first[1]); // so that a tap leaves a point
    for (const point of [first, ...rest]) pen.lineTo(...point);
    pen.stroke();
  }
  return pen;
}

function redraw() {
  const pen = paint(pad, getComputedStyle(pad).color);
  if (cursor) Object.assign(pen, { lineWidth: 2, strokeStyle: "gray" }).strokeRect(cursor[0] - 9, cursor[1] - 9, 18, 18);
  byId("undo").disabled = byId("clear").disabled = !strokes.length;
}

const read = reporting(async () => {
  redraw();
  const request = ++latestRequest;
  const canvas = make("canvas", { width: pad.width, height: pad.height });
  paint(canvas, "black");
  const image = canvas.toDataURL();
  const results = async (path) => (await (await post(path, image)).json()).results;
  const [[reading], classified] = await Promise.all([
    strokes.length ? results("v1/read") : [null],
    strokes.length && (await hasClassifiers) ? results("v1/classify").catch((error) => error) : [],
  ]);
  if (request !== latestRequest) return; // a later stroke has overtaken it
  showReading(reading);
  const cards = classified instanceof Error ? [make("p", { className: "card hint" }, classified.message)] : classified.map(card);
  byId("classifiers").replaceChildren(...cards);
});

function showReading(reading) {
  const numbers = reading?.numbers ?? [];
  const reason = numbers.find((number) => number.reason)?.reason;
  const others = numbers.flatMap((number) => number.runners_up).filter((other) => other.confidence >= 0.001);
  byId("answer").textContent = reading?.text ?? "";
  byId("confidence").className = reading?.status ?? "hint";
  byId("confidence").textContent = numbers.length
    ? `${percent(reading.confidence)} sure${reason ? `: ${reason}` : ""}`
    : reading ? "No digits" : "Nothing drawn yet";
  byId("runners-up").textContent = others.length ? `Or ${others.map((x) => `${x.text} (${percent(x.confidence)})`).join(", ")}` : "";
}

function card({ name, classes, probabilities, seen }) {
  const ranked = classes.map((label, index) => [label, probabilities[index]]).sort((a, b) => b[1] - a[1]);
  const shown = classes.length > MOST_CLASSES ? ranked.slice(0, MOST_CLASSES) : classes.map((x, index) => [x, probabilities[index]]);
  const rows = shown.flatMap(([label, value]) => [make("span", {}, label), make("progress", { value, ariaLabel: label }), make("span", {}, percent(value))]);
  return make(
    "div", { className: "card classifier" },
    make("h2", {}, `${name} says ${ranked[0][0]}`),
    make("img", { src: seen, alt: "What it saw" }),
    make("div", { className: "chances" }, ...rows),
  );
}

function undo() {
  pointer = null;
  strokes.pop();
  read();
}

function onKey(event) {
  const arrow = ARROWS[event.key];
  if (event.key === "z" && (event.ctrlKey || event.metaKey)) return undo();
  if (!arrow && event.key !== " ") return;
  event.preventDefault();
  cursor ??= [pad.width / 2, pad.height / 4];
  if (arrow) {
    cursor = [pad.width, pad.height].map((side, axis) => Math.min(Math.max(cursor[axis] + KEY_STEP * arrow[axis], 0), side));
    if (pointer === "keyboard") strokes.at(-1).push(cursor);
  } else if (pointer === "keyboard") {
    pointer = null;
    read();
  } else {
    pointer = "keyboard";
    strokes.push([cursor]);
  }
  redraw();
}

export function startDrawing() {
  const place = (event) => pointIn(pad, event, pad.width, pad.height);
  pad.onpointerdown = (event) => {
    if (event.button !== 0 || typeof pointer === "number") return; // a palm beside the pen
    pad.setPointerCapture((pointer = event.pointerId));
    cursor = null;
    strokes.push([place(event)]);
    redraw();
  };
  pad.onpointermove = (event) => {
    if (event.pointerId !== pointer) return;
    strokes.at(-1).push(...[...(event.getCoalescedEvents?.() ?? []), event].map(place));
    redraw();
  };
  pad.onpointerup = pad.onpointercancel = (event) => {
    if (event.pointerId !== pointer) return;
    pointer = null;
    read();
  };
  pad.onkeydown = onKey;
  byId("undo").onclick = undo;
  byId("clear").onclick = () => {
    strokes.length = 0;
    undo();
  };
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
  read();
}
