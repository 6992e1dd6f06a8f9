// A surface to write on with a mouse, a finger, a pen or the keyboard.

/** @import {Point, Stroke} from "./shapes.js" */

const KEY_STEP = 20;
const ROUNDINGS = 3;
/** @type {Record<string, Point | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** In the syntax of SVG and of Path2D. Each stroke starts with a line of no length, so that a tap leaves a point. */
export const pathOf = (/** @type {Stroke[]} */ strokes) =>
  strokes.map((stroke) => `M${stroke[0]}L${stroke.join(" ")}`).join("");

export class Pad {
  /** In the coordinates of the SVG, which stay when it is resized. @type {Stroke[]} */
  strokes = [];
  isDisabled = false;
  #svg;
  #onChange;
  /** The one that is drawing. @type {number | "keyboard" | null} */
  #pointer = null;
  #isPen = false;
  /** Where the keyboard's pen is. @type {Point | null} */
  #cursor = null;

  /** `surface` holds an SVG with two paths: the ink and the cursor. `onChange` is called when a stroke ends or goes. */
  constructor(/** @type {HTMLElement} */ surface, /** @type {() => void} */ onChange) {
    this.#svg = /** @type {SVGSVGElement} */ (surface.firstElementChild);
    this.#onChange = onChange;
    surface.onpointerdown = (event) => {
      if (event.button !== 0 || this.isDisabled) return;
      const isPen = event.pointerType === "pen";
      if (typeof this.#pointer === "number") {
        if (this.#isPen || !isPen) return; // a palm beside the pen, or a second finger
        this.strokes.pop(); // the palm landed first
      }
      surface.setPointerCapture(event.pointerId);
      [this.#pointer, this.#isPen, this.#cursor] = [event.pointerId, isPen, null];
      this.strokes.push([this.#place(event.clientX, event.clientY)]);
      this.#redraw();
    };
    surface.onpointermove = (event) => {
      if (event.pointerId !== this.#pointer) return;
      const moves = event.getCoalescedEvents?.() ?? [];
      this.strokes.at(-1)?.push(...(moves.length ? moves : [event]).map((x) => this.#place(x.clientX, x.clientY)));
      this.#redraw();
    };
    surface.onpointerup = surface.onpointercancel = (event) => event.pointerId === this.#pointer && this.#lift();
    surface.onblur = () => this.#pointer === "keyboard" && this.#liftKeyboard();
    surface.addEventListener("keydown", (event) => this.isDisabled || this.#onKey(event));
  }

  /** Without a call of `onChange`. */
  show(/** @type {Stroke[]} */ strokes) {
    this.strokes = strokes;
    this.#pointer = null;
    this.#redraw();
  }

  undo() {
    if (this.strokes.pop()) this.#lift();
  }

  #lift() {
    this.show(this.strokes);
    this.#onChange();
  }

  /** The arrows can draw a slope only as stairs, which would pass for curves. So the corners are rounded. */
  #liftKeyboard() {
    let line = this.strokes.pop() ?? [];
    for (let pass = 0; pass < ROUNDINGS; pass++) {
      const padded = [line[0], ...line, line[line.length - 1]];
      line = padded.slice(1).map(([x, y], at) => [(x + padded[at][0]) / 2, (y + padded[at][1]) / 2]);
    }
    this.strokes.push(line);
    this.#lift();
  }

  /** The point of the pad that is nearest to one of the window. @returns {Point} */
  #place(/** @type {number} */ clientX, /** @type {number} */ clientY) {
    const { left, top, right, bottom } = this.#svg.getBoundingClientRect();
    const within = new DOMPoint(Math.min(Math.max(clientX, left), right), Math.min(Math.max(clientY, top), bottom));
    const { x, y } = within.matrixTransform(this.#svg.getScreenCTM()?.inverse());
    return [Math.round(x * 10) / 10, Math.round(y * 10) / 10];
  }

  #redraw() {
    const [ink, cursor] = this.#svg.children;
    ink.setAttribute("d", pathOf(this.strokes));
    cursor.setAttribute("d", this.#cursor ? `M${this.#cursor}m-9,-9h18v18h-18z` : "");
  }

  #onKey(/** @type {KeyboardEvent} */ event) {
    const arrow = ARROWS[event.key];
    if (event.key === "z" && (event.ctrlKey || event.metaKey)) return this.undo();
    if (!arrow && event.key !== " ") return;
    event.preventDefault();
    const [[x, y], [across, down]] = [this.#cursor ?? [3 * KEY_STEP, 2 * KEY_STEP], arrow ?? [0, 0]];
    const next = new DOMPoint(x + KEY_STEP * across, y + KEY_STEP * down);
    const inWindow = next.matrixTransform(this.#svg.getScreenCTM() ?? undefined);
    this.#cursor = this.#place(inWindow.x, inWindow.y);
    if (this.#pointer === "keyboard") {
      if (!arrow) return this.#liftKeyboard();
      this.strokes.at(-1)?.push(this.#cursor);
    } else if (!arrow) {
      this.#pointer = "keyboard";
      this.strokes.push([this.#cursor]);
    }
    this.#redraw();
  }
}
