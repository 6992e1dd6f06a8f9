// Asks for the picture that a form is marked on: a page of the job, or one from a file.

import { blobOf, byId, find, input, select, setOptions } from "./dom.js";
import { partsOf } from "./job.js";
import { ask } from "./server.js";

/**
 * As a picture of its own, and upright: by `turn`, or else as the reader sees it.
 * @param {import("./form.js").Attachment} file
 * @param {{page?: number, turn?: number}} place
 * @returns {Promise<import("./form.js").Attachment>}
 */
export async function referenceFrom(file, place) {
  const { name, content } = await ask("reference", [file], place);
  return [name, blobOf(content)];
}

/** Resolves to nothing if the person cancels. */
export async function chooseReference(/** @type {import("./job.js").Job | undefined} */ job, suggested = "") {
  const [dialog, source, chooser] = [
    find("reference", HTMLDialogElement),
    select("reference-source"),
    input("reference-file"),
  ];
  const pages = (job?.pages ?? []).map(({ key }) => key).filter((key) => job?.pictureOf(key));
  /** @type {[string, string][]} */
  const options = pages.map((key) => [key, job?.pageName(key) ?? ""]);
  setOptions(source, [...options, ["", "Another file"]], pages.includes(suggested) ? suggested : (pages[0] ?? ""));
  const showSource = () => {
    byId("reference-from-file").hidden = Boolean(source.value);
    chooser.required = !source.value;
  };
  source.onchange = showSource;
  showSource();
  byId("reference-from-job").hidden = !pages.length;
  chooser.value = dialog.returnValue = "";
  input("reference-page").value = "1";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (dialog.returnValue !== "use") return undefined;
  const { fileId, number } = partsOf(source.value);
  const [content, file] = [job?.contentOf(fileId), chooser.files?.[0]];
  if (job && content) {
    // A page with no numbers, as a blank copy is, has not shown its way up yet.
    const turn = job.work.get(`turn/${source.value}`) ?? (job.pictureOf(source.value)?.turn || undefined);
    return referenceFrom([job.pageName(source.value), content], { page: number, turn });
  }
  return file && referenceFrom([file.name, file], { page: input("reference-page").valueAsNumber || 1 });
}
