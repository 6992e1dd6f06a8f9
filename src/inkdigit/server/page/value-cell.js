// One value in a list or a grid: its crop, its text to correct, and what the judge says of it.

import { make, setText, withAttributes } from "./dom.js";
import { newId } from "./ids.js";

export function showCrop(/** @type {HTMLImageElement} */ image, /** @type {string | undefined} */ crop) {
  if (crop) withAttributes(image, { src: `data:image/jpeg;base64,${crop}` });
  image.hidden = !crop;
}

export class ValueCell {
  #crop = make("img", { alt: "" });
  input = make("input", { autocomplete: "off", spellcheck: false, enterKeyHint: "next", size: 1, maxLength: 200 });
  #note = make("span", { className: "hint", id: newId() });
  /** For a phone, whose keypad may have no Enter. */
  confirm = withAttributes(make("button", { tabIndex: -1 }, "✓"), { "aria-label": "Confirm" });

  constructor(/** @type {import("./job.js").Job} */ job, /** @type {string} */ key, /** @type {"li" | "td"} */ tag) {
    this.job = job;
    this.key = key;
    /** @type {HTMLElement} */
    this.element = make(tag, {}, make("span", { className: "crop" }, this.#crop), this.input, this.confirm, this.#note);
    withAttributes(this.input, { "aria-describedby": this.#note.id });
  }

  /** Until the judge has seen a correction, it is neither checked nor flagged. */
  show(/** @type {Judged} */ judged, /** @type {boolean} */ isCurrent, /** @type {boolean} */ wantsLetters) {
    const { input, job, key } = this;
    const correction = job.correctionOf(key);
    const isJudged = (judged.typed ?? undefined) === correction;
    const isFocused = input === document.activeElement;
    const asRead = isJudged ? judged.text : job.valueAt(key)?.text;
    const text = (isJudged && !isFocused ? judged.text : (correction ?? asRead)) ?? "";
    if (input.value.trim() !== text) {
      input.value = text;
      if (isFocused) input.select();
    }
    const place = judged.missingFrom ?? job.pageName(key);
    withAttributes(this.element, {
      class: `value ${isJudged ? judged.state : "pending"}${isCurrent ? " current" : ""}`,
    });
    withAttributes(input, {
      tabindex: isCurrent ? 0 : -1,
      inputmode: wantsLetters || (judged.takesWords && job.mode.kind === "form") ? "text" : "decimal",
      "aria-label": `${judged.name || "Number"} on ${place}`,
    });
    input.readOnly = Boolean(judged.missingFrom);
    setText(this.#note, [judged.name, isJudged ? judged.note : "…", place].filter(Boolean).join(" · "));
    showCrop(this.#crop, job.valueAt(key)?.crop);
  }

  get note() {
    return this.#note.textContent ?? "";
  }
}
