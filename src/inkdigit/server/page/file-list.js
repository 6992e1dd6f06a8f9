// A job's files, and its pages that gave no values.

import { action, byId, count, make, setText } from "./dom.js";

/** @typedef {import("./job.js").Job} Job */

/** A list is drawn again only when what it says has changed, so that its buttons keep the focus. @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * @template Row
 * @param {HTMLElement} list
 * @param {Row[]} rows
 * @param {(row: Row) => (Node | string)[]} partsOf
 */
function drawRows(list, rows, partsOf) {
  if (drawn.get(list) === JSON.stringify(rows)) return;
  drawn.set(list, JSON.stringify(rows));
  list.replaceChildren(...rows.map((row) => make("li", { className: "bar" }, ...partsOf(row))));
}

export function showFiles(/** @type {Job} */ job) {
  const { files, work } = job;
  byId("files").hidden = !files.length;
  setText(byId("file-count"), count(files.length, "file"));
  const rows = files.map(([id, { name }]) => {
    const pages = job.pagesOf(id).map(({ key }) => key);
    const size = job.contentOf(id) ? count(pages.length, "page") : "the scan is not here";
    return { job: work.id, id, name, size, removed: pages.filter((key) => job.isRemoved(key)) };
  });
  drawRows(byId("file-list"), byId("files").hasAttribute("open") ? rows : [], ({ id, name, size, removed }) => {
    const putBack = () =>
      work.change(
        "putting pages back",
        removed.map((key) => [`removed/${key}`, undefined]),
      );
    return [
      make("span", { className: "grow" }, `${name} `, make("span", { className: "hint" }, size)),
      removed.length
        ? action(`Put back ${count(removed.length, "page")}`, `Put back the pages of ${name}`, putBack)
        : "",
      action("Remove", `Remove ${name}`, () => job.removeFile(id)),
    ];
  });
}

/** Pages that failed come before those that are only blank. */
export function showNotes(
  /** @type {Job} */ job,
  /** @type {Record<string, string>} */ notes,
  /** @type {(page: string) => void} */ onShow,
) {
  const rows = Object.entries(notes).map(([page, note]) => ({
    job: job.work.id,
    page,
    text: `${job.pageName(page)}: ${note}`,
    hasFailed: Boolean(job.sheetsOf(page)?.[0]?.message),
  }));
  rows.sort((a, b) => Number(b.hasFailed) - Number(a.hasFailed));
  drawRows(byId("notes"), rows, ({ page, text, hasFailed }) => [
    make("span", { className: hasFailed ? "grow failed" : "grow hint" }, text),
    action("Show", `Show ${job.pageName(page)}`, () => onShow(page)),
  ]);
}
