// What a job and a form both have at the top: a name, undo and redo.

import { button, input } from "./dom.js";
import { newId } from "./ids.js";

/** Fills the elements whose ids start with the work's type. Returns what draws them again after a change. */
export function workBar(/** @type {import("./work.js").Work} */ work) {
  const [name, undo, redo] = [input(`${work.type}-name`), button(`${work.type}-undo`), button(`${work.type}-redo`)];
  let run = "";
  const show = () => {
    if (name.value.trim() !== work.name) name.value = work.name;
    Object.assign(undo, { disabled: !work.nextUndo, title: work.nextUndo ? `Undo ${work.nextUndo}` : "" });
    Object.assign(redo, { disabled: !work.nextRedo, title: work.nextRedo ? `Redo ${work.nextRedo}` : "" });
  };
  name.onfocus = () => {
    run = newId();
  };
  name.oninput = () => work.change("the name", [["name", name.value.trim()]], run);
  undo.onclick = () => work.undo();
  redo.onclick = () => work.redo();
  show();
  return show;
}

/** Ctrl-Z undoes the work's last step wherever the focus is, since every key in it is stored at once. */
export function onHistoryKey(/** @type {KeyboardEvent} */ event, /** @type {import("./work.js").Work} */ work) {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || event.altKey || (key !== "z" && key !== "y")) return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) work.redo();
  else work.undo();
}
