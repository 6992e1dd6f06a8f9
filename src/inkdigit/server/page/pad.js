// A drawing pad on a canvas, for a mouse, a finger, a pen or the keyboard. It needs no other module.

const PEN_WIDTH = 11;
const KEY_STEP = 20;
/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Pad {
  #canvas;
  #onChange;
  /** @type {[number, number][][]} */
  #strokes = [];
  /** The one that is drawing. @type {number | "keyboard" | null} */
  #pointer = null;
  /** Where the keyboard's pen is. @type {[number, number] | null} */
  #cursor = null;

  /** `onChange` is called when a stroke ends or is taken back. */
  constructor(/** @type {HTMLCanvasElement} */ canvas, /** @type {() => void} */ onChange) {
    this.#canvas = canvas;
    this.#onChange = onChange;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0 || typeof this.#pointer === "number") return; // a palm beside the pen
      canvas.setPointerCapture(event.pointerId);
      this.#pointer = event.pointerId;
      this.#cursor = null;
      this.#strokes.push([this.#place(event)]);
      this.#redraw();
    };
    canvas.onpointermove = (event) => {
      if (event.pointerId !== this.#pointer) return;
      this.#strokes.at(-1)?.push(...[...(event.getCoalescedEvents?.() ?? []), event].map((x) => this.#place(x)));
      this.#redraw();
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => event.pointerId === this.#pointer && this.#lift();
    canvas.onkeydown = (event) => this.#onKey(event);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
  }

  get isEmpty() {
    return !this.#strokes.length;
  }

  /** Black on transparent, whatever the page's colours are. */
  toDataURL() {
    const { width, height } = this.#canvas;
    return this.#paint(Object.assign(document.createElement("canvas"), { width, height }), "black").canvas.toDataURL();
  }

  undo() {
    this.#strokes.pop();
    this.#lift();
  }

  clear() {
    this.#strokes = [];
    this.#lift();
  }

  #lift() {
    this.#pointer = null;
    this.#redraw();
    this.#onChange();
  }

  /** @returns {[number, number]} */
  #within(/** @type {number} */ x, /** @type {number} */ y) {
    return [Math.min(Math.max(x, 0), this.#canvas.width), Math.min(Math.max(y, 0), this.#canvas.height)];
  }

  #place(/** @type {PointerEvent} */ { clientX, clientY }) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    return this.#within(
      ((clientX - left) / width) * this.#canvas.width,
      ((clientY - top) / height) * this.#canvas.height,
    );
  }

  #paint(/** @type {HTMLCanvasElement} */ canvas, /** @type {string} */ colour) {
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    Object.assign(pen, { lineWidth: PEN_WIDTH, lineCap: "round", lineJoin: "round", strokeStyle: colour });
    pen.clearRect(0, 0, canvas.width, canvas.height);
    for (const stroke of this.#strokes) {
      pen.beginPath();
      pen.moveTo(stroke[0][0] - 0.1, stroke[0][1]); // so that a tap leaves a point
      for (const point of stroke) pen.lineTo(...point);
      pen.stroke();
    }
    return pen;
  }

  #redraw() {
    const pen = this.#paint(this.#canvas, getComputedStyle(this.#canvas).color);
    if (!this.#cursor) return;
    Object.assign(pen, { lineWidth: 2, strokeStyle: "gray" }).strokeRect(
      this.#cursor[0] - 9,
      this.#cursor[1] - 9,
      18,
      18,
    );
  }

  #onKey(/** @type {KeyboardEvent} */ event) {
    const arrow = ARROWS[event.key];
    if (event.key === "z" && (event.ctrlKey || event.metaKey)) return this.undo();
    if (!arrow && event.key !== " ") return;
    event.preventDefault();
    const [x, y] = this.#cursor ?? [this.#canvas.width / 2, this.#canvas.height / 4];
    this.#cursor = arrow ? this.#within(x + KEY_STEP * arrow[0], y + KEY_STEP * arrow[1]) : [x, y];
    if (this.#pointer === "keyboard") {
      if (!arrow) return this.#lift();
      this.#strokes.at(-1)?.push(this.#cursor);
    } else if (!arrow) {
      this.#pointer = "keyboard";
      this.#strokes.push([this.#cursor]);
    }
    this.#redraw();
  }
}
