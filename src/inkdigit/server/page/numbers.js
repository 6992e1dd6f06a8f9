// Loose numbers that the reader missed, made up or ran together.

import { newId } from "./ids.js";
import { partsOf } from "./job.js";
import { ask } from "./server.js";

/** @typedef {import("./job.js").Job} Job */

/** These keys sort by time, which is the order of numbers that have no place. */
const newKey = (/** @type {string} */ page, index = 0) => `${page}/numbers/0/added-${Date.now()}-${index}-${newId()}`;

/** @returns {Value} */
const unread = (/** @type {Box} */ box) => ({ text: "", status: "unsure", confidence: 0, reason: "type it in", box });

/** @returns {Promise<Value[]>} */
async function valuesIn(/** @type {Job} */ job, /** @type {string} */ page, /** @type {Box[]} */ boxes) {
  const { fileId, number } = partsOf(page);
  const [content, picture] = [job.contentOf(fileId), job.pictureOf(page)];
  if (!content || !picture) return boxes.map(unread);
  return ask("boxes", [[job.pageName(page), content]], { page: number, turn: picture.turn, boxes });
}

export async function addNumber(
  /** @type {Job} */ job,
  /** @type {string} */ page,
  /** @type {Box | undefined} */ box,
) {
  const key = newKey(page);

  const [value] = box ? await valuesIn(job, page, [box]) : [unread([0, 0, 0, 0])];
  job.work.change("adding a number", [[`added/${key}`, value]]);
  return key;
}

export function removeNumber(/** @type {Job} */ job, /** @type {string} */ key) {
  job.work.change("removing the number", [[`removed/${key}`, true]]);
}

/**
 * At the caret, or else at a space. The box is cut in the same proportion as the text.
 * @param {Job} job
 * @param {string} key
 * @param {string} text
 * @param {number | null} caret
 */
export async function splitNumber(job, key, text, caret) {
  const cut = caret && caret < text.length ? caret : Math.max(text.indexOf(" "), 0);
  const pieces = [text.slice(0, cut).trim(), text.slice(cut).trim()];
  const { page } = partsOf(key);
  const box = job.valueAt(key)?.box;
  if (!box || pieces.includes("")) throw new Error("First put the cursor, or a space, between the two numbers.");
  const share = pieces[0].length / pieces.join("").length;
  const values = await valuesIn(job, page, halves(box, share, job.pictureOf(page)?.turn ?? 0));
  const keys = pieces.map((_, index) => newKey(page, index));
  /** @type {Patch} */
  const patch = new Map().set(`removed/${key}`, true);
  for (const [index, own] of keys.entries())
    patch.set(`added/${own}`, values[index]).set(`correction/${own}`, pieces[index]);
  job.work.change("the split", patch);
  return keys;
}

/** In the order of writing, which on a turned page may run up, down or to the left. */
function halves(/** @type {Box} */ box, /** @type {number} */ share, /** @type {number} */ turn) {
  const [start, end] = [
    [0, 2],
    [3, 1],
    [2, 0],
    [1, 3],
  ][turn];
  const cut = Math.round(box[start] + share * (box[end] - box[start]));
  return [end, start].map((moved) => /** @type {Box} */ (box.map((side, index) => (index === moved ? cut : side))));
}
