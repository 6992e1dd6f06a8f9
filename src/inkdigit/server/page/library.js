// The lists of jobs and of forms, and the ways to begin or open one.

import { askToPersist, isPersistent } from "./database.js";
import { action, button, byId, make, onChosen, reporting } from "./dom.js";
import { Form } from "./form.js";
import { Job } from "./job.js";
import { JOB_SUFFIX, openJobFile } from "./job-file.js";
import { chooseReference } from "./reference-dialog.js";
import { openResults } from "./results-table.js";
import { deleteWork, listWork } from "./work.js";

const WHAT_GOES = {
  job: "Its pictures and corrections go with it. Its form stays.",
  form: "Jobs that were read with it keep their own copy.",
};

export function goTo(/** @type {Job | Form} */ { work }) {
  location.hash = `#${work.type}/${work.id}`;
}

export const isJobOrTable = (/** @type {File} */ { name }) => name.endsWith(JOB_SUFFIX) || /\.(xlsx|csv)$/i.test(name);

export const openJob = (/** @type {File} */ file) =>
  /\.(xlsx|csv)$/i.test(file.name) ? openResults(file) : openJobFile(file);

export function startLibrary() {
  button("new-job").onclick = () => goTo(Job.create());
  onChosen("open-job", async ([file]) => goTo(await openJob(file)));
  onChosen("open-form", async (files) => goTo(await Form.open(files)));
  button("new-form").onclick = reporting(async () => {
    const reference = await chooseReference(undefined);
    if (reference) goTo(Form.on(reference, "New form"));
  });
  button("persist").onclick = async () => {
    byId("refused").hidden = await askToPersist();
    showStorage();
  };
}

export async function showLibrary(/** @type {Listing["type"]} */ type) {
  const rows = (await listWork(type)).map(({ id, name, changed }) => {
    const title = name || "No name";
    const remove = () => confirm(`Delete “${title}” for good? ${WHAT_GOES[type]}`) && deleteWork(id);
    const date = new Date(changed).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    return make(
      "li",
      { className: "bar card" },
      make("a", { href: `#${type}/${id}`, className: "grow" }, title),
      make("span", { className: "hint" }, date),
      action("Delete", `Delete ${title}`, remove),
    );
  });
  byId(`${type}-list`).replaceChildren(...rows);
  await showStorage();
}

async function showStorage() {
  const isKept = await isPersistent();
  byId("persistent").hidden = !isKept;
  byId("not-persistent").hidden = isKept;
}
