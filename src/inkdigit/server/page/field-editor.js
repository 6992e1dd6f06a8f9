// The inputs for one field of a form: every key that a form.toml can give it, except its list.

import { input } from "./dom.js";

const NO_LIMIT = 1e15;

/** A text that is no number stays a text, and Python says so. */
const numberOf = (/** @type {string} */ text) => {
  const number = Number(text.replace(",", "."));
  return Number.isFinite(number) ? number : text;
};

const textOf = (/** @type {string} */ id) => input(`field-${id}`).value.trim();

/** A count, or names with commas between them. */
function gridOf(/** @type {string} */ text) {
  if (/^\d+$/.test(text)) return Number(text);
  return text
    ? text
        .split(",")
        .map((name) => name.trim())
        .filter(Boolean)
    : undefined;
}

/**
 * Each key's inputs, their texts for a field, and the key's value from those texts.
 * @type {{key: keyof Field, ids: string[], texts: (field: Field) => unknown[], value: (texts: string[]) => unknown}[]}
 */
const KEYS = [
  { key: "name", ids: ["name"], texts: ({ name }) => [name], value: ([name]) => name },
  { key: "pattern", ids: ["pattern"], texts: ({ pattern }) => [pattern], value: ([pattern]) => pattern || undefined },
  {
    key: "box",
    ids: ["left", "top", "right", "bottom"],
    texts: ({ box }) => box,
    value: (sides) => sides.map((side) => Number(side) || 0),
  },
  {
    key: "range",
    ids: ["lowest", "highest"],
    texts: ({ range = [] }) => [range[0], range[1] === NO_LIMIT ? "" : range[1]],
    value: ([low, high]) => (low || high ? [numberOf(low), high ? numberOf(high) : NO_LIMIT] : undefined),
  },
  { key: "decimals", ids: ["decimals"], texts: (x) => [x.decimals], value: ([x]) => (x ? numberOf(x) : undefined) },
  { key: "rows", ids: ["rows"], texts: ({ rows }) => [[rows].flat().join(", ")], value: ([x]) => gridOf(x) },
  {
    key: "columns",
    ids: ["columns"],
    texts: ({ columns }) => [[columns].flat().join(", ")],
    value: ([x]) => gridOf(x),
  },
];
const FLAGS = /** @type {const} */ (["unique", "required", "crop_only"]);

/** `onEdit` gets one key and its new value. */
export function onFieldEdit(/** @type {(change: Partial<Field>) => void} */ onEdit) {
  for (const { key, ids, value } of KEYS) {
    for (const id of ids) input(`field-${id}`).oninput = () => onEdit({ [key]: value(ids.map(textOf)) });
  }
  for (const flag of FLAGS)
    input(`field-${flag}`).oninput = () => onEdit({ [flag]: input(`field-${flag}`).checked || undefined });
}

/** `typedIn` is left as it is, since a half-typed text may stand for another. */
export function showField(/** @type {Field} */ field, /** @type {Element | null} */ typedIn) {
  for (const { ids, texts } of KEYS) {
    for (const [index, id] of ids.entries()) {
      if (input(`field-${id}`) !== typedIn) input(`field-${id}`).value = `${texts(field)[index] ?? ""}`;
    }
  }
  for (const flag of FLAGS) input(`field-${flag}`).checked = Boolean(field[flag]);
}
