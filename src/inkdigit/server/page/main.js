import { byId, reporting } from "./common.js";
import { startDrawing } from "./draw.js";
import { showForm, startForm } from "./form.js";
import { showReview, startReview } from "./review.js";
import { restore } from "./store.js";

function showView() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = link !== current;
  }
  if (current.hash === "#form") showForm();
}

addEventListener("hashchange", showView);
showView();
startDrawing();
await reporting(restore)();
startReview();
startForm();
showReview();
showView();
