// Which view the address stands for, and where dropped and pasted files go.

import { byId, messageOf, reporting, tell } from "./dom.js";
import { startDrawing } from "./draw.js";
import { Form } from "./form.js";
import { FormView } from "./form-view.js";
import { addFiles, chosen, dropped } from "./intake.js";
import { Job } from "./job.js";
import { JobView } from "./job-view.js";
import { goTo, isJobOrTable, openJob, showLibrary, startLibrary } from "./library.js";
import { isDeleted, libraryListeners, openWork } from "./work.js";
import { onHistoryKey } from "./work-bar.js";

/** Each view's tab. 0.3.0 had `check` and a bare `form`, which bookmarks may still name. */
const TABS = new Map(
  Object.entries({ draw: "draw", jobs: "jobs", job: "jobs", check: "jobs", forms: "forms", form: "forms" }),
);

let view = "";
/** It goes on reading behind other views, until another job is opened. @type {JobView | undefined} */
let jobView;
/** @type {FormView | undefined} */
let formView;

const route = () => show().catch((error) => tell(`This cannot be opened: ${messageOf(error)}`));

async function show() {
  const { hash } = location;
  const [name, id = "", jobId = name === "job" ? id : ""] = hash.slice(1).split("/");
  const tab = TABS.get(name) ?? "draw";
  const [jobWork, formWork] = await Promise.all([
    jobId ? openWork("job", jobId) : undefined,
    name === "form" && id ? openWork("form", id) : undefined,
  ]).catch((error) => {
    tell(`This browser does not open its store: ${messageOf(error)}`);
    return [];
  });
  if (hash !== location.hash) return;
  view = formWork ? "form" : jobWork && name === "job" ? "job" : tab;
  if (id && view === tab) tell("That is not in this browser. It may have been deleted.");
  for (const section of document.querySelectorAll("main > section")) {
    section.toggleAttribute("hidden", section.id !== `${view}-view`);
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.getAttribute("href") === `#${tab}` ? "page" : "false");
  }
  if (jobView && (jobWork ? jobWork !== jobView.job.work : isDeleted(jobView.job.work))) {
    jobView.close();
    jobView = undefined;
  }
  if (jobWork) jobView ??= new JobView(new Job(jobWork));
  formView?.close();
  formView = formWork && new FormView(new Form(formWork), jobWork && jobView?.job);
  if (view === "jobs" || view === "forms") await showLibrary(view === "jobs" ? "job" : "form");
}

function onLibraryChange() {
  const isGone = [jobView?.job, formView?.form].some((each) => each && isDeleted(each.work));
  if (isGone || view === "jobs" || view === "forms") route();
  jobView?.showModes();
}

const receive = reporting(async (/** @type {Promise<import("./intake.js").Arrival[]>} */ arriving) => {
  const arrivals = await arriving;
  const files = arrivals.map(({ file }) => file);
  if (!files.length) return;
  if (view === "form") throw new Error("To use a file in this form, choose it with one of the form's buttons.");
  if (view === "forms") return goTo(await Form.open(files));
  if (files.length === 1 && isJobOrTable(files[0])) return goTo(await openJob(files[0]));
  const job = view === "job" && jobView ? jobView.job : Job.create();
  goTo(job);
  await addFiles(job, arrivals);
});

document.onpaste = ({ clipboardData, target }) => {
  // A spreadsheet copies a cell as text and as a picture of it.
  const isTyping =
    target instanceof Element && target.matches("input, textarea") && clipboardData?.types.includes("text/plain");
  if (clipboardData?.files.length && !isTyping) receive(Promise.resolve(chosen([...clipboardData.files])));
};

document.ondragover =
  document.ondragleave =
  document.ondrop =
    (event) => {
      if (
        !event.dataTransfer?.types.includes("Files") ||
        document.querySelector("dialog[open]")?.contains(/** @type {Node} */ (event.target))
      )
        return;
      event.preventDefault();
      byId("drop").classList.toggle("over", event.type === "dragover");
      if (event.type === "drop") receive(dropped(event.dataTransfer));
    };

document.onkeydown = (event) => {
  const work = view === "job" ? jobView?.job.work : formView?.form.work;
  if (work) onHistoryKey(event, work);
};

// A cookie now holds the token, and others may be looking at the screen.
if (location.search.includes("token=")) history.replaceState(null, "", location.pathname + location.hash);

byId("dismiss").onclick = () => tell();
libraryListeners.add(onLibraryChange);
addEventListener("hashchange", route);
startDrawing();
startLibrary();
await route();
