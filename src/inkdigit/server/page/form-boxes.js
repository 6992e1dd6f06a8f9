// A form's boxes on its reference: drawn, chosen, moved and resized, by pointer or by keyboard.

import { ARROWS, byId } from "./dom.js";
import { cornersOf, outline, PictureView, shape, spanOf } from "./picture.js";

const REACH = 8; // pixels of the screen
const SMALLEST_BOX = 8;
/** The sides that each handle moves. Two corners have none, since the next box is begun there. */
const HANDLES = [[0, 1], [2, 3], [0], [1], [2], [3]];
const CURSORS = ["nwse-resize", "nwse-resize", "ew-resize", "ns-resize", "ew-resize", "ns-resize"];

/**
 * @typedef {object} Actions
 * @property {(box: Box) => void} add
 * @property {(index: number) => void} choose
 * @property {(box: Box, run: string) => void} place The chosen one.
 * @property {() => void} remove
 */

/** @returns {Point} */
const handleAt = (/** @type {Box} */ box, /** @type {number[]} */ sides) => {
  const along = (/** @type {number} */ axis) =>
    box[sides.find((side) => side % 2 === axis) ?? -1] ?? (box[axis] + box[axis + 2]) / 2;
  return [along(0), along(1)];
};

export class FormBoxes {
  /** @type {Field[]} */
  #fields = [];
  /** @type {Cell[]} */
  #cells = [];
  #chosen = -1;
  /** @type {Point} */
  #size = [1, 1];

  constructor(/** @type {Actions} */ actions) {
    this.actions = actions;
    /** @type {PictureView} */
    this.view = new PictureView(byId("form-picture"), (point) => this.#press(point));
    const { svg } = this.view;
    svg.setAttribute("tabindex", "0");
    svg.onkeydown = (event) => this.#onKey(event);
    svg.onclick = (event) => this.#choose(this.view.pointAt(event)); // a tap
    svg.onpointermove = (event) => {
      const point = this.view.pointAt(event);
      svg.style.cursor = CURSORS[this.#handleUnder(point)] ?? (this.#fieldUnder(point) < 0 ? "crosshair" : "move");
    };
  }

  /**
   * @param {Blob} image
   * @param {Point} size
   * @param {Field[]} fields
   * @param {Cell[]} cells Those of its grids too.
   * @param {number} chosen
   */
  show(image, size, fields, cells, chosen) {
    [this.#size, this.#fields, this.#cells, this.#chosen] = [size, fields, cells, chosen];
    this.view.show(
      image,
      { width: size[0], height: size[1], turn: 0 },
      "The form. Arrows move a box, and Shift resizes it.",
    );
    this.#draw();
  }

  #draw(dragged = this.#fields[this.#chosen]?.box) {
    const shapes = this.#fields.flatMap(({ name, box: stored }, index) => {
      const box = index === this.#chosen ? dragged : stored;
      const height = Math.max(Math.min(this.#size[0] / 60, (box[3] - box[1]) / 3), 1);
      const label = shape("text", { x: box[0] + height / 4, y: box[1] + height, "font-size": height });
      label.textContent = name;
      return [outline(cornersOf(box), index === this.#chosen ? "field current" : "field"), label];
    });
    const handles = (dragged ? HANDLES : []).map((sides) => shape("path", { d: `M${handleAt(dragged, sides)}h0.01` }));
    this.view.layer.replaceChildren(
      ...this.#cells.map(({ box }) => outline(cornersOf(box), "cell")),
      ...shapes,
      ...handles,
    );
  }

  #handleUnder(/** @type {Point} */ [x, y]) {
    const box = this.#fields[this.#chosen]?.box;
    if (!box) return -1;
    const reach = Math.min(REACH * this.view.pixel, (box[2] - box[0]) / 3, (box[3] - box[1]) / 3);
    return HANDLES.map((sides) => handleAt(box, sides)).findIndex(
      ([atX, atY]) => Math.hypot(x - atX, y - atY) <= reach,
    );
  }

  /** A box's edge does not count, so that its neighbour can be drawn from there. */
  #fieldUnder(/** @type {Point} */ [x, y]) {
    return this.#fields.findIndex(({ box: [left, top, right, bottom] }) => {
      const edge = Math.min((REACH / 2) * this.view.pixel, (right - left) / 4, (bottom - top) / 4);
      return Math.min(x - left, right - x, y - top, bottom - y) > edge;
    });
  }

  #choose(/** @type {Point} */ point) {
    const index = this.#handleUnder(point) < 0 ? this.#fieldUnder(point) : this.#chosen;
    if (index < 0) return false;
    this.#chosen = index;
    this.actions.choose(index);
    return true;
  }

  /** @returns {import("./picture.js").Drag} */
  #press(/** @type {Point} */ start) {
    const sides = HANDLES[this.#handleUnder(start)];
    if (!this.#choose(start)) return this.view.drawing(start, this.actions.add);
    const { box } = this.#fields[this.#chosen];
    const draggedTo = (/** @type {Point} */ [x, y]) => this.#shifted(box, [x - start[0], y - start[1]], sides);
    return {
      move: (point) => this.#draw(draggedTo(point)),
      end: (point) => (point ? this.actions.place(draggedTo(point), "") : this.#draw()),
    };
  }

  /** Only the `sides`, or else the whole box. It stays on the picture. */
  #shifted(/** @type {Box} */ box, /** @type {Point} */ shift, /** @type {number[] | undefined} */ sides) {
    const [left, top, right, bottom] = box.map((place, side) => {
      const axis = side % 2;
      if (!sides) return place + Math.min(Math.max(shift[axis], -box[axis]), this.#size[axis] - box[axis + 2]);
      const [low, high] = side < 2 ? [0, box[side + 2] - SMALLEST_BOX] : [box[axis] + SMALLEST_BOX, this.#size[axis]];
      return sides.includes(side) ? Math.min(Math.max(place + shift[axis], low), high) : place;
    });
    return spanOf([left, top], [right, bottom]);
  }

  #onKey(/** @type {KeyboardEvent} */ event) {
    const [arrow, box] = [ARROWS[event.key], this.#fields[this.#chosen]?.box];
    const step = Math.max(Math.round(2 * this.view.pixel), 1);
    if (!box || (!arrow && event.key !== "Delete" && event.key !== "Backspace")) return;
    event.preventDefault();
    if (!arrow) return this.actions.remove();
    const shifted = this.#shifted(box, [step * arrow[0], step * arrow[1]], event.shiftKey ? [2, 3] : undefined);
    this.actions.place(shifted, `arrows ${this.#chosen}`);
  }
}
