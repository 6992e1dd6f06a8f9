// A picture that can be enlarged, with outlines on it in its own pixels, whichever way up it is shown.

import { action, make, revealIn, withAttributes } from "./dom.js";

const ZOOMS = [1, 1.5, 2.25, 3.5, 5];
const SMALLEST_DRAG = 6; // pixels of the screen

/** @typedef {{move: (point: Point) => void, end: (point: Point | null) => void}} Drag No point: it was called off. */

/** Object URLs are cached, because making one waits for the browser. @type {WeakMap<Blob, string>} */
const addresses = new WeakMap();

export const shape = (/** @type {string} */ tag, /** @type {Record<string, string | number>} */ attributes = {}) =>
  withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);

/** @returns {Point[]} */
export const cornersOf = (/** @type {Box} */ [left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

export const outline = (/** @type {Point[]} */ corners, /** @type {string} */ style) =>
  shape("polygon", { points: corners.join(" "), class: style });

/** @returns {Box} */
export const spanOf = (/** @type {Point} */ [x, y], /** @type {Point} */ [toX, toY]) => [
  Math.round(Math.min(x, toX)),
  Math.round(Math.min(y, toY)),
  Math.round(Math.max(x, toX)),
  Math.round(Math.max(y, toY)),
];

export class PictureView {
  layer = shape("g");
  #image = shape("image", { preserveAspectRatio: "none" });
  #turned = /** @type {SVGGElement} */ (shape("g"));
  svg = shape("svg", { role: "img" });
  #frame = make("div", { className: "frame" }, this.svg);
  #touch = action("Drag boxes", "Drag boxes with a finger", () => this.#setTouch(!this.#isTouchOn));

  /** @type {Point} */
  #size = [1, 1];
  #zoom = 0;
  #isTouchOn = false;

  /** `onPress` may begin a drag. */
  constructor(/** @type {HTMLElement} */ holder, /** @type {(point: Point) => Drag | undefined} */ onPress) {
    this.#turned.append(this.#image, this.layer);
    this.svg.append(this.#turned);
    this.#touch.className = "for-touch";
    this.#setTouch(false);
    const zooms = [action("−", "Smaller", () => this.#zoomBy(-1)), action("+", "Larger", () => this.#zoomBy(1))];
    holder.replaceChildren(this.#frame, make("p", { className: "bar" }, ...zooms, this.#touch));
    this.svg.onpointerdown = (press) => {
      const mayDrag = press.isPrimary && press.button === 0 && (press.pointerType !== "touch" || this.#isTouchOn);
      const drag = mayDrag && onPress(this.pointAt(press));
      if (!drag) return;
      const follow = (/** @type {PointerEvent} */ event) => {
        if (event.pointerId !== press.pointerId) return;
        if (event.type === "pointermove") return drag.move(this.pointAt(event));
        done.abort();
        const distance = Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY);
        drag.end(event.type === "pointerup" && distance > 2 ? this.pointAt(event) : null);
      };
      const done = new AbortController();
      for (const type of /** @type {const} */ (["pointermove", "pointerup", "pointercancel"])) {
        addEventListener(type, follow, { signal: done.signal });
      }
    };
  }

  /** Of the screen, in the picture's pixels. */
  get pixel() {
    const { a, b } = this.#turned.getScreenCTM() ?? { a: 1, b: 0 };
    return 1 / Math.hypot(a, b);
  }

  show(/** @type {Blob | undefined} */ image, /** @type {Picture | undefined} */ picture, /** @type {string} */ name) {
    /** @type {HTMLElement} */ (this.#frame.parentElement).hidden = !image || !picture;
    if (!image || !picture) return;
    const { width, height, turn } = picture;
    const [across, down] = turn % 2 ? [height, width] : [width, height];
    const href = addresses.get(image) ?? URL.createObjectURL(image);
    addresses.set(image, href);
    this.#size = [width, height];
    withAttributes(this.#image, { href, width, height });
    withAttributes(this.svg, { viewBox: `0 0 ${across} ${down}`, "aria-label": name });
    const transform = `translate(${across / 2} ${down / 2}) rotate(${90 * turn}) translate(${-width / 2} ${-height / 2})`;
    withAttributes(this.#turned, { transform });
  }

  /** @returns {Point} */
  pointAt(/** @type {MouseEvent} */ { clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.#turned.getScreenCTM()?.inverse());
    return [Math.min(Math.max(x, 0), this.#size[0]), Math.min(Math.max(y, 0), this.#size[1])];
  }

  /**
   * A drag that draws a new box.
   * @returns {Drag}
   */
  drawing(/** @type {Point} */ start, /** @type {(box: Box) => unknown} */ onBox) {
    const drawn = this.#turned.appendChild(outline([], "current drawn"));
    return {
      move: (point) => withAttributes(drawn, { points: cornersOf(spanOf(start, point)).join(" ") }),
      end: (point) => {
        drawn.remove();
        const box = spanOf(start, point ?? start);
        if (Math.min(box[2] - box[0], box[3] - box[1]) >= SMALLEST_DRAG * this.pixel) onBox(box);
      },
    };
  }

  reveal() {
    const current = this.layer.querySelector(".current");
    if (current) revealIn(this.#frame, current);
  }

  #zoomBy(/** @type {number} */ step) {
    this.#zoom = Math.min(Math.max(this.#zoom + step, 0), ZOOMS.length - 1);
    this.#frame.style.setProperty("--zoom", `${ZOOMS[this.#zoom]}`);
    this.reveal();
  }

  /** A finger scrolls, unless it is asked to drag. */
  #setTouch(/** @type {boolean} */ isOn) {
    this.#isTouchOn = isOn;
    this.svg.style.touchAction = isOn ? "pinch-zoom" : "";
    withAttributes(this.#touch, { "aria-pressed": `${isOn}` });
  }
}
