// Elements, messages and downloads.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`The page has no ${id}.`);
  return element;
}

export const byId = (/** @type {string} */ id) => find(id, HTMLElement);
export const button = (/** @type {string} */ id) => find(id, HTMLButtonElement);
export const input = (/** @type {string} */ id) => find(id, HTMLInputElement);
export const select = (/** @type {string} */ id) => find(id, HTMLSelectElement);

/**
 * Children that are strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string | number>} attributes
 */
export function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== `${value}`) element.setAttribute(name, `${value}`);
  }
  return element;
}

/** `label` tells a screen reader which of several such buttons it is. */
export function action(/** @type {string} */ text, /** @type {string} */ label, /** @type {() => unknown} */ work) {
  return withAttributes(make("button", { type: "button", onclick: reporting(work) }, text), { "aria-label": label });
}

/** Text that has not changed is left alone, or a screen reader would say it again. */
export function setText(/** @type {Element} */ element, /** @type {string} */ text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Children that stay are not moved, so they keep the focus. */
export function setChildren(/** @type {Element} */ parent, /** @type {Element[]} */ children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else if (child.contains(document.activeElement)) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * @param {HTMLSelectElement} list
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 */
export function setOptions(list, options, chosen) {
  if (JSON.stringify(options) !== JSON.stringify([...list.options].map((x) => [x.value, x.textContent]))) {
    list.replaceChildren(...options.map(([value, text]) => make("option", { value }, text)));
  }
  list.value = chosen;
}

/** Scrolls only the `frame`, and only if the element is not wholly in it. */
export function revealIn(/** @type {Element} */ frame, /** @type {Element} */ element) {
  const [outer, inner] = [frame.getBoundingClientRect(), element.getBoundingClientRect()];
  const shift = (/** @type {"left" | "top"} */ start, /** @type {"right" | "bottom"} */ end) =>
    inner[start] < outer[start] || inner[end] > outer[end]
      ? (inner[start] + inner[end] - outer[start] - outer[end]) / 2
      : 0;
  frame.scrollBy(shift("left", "right"), shift("top", "bottom"));
}

export const count = (/** @type {number} */ number, /** @type {string} */ noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const messageOf = (/** @type {unknown} */ error) => (error instanceof Error ? error.message : `${error}`);

export function tell(message = "") {
  byId("notice-text").textContent = message;
  byId("notice").hidden = !message;
}

/**
 * What goes wrong in `work` is shown to the person.
 * @template {unknown[]} Given
 * @param {(...given: Given) => unknown} work
 * @returns {(...given: Given) => Promise<void>}
 */
export function reporting(work) {
  return async (...given) => {
    tell();
    try {
      await work(...given);
    } catch (error) {
      tell(messageOf(error));
    }
  };
}

export function download(/** @type {string} */ name, /** @type {Blob} */ blob) {
  const link = make("a", { href: URL.createObjectURL(blob), download: name.replace(/[\\/:*?"<>|]/g, "_") });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Lets the button `id` open the file input `id-input`. */
export function onChosen(/** @type {string} */ id, /** @type {(files: File[]) => unknown} */ work) {
  const chooser = input(`${id}-input`);
  button(id).onclick = () => chooser.click();
  chooser.onchange = reporting(() => {
    const files = [...(chooser.files ?? [])];
    chooser.value = "";
    return files.length && work(files);
  });
}

export const blobOf = (/** @type {string} */ base64, type = "") =>
  new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))], { type });

/** @type {Record<string, Point | undefined>} */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
