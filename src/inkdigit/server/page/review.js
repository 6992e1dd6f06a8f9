// Reading files, and the list in which their values are checked.

import { boxOver, byId, count, download, jpeg, make, pageName, percent, post, reporting } from "./common.js";
import { addFile, forget, saveForms, saveSheet, work } from "./store.js";

const BATCH_FILES = 20;
const BATCH_BYTES = 40e6;

let shownPage = 0;
let reading = Promise.resolve(); // files are read one lot after another
let lots = 0;
const rows = new Map(); // each value's item in the list

const textOf = (value) => value.reviewed ?? value.text;
const isReviewed = (value) => value.reviewed != null;
const allValues = () => work.sheets.flatMap((sheet) => sheet.values.map((value) => ({ sheet, value })));
const mayDiscard = () => !allValues().some(({ value }) => isReviewed(value)) || confirm("This discards your corrections. Go on?");

function* batches(files) {
  for (let rest = [...files]; rest.length; ) {
    let bytes = 0;
    const end = rest.findIndex((file, index) => (bytes += file.size) > BATCH_BYTES || index >= BATCH_FILES);
    yield rest.splice(0, end < 0 ? rest.length : Math.max(end, 1));
  }
}

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function request(files, form) {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  if (form) {
    body.append("reference", work.files.find((file) => file.name === form.file));
    body.append("form", JSON.stringify(form));
  }
  return post("v1/review", body);
}

function addSheet(sheet) {
  work.sheets.push(sheet);
  saveSheet(sheet);
  showSummary();
}

function queue(files, form) {
  lots++;
  showSummary();
  reading = reading.then(async () => {
    for (const batch of batches(files)) {
      try {
        for await (const sheet of jsonLines(await request(batch, form))) addSheet(sheet);
      } catch (error) {
        for (const file of batch) addSheet({ file: file.name, page: 1, values: [], message: `Not read to the end. ${error.message}` });
      }
    }
    lots--;
    showReview();
    if (document.activeElement.tagName !== "INPUT") byId("values").querySelector("input")?.focus();
  });
}

function addFiles(given) {
  const files = [...given].map((file) => {
    let name = file.name;
    for (let copy = 2; work.files.some((other) => other.name === name); copy++) name = file.name.replace(/(\.[^.]*)?$/, ` (${copy})$1`);
    addFile(new File([file], name));
    return work.files.at(-1);
  });
  if (!files.length) return;
  location.hash = "#check";
  queue(files, work.form);
}

// As copies of a form, or with none number by number.
export async function readAgain(form) {
  await reading;
  if (form) await request([], form); // a mistake in the form is named before anything is discarded
  if (!mayDiscard()) return;
  work.form = form;
  await Promise.all([forget("sheets"), saveForms()]);
  location.hash = "#check";
  showReview();
  queue(work.files, form);
}

function duplicates() {
  const unique = new Set(work.form?.fields.filter((field) => field.unique).map((field) => field.name));
  const values = allValues().map(({ value }) => value).filter((value) => unique.has(value.name) && textOf(value));
  const groups = Map.groupBy(values, (value) => `${value.name}=${textOf(value)}`);
  return new Set([...groups.values()].filter((group) => group.length > 1).flat());
}

function outOfRange(value) {
  const range = work.form?.fields.find((field) => field.name === value.name)?.range;
  const number = Number(value.reviewed.replace(",", "."));
  return range && value.reviewed && !(number >= range[0] && number <= range[1]) ? `outside ${range.join(" to ")}` : null;
}

function showSummary() {
  const repeated = duplicates();
  const values = allValues();
  let left = 0;
  for (const { sheet, value } of values) {
    const reason = repeated.has(value) ? "duplicate" : isReviewed(value) ? outOfRange(value) : value.reason;
    left += Boolean(reason);
    if (!rows.has(value)) continue;
    const state = reason ?? (isReviewed(value) ? "checked" : value.status === "empty" ? "blank" : `${percent(value.confidence)} sure`);
    rows.get(value).className = reason ? "unsure" : isReviewed(value) ? "reviewed" : "";
    rows.get(value).lastChild.textContent = [work.form && value.name, state, pageName(sheet)].filter(Boolean).join(" · ");
  }
  const totals = `${count(work.sheets.length, "page")}${work.form ? " read as your form" : ""}, ${count(values.length, "value")}, ${left} to check`;
  byId("summary").textContent = lots ? `Reading… ${totals}` : work.sheets.length ? totals : "";
  byId("leave-form").hidden = !work.form;
  byId("downloads").hidden = lots > 0 || !work.files.length;
}

function showPage(index, current) {
  shownPage = Math.min(Math.max(index, 0), work.sheets.length - 1);
  const sheet = work.sheets[shownPage];
  const boxes = sheet.values.map((value) => {
    const box = boxOver(sheet, value.box, value === current ? "current" : value.status);
    box.onclick = () => rows.get(value)?.querySelector("input").focus();
    return box;
  });
  byId("page-name").textContent = `${pageName(sheet)} (${shownPage + 1} of ${work.sheets.length})`;
  byId("picture").replaceChildren(...(sheet.preview ? [make("img", { src: jpeg(sheet.preview), alt: pageName(sheet) }), ...boxes] : []));
}

function item({ sheet, value }) {
  const input = make("input", { value: textOf(value), autocomplete: "off", spellcheck: false, enterKeyHint: "next" });
  input.ariaLabel = `${work.form ? value.name : "Number"} on ${pageName(sheet)}`;
  const row = make("li", {}, make("img", { src: jpeg(value.crop), alt: "" }), input, make("span", { className: "hint" }));
  const keep = () => {
    value.reviewed = input.value.trim();
    saveSheet(sheet);
    showSummary();
  };
  input.oninput = keep;
  input.onfocus = () => {
    input.select();
    showPage(work.sheets.indexOf(sheet), value);
  };
  input.onkeydown = (event) => {
    if (!["Enter", "ArrowDown", "ArrowUp"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    if (event.key === "Enter") keep();
    const next = (event.key === "ArrowUp" ? row.previousSibling : row.nextSibling)?.querySelector("input");
    (next ?? (event.key === "Enter" ? byId("download-xlsx") : input)).focus();
  };
  rows.set(value, row);
  return row;
}

export function showReview() {
  const repeated = duplicates();
  const doubt = ({ value }) => (repeated.has(value) ? 0 : isReviewed(value) ? 3 : value.confidence + !value.reason);
  const failed = work.sheets.filter((sheet) => !sheet.values.length);
  rows.clear();
  byId("values").replaceChildren(...allValues().sort((a, b) => doubt(a) - doubt(b)).map(item));
  byId("failures").replaceChildren(...failed.map((sheet) => make("li", {}, `${pageName(sheet)}: ${sheet.message ?? "No digits."}`)));
  byId("review").hidden = !rows.size;
  showSummary();
  if (work.sheets.length) showPage(shownPage);
}

async function downloadTable(kind) {
  const sheets = work.sheets.map(({ file, page, values, message, checksum }) => ({ file, page, values, message, checksum }));
  const body = JSON.stringify({ sheets, fields: work.form?.fields ?? [] });
  download(`results.${kind}`, await (await post(`v1/table.${kind}`, body, { "Content-Type": "application/json" })).blob());
}

export function startReview() {
  for (const [button, input] of [["choose", byId("files")], ["photograph", byId("camera")]]) {
    byId(button).onclick = () => input.click();
    input.onchange = () => {
      addFiles(input.files);
      input.value = "";
    };
  }
  document.onpaste = (event) => addFiles(event.clipboardData.files);
  document.ondragover = document.ondragleave = document.ondrop = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") addFiles(event.dataTransfer.files);
  };
  byId("previous").onclick = () => showPage(shownPage - 1);
  byId("next").onclick = () => showPage(shownPage + 1);
  for (const kind of ["xlsx", "csv"]) byId(`download-${kind}`).onclick = reporting(() => downloadTable(kind));
  byId("leave-form").onclick = reporting(() => readAgain(null));
  byId("forget").onclick = async () => {
    if (!mayDiscard()) return;
    Object.assign(work, { form: null, draft: { reference: null, fields: [] } });
    await Promise.all([forget("sheets"), forget("files"), saveForms()]);
    showReview();
  };
  // A reload in the middle of reading leaves files unread, or read in part.
  addEventListener("beforeunload", (event) => lots && event.preventDefault());
  const unread = work.files.filter((file) => !work.sheets.some((sheet) => sheet.file === file.name));
  if (unread.length) queue(unread, work.form);
  const last = work.sheets.at(-1);
  if (last && !last.message && last.page < last.pages) {
    addSheet({ file: last.file, page: last.page + 1, values: [], message: "Reading was stopped here. Add the file again." });
  }
}
