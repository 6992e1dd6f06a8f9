// The element: an input that can be written in by hand. It does not know who reads the strokes.

import { Pad } from "./pad.js";

/** @import {Read, Reading, Stroke} from "./shapes.js" */

const PARTS = `<link rel="stylesheet" href="${new URL("element.css", import.meta.url)}">
<div class="bar">
  <input part="input" autocomplete="off" inputmode="decimal" aria-describedby="status">
  <button part="button" type="button"><slot name="undo">Undo</slot></button>
  <button part="button" type="button"><slot name="clear">Clear</slot></button>
</div>
<div part="pad" class="pad" tabindex="0" role="application" aria-labelledby="help">
  <svg viewBox="0 0 640 256" preserveAspectRatio="xMinYMin" aria-hidden="true"><path/><path class="cursor"/></svg>
</div>
<span id="help" hidden><slot name="help">Writing pad. The arrows move the pen, and Space lowers and lifts it.</slot></span>
<p part="status" id="status" role="status">
  <span class="spoken"></span>
  <span data-when="unsure" hidden><slot name="unsure">Not sure. Please check the number.</slot></span>
  <span data-when="empty" hidden><slot name="empty">No number yet.</slot></span>
  <span data-when="error" hidden><slot name="error">The writing cannot be read. Please type the number.</slot></span>
  <span data-when="waiting" hidden><slot name="waiting">Reading…</slot></span>
</p>`;
const PASSED_ON = ["pattern", "required", "placeholder", "inputmode"];
const PATIENCE_MS = 300; // before it says that it is reading

/** @returns {Reading} */
const typed = (/** @type {string} */ text) => ({ text, status: text ? "ok" : "empty", confidence: 1, reason: null });

/** A subclass gives the `reader`. */
export class InkElement extends HTMLElement {
  static formAssociated = true;
  static observedAttributes = [...PASSED_ON, "value", "aria-label"];

  /** @type {Read} */
  reader = () => Promise.reject(new Error("This element has no reader."));
  #root = this.attachShadow({ mode: "open", delegatesFocus: true });
  /** Safari before 16.4 has none. The pad works there, but not in a form. @type {ElementInternals | undefined} */
  #internals = this.attachInternals?.();
  #input;
  #pad;
  #reading = typed("");
  #isDirty = false; // from then on the attribute `value` is only what a reset goes back to
  /** The strokes that wait to be read. @type {Stroke[] | null} */
  #wanted = null;
  #isBusy = false;

  constructor() {
    super();
    this.#root.innerHTML = PARTS;
    const input = /** @type {HTMLInputElement} */ (this.#root.querySelector("input"));
    const [undo, clear] = this.#root.querySelectorAll("button");
    this.#input = input;
    this.#pad = new Pad(/** @type {HTMLElement} */ (this.#root.querySelector(".pad")), () => this.#read());
    undo.onclick = () => this.undo();
    clear.onclick = () => this.clear();
    input.oninput = (event) => {
      event.stopPropagation(); // ours has the reading
      this.#take(typed(input.value), "input");
    };
    input.onchange = () => this.#tell("change");
    input.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && this.#submit());
    this.#root.addEventListener("focusin", () => this.#label());
  }

  connectedCallback() {
    // A script may have set these before the element was defined.
    for (const key of ["name", "value", "pattern", "required", "disabled"].filter((x) => Object.hasOwn(this, x))) {
      const value = Reflect.get(this, key);
      Reflect.deleteProperty(this, key);
      Reflect.set(this, key, value);
    }
    this.#label();
    this.#show();
  }

  attributeChangedCallback(/** @type {string} */ name, /** @type {unknown} */ _, /** @type {string | null} */ value) {
    if (name === "aria-label") this.#label();
    else if (name === "value") this.#reading = this.#isDirty ? this.#reading : typed(value ?? "");
    else if (value === null) this.#input.removeAttribute(name);
    else this.#input.setAttribute(name, value);
    this.#show();
  }

  formDisabledCallback(/** @type {boolean} */ isDisabled) {
    this.#pad.isDisabled = this.#input.disabled = isDisabled;
    this.#show();
  }

  formResetCallback() {
    this.value = this.getAttribute("value") ?? "";
    this.#isDirty = false;
  }

  formStateRestoreCallback(/** @type {string} */ state) {
    this.value = state;
  }

  get value() {
    return this.#reading.text;
  }
  set value(text) {
    this.#pad.show([]);
    this.#take(typed(String(text ?? "")));
  }
  get strokes() {
    return structuredClone(this.#pad.strokes);
  }
  set strokes(strokes) {
    this.#pad.show(structuredClone(strokes).filter((stroke) => stroke.length));
    this.#read();
  }
  get name() {
    return this.getAttribute("name") ?? "";
  }
  set name(name) {
    this.setAttribute("name", name);
  }
  get pattern() {
    return this.getAttribute("pattern") ?? "";
  }
  set pattern(pattern) {
    this.setAttribute("pattern", pattern);
  }
  get required() {
    return this.hasAttribute("required");
  }
  set required(isOn) {
    this.toggleAttribute("required", Boolean(isOn));
  }
  get disabled() {
    return this.hasAttribute("disabled");
  }
  set disabled(isOn) {
    this.toggleAttribute("disabled", Boolean(isOn));
  }
  get status() {
    return this.#reading.status;
  }
  get confidence() {
    return this.#reading.confidence;
  }
  get form() {
    return this.#internals?.form;
  }
  get labels() {
    return this.#internals?.labels;
  }
  get validity() {
    return this.#internals?.validity;
  }
  get validationMessage() {
    return this.#internals?.validationMessage;
  }
  get willValidate() {
    return this.#internals?.willValidate;
  }

  checkValidity() {
    return this.#internals?.checkValidity();
  }

  reportValidity() {
    return this.#internals?.reportValidity();
  }

  setCustomValidity(/** @type {string} */ message) {
    this.#input.setCustomValidity(message);
    this.#show();
  }

  undo() {
    this.#pad.undo();
  }

  clear() {
    this.strokes = [];
  }

  /** One reading runs at a time. Its answer is dropped if a stroke or a key has come since. */
  async #read() {
    if (!this.#pad.strokes.length) return this.#take(typed(""), "input", "change");
    this.#wanted = this.strokes;
    this.#show();
    if (this.#isBusy) return;
    this.#isBusy = true;
    const patience = setTimeout(() => this.#wanted && this.#say("waiting"), PATIENCE_MS);
    while (this.#wanted) {
      /** @type {Stroke[]} */
      const strokes = this.#wanted;
      /** @type {Reading} */
      const reading = await this.reader(strokes, this.pattern).catch((error) => {
        return { text: "", status: "error", confidence: 0, reason: error.message };
      });
      if (strokes === this.#wanted) this.#take(reading, "input", "change");
    }
    clearTimeout(patience);
    this.#isBusy = false;
  }

  #take(/** @type {Reading} */ reading, /** @type {string[]} */ ...events) {
    [this.#reading, this.#wanted, this.#isDirty] = [reading, null, true];
    const isWritten = this.#pad.strokes.length > 0 && events.includes("change");
    this.#say(isWritten ? reading.status : "", isWritten ? reading.text : "");
    this.#show();
    for (const type of events) this.#tell(type);
  }

  #tell(/** @type {string} */ type) {
    this.dispatchEvent(new CustomEvent(type, { detail: { ...this.#reading }, bubbles: true, composed: true }));
  }

  #say(/** @type {string} */ when, spoken = "") {
    for (const span of this.#root.querySelectorAll("p span")) {
      if (span.hasAttribute("data-when")) span.toggleAttribute("hidden", span.getAttribute("data-when") !== when);
      else span.textContent = spoken;
    }
  }

  #show() {
    const [input, { text, status }, isInked] = [this.#input, this.#reading, this.#pad.strokes.length > 0];
    const [undo, clear] = this.#root.querySelectorAll("button");
    if (input.value !== text) input.value = text;
    input.dataset.status = status;
    // A disabled button would lose the keyboard's focus, so these only look it when there is nothing to take back.
    undo.disabled = clear.disabled = input.disabled;
    undo.setAttribute("aria-disabled", String(!isInked));
    clear.setAttribute("aria-disabled", String(!isInked && !text));
    this.#root.querySelector(".pad")?.setAttribute("tabindex", input.disabled ? "-1" : "0");
    this.#internals?.setFormValue(text);
    // The form must not leave with the number as it was before the last stroke.
    const waiting =
      this.#wanted && (this.querySelector("[slot=waiting]") ?? this.#root.querySelector("[name=waiting]"));
    if (waiting) this.#internals?.setValidity({ badInput: true }, waiting.textContent || "…", input);
    else this.#internals?.setValidity(input.willValidate ? input.validity : {}, input.validationMessage, input);
  }

  /** A label outside cannot point into the shadow tree. */
  #label() {
    const labels = Array.from(this.labels ?? [], (label) => label.textContent?.trim());
    this.#input.setAttribute("aria-label", this.getAttribute("aria-label") || labels.join(" ") || "Number");
  }

  #submit() {
    const button = [...(this.form?.elements ?? [])].find((x) => Reflect.get(x, "type") === "submit");
    if (button instanceof HTMLElement) button.click();
    else this.form?.requestSubmit();
  }
}
