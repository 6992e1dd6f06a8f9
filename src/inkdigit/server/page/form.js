// Marking a form's fields on one sheet.

import { boxOver, byId, download, jpeg, make, pageName, pointIn, reporting } from "./common.js";
import { readAgain } from "./review.js";
import { saveForms, work } from "./store.js";

const SMALLEST_BOX = 8;
const INPUTS = ["name", "pattern", "lowest", "highest", "box", "allowed", "decimals"];

const candidates = () => work.sheets.filter((sheet) => sheet.preview);
const reference = () => candidates().find((sheet) => pageName(sheet) === work.draft.reference) ?? candidates()[0];
const boxOf = (field) => field.box.split(/[\s,]+/).filter(Boolean).map(Number);

function showBoxes(dragged) {
  const sheet = reference();
  const boxes = work.draft.fields.map((field) => boxOver(sheet, boxOf(field), "", field.name));
  byId("sheet").querySelectorAll(".box").forEach((box) => box.remove());
  byId("sheet").append(...boxes, ...(dragged ? [boxOver(sheet, dragged, "")] : []));
  byId("read-form").disabled = byId("download-form").disabled = !boxes.length;
}

function editor(field) {
  const card = byId("field").content.firstElementChild.cloneNode(true);
  const { elements } = card;
  for (const key of INPUTS) elements.namedItem(key).value = field[key] ?? "";
  elements.unique.checked = field.unique;
  card.oninput = ({ target }) => {
    field[target.name] = target.type === "checkbox" ? target.checked : target.value;
    saveForms();
    showBoxes();
  };
  elements.namedItem("remove").onclick = () => {
    work.draft.fields.splice(work.draft.fields.indexOf(field), 1);
    saveForms();
    showForm();
    byId("add-field").focus();
  };
  return card;
}

export function showForm() {
  const sheet = reference();
  byId("form-empty").hidden = Boolean(sheet);
  byId("form-editor").hidden = !sheet;
  if (!sheet) return;
  byId("reference").replaceChildren(...candidates().map((each) => make("option", { selected: each === sheet }, pageName(each))));
  byId("sheet").replaceChildren(make("img", { src: jpeg(sheet.preview), alt: "The sheet to mark" }));
  byId("fields").replaceChildren(...work.draft.fields.map(editor));
  showBoxes();
}

function addField(box) {
  work.draft.reference = pageName(reference());
  work.draft.fields.push({ name: `field${work.draft.fields.length + 1}`, box: box.map(Math.round).join(", ") });
  saveForms();
  showForm();
  const name = byId("fields").lastChild.elements.namedItem("name");
  name.focus({ preventScroll: true });
  name.select();
}

// With the keys and values of form.toml.
function markedForm() {
  const fields = work.draft.fields.map(({ name, pattern, lowest, highest, allowed = "", decimals, unique, ...field }) => ({
    name: name.trim(),
    box: boxOf(field),
    pattern: pattern || undefined,
    range: lowest || highest ? [Number(lowest || 0), Number(highest || 1e15)] : undefined,
    allowed: allowed.trim() ? allowed.trim().split(/^[^\s;]*,[^\s;]*,[^\s;]*$/.test(allowed.trim()) ? "," : /,?\s+|;\s*/) : undefined,
    decimals: decimals ? Number(decimals) : undefined,
    unique: unique || undefined,
  }));
  return { file: reference().file, page: reference().page, size: [reference().width, reference().height], fields };
}

// JSON's texts, numbers and lists are TOML's too.
function toml({ file, page, size, fields }) {
  const lines = (table) => Object.entries(table).filter(([, x]) => x !== undefined).map(([key, x]) => `${key} = ${JSON.stringify(x)}\n`).join("");
  const head = "# Keep this file beside its reference. Then: inkdigit read SHEETS --form form.toml --out results.xlsx\n";
  return head + lines({ reference: file, page, size }) + fields.map((field) => `\n[[fields]]\n${lines(field)}`).join("");
}

export function startForm() {
  const area = byId("sheet");
  let start = null;
  const place = (event) => pointIn(area, event, reference().width, reference().height);
  const spanTo = ([x, y]) => [Math.min(start[0], x), Math.min(start[1], y), Math.max(start[0], x), Math.max(start[1], y)];
  area.onpointerdown = (event) => {
    area.setPointerCapture(event.pointerId);
    start = event.isPrimary ? place(event) : null;
  };
  area.onpointermove = (event) => start && showBoxes(spanTo(place(event)));
  area.onpointerup = area.onpointercancel = (event) => {
    const box = start && event.type === "pointerup" && spanTo(place(event));
    start = null;
    if (box && Math.min(box[2] - box[0], box[3] - box[1]) >= SMALLEST_BOX) addField(box);
    else showBoxes();
  };
  byId("reference").onchange = ({ target }) => {
    work.draft.reference = pageName(candidates()[target.selectedIndex]);
    saveForms();
    showForm();
  };
  byId("add-field").onclick = () => addField([0.1, 0.1, 0.4, 0.15].map((share, side) => share * (side % 2 ? reference().height : reference().width)));
  byId("read-form").onclick = reporting(() => readAgain(markedForm()));
  byId("download-form").onclick = () => download("form.toml", new Blob([toml(markedForm())]));
}
