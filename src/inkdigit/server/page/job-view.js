// One job: its files on their way in, how they are read, the values to check, and the downloads.

import { Checking } from "./checking.js";
import { button, byId, count, download, find, onChosen, reporting, select, setOptions, setText } from "./dom.js";
import { showFiles, showNotes } from "./file-list.js";
import { Form } from "./form.js";
import { addFiles, chosen } from "./intake.js";
import { plainMode } from "./job.js";
import { JOB_SUFFIX, jobFile } from "./job-file.js";
import { Judge, results } from "./judge.js";
import { PagePane } from "./page-pane.js";
import { Reading } from "./reading.js";
import { chooseReference } from "./reference-dialog.js";
import { listWork, openWork } from "./work.js";
import { workBar } from "./work-bar.js";

const OWN_FORM = "own";

export class JobView {
  #timer = 0;

  constructor(/** @type {import("./job.js").Job} */ job) {
    job.dropLeftovers();
    this.job = job;
    this.showBar = workBar(job.work);
    this.checking = new Checking(job, () => this.pane.follow());
    /** @type {PagePane} */
    this.pane = new PagePane(job, this.checking);
    this.judge = new Judge(job, () => this.#showVerdict());
    this.reading = new Reading(job, () => this.#showProgress());
    job.work.listeners.add(this.#onChange);
    for (const id of ["add-files", "add-folder", "add-photo"]) onChosen(id, (files) => addFiles(job, chosen(files)));
    for (const kind of /** @type {const} */ (["xlsx", "csv"])) {
      button(`download-${kind}`).onclick = reporting(async () =>
        download(this.#fileName(`.${kind}`), await results(job, kind)),
      );
    }
    button("save-job").onclick = reporting(async () => download(this.#fileName(JOB_SUFFIX), await jobFile(job)));
    button("pause").onclick = () => job.work.set([["paused", job.work.get("paused") ? undefined : true]]);
    select("mode").onchange = reporting(() => this.#readAs(select("mode").value).finally(() => this.showModes()));
    button("apply-form").onclick = reporting(async () => (await Form.of(job)).applyTo(job));
    button("edit-form").onclick = reporting(async () => this.#edit(await Form.of(job)));
    button("make-form").onclick = reporting(async () => {
      const reference = await chooseReference(job, this.pane.page);
      if (reference) this.#edit(Form.on(reference, `Form for ${job.work.name}`));
    });
    byId("files").ontoggle = () => showFiles(job);
    this.#showVerdict();
    this.#showPages();
    this.showModes();
  }

  close() {
    clearTimeout(this.#timer);
    this.job.work.listeners.delete(this.#onChange);
    this.pane.stop();
    this.judge.stop();
    this.reading.stop();
  }

  #fileName(/** @type {string} */ suffix) {
    return (this.job.work.name || "results") + suffix;
  }

  #edit(/** @type {Form} */ form) {
    location.hash = `#form/${form.work.id}/${this.job.work.id}`;
  }

  async #readAs(/** @type {string} */ choice) {
    if (choice === "numbers" || choice === "tables") {
      return this.job.work.change(`reading as ${choice}`, [
        ["mode", plainMode(choice)],
        ["paused", undefined],
      ]);
    }
    const work = await openWork("form", choice);
    if (work) await new Form(work).applyTo(this.job);
  }

  /** @type {import("./work.js").Listener} */
  #onChange = (keys, cause) => {
    this.showBar();
    this.checking.showChanges(keys, cause);
    this.#showSummary();
    if (keys.includes("mode")) this.showModes();
    if (keys.every((key) => key.startsWith("correction/"))) return;
    this.#showProgress();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#showPages());
  };

  /** It is also called when the list of forms has changed. */
  async showModes() {
    const { job } = this;
    const forms = await listWork("form");
    const { kind, form } = job.mode;
    const original = form && (await openWork("form", form.id));
    if (!job.work.listeners.has(this.#onChange)) return; // another job has been opened meanwhile
    /** @type {[string, string][]} */
    const options = [];
    if (!job.isOpened || kind === "numbers") options.push(["numbers", "Loose numbers"]);
    if (!job.isOpened || kind === "tables") options.push(["tables", "Tables"]);
    if (kind === "form")
      options.push([OWN_FORM, form ? `Form: ${original?.name ?? form.name}` : "A form with no rules"]);
    for (const { id, name } of job.isOpened && kind !== "form" ? [] : forms) {
      if (id !== form?.id) options.push([id, `Form: ${name}`]);
    }
    setOptions(select("mode"), options, kind === "form" ? OWN_FORM : kind);
    button("edit-form").hidden = !form;
    button("make-form").hidden = Boolean(form) || job.isOpened;
    byId("form-changed").hidden = !original || original.get("edition") === form?.edition;
    byId("no-rules").hidden = kind !== "form" || Boolean(form);
  }

  #showVerdict() {
    const { verdict } = this.judge;
    this.checking.show(verdict);
    this.pane.show(verdict.notes);
    showNotes(this.job, verdict.notes, (page) => {
      this.pane.choose(page);
      select("page").focus();
    });
    this.#showSummary();
  }

  #showSummary() {
    const { verdict, problem, isFresh } = this.judge;
    setText(byId("summary"), verdict.summary || "Checking the values…");
    byId("summary").setAttribute("aria-busy", `${!isFresh}`);
    setText(byId("not-judged"), problem && `${problem} What you type is kept, but is not checked for now.`);
  }

  #showPages() {
    this.#showProgress();
    this.pane.show();
    showFiles(this.job);
    byId("outcome").hidden = !this.job.files.length;
    byId("guide").hidden = !byId("outcome").hidden;
  }

  #showProgress() {
    const { pages, work } = this.job;
    const done = pages.filter((page) => !this.job.isDue(page)).length;
    const isPaused = Boolean(work.get("paused"));
    const state = isPaused ? "Stopped" : this.reading.isWaiting ? "Waiting for the server" : "Reading";
    byId("reading").hidden = done === pages.length;
    Object.assign(find("progress", HTMLProgressElement), { max: pages.length || 1, value: done });
    setText(byId("progress-text"), `${state}: ${done} of ${count(pages.length, "page")} read.`);
    setText(button("pause"), isPaused ? "Go on" : "Stop");
  }
}
