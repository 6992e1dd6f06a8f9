// What the three views share.

export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${(Math.floor(1000 * share) / 10).toFixed(1)}%`;
export const jpeg = (base64) => `data:image/jpeg;base64,${base64}`;
export const pageName = (sheet) => sheet.file + (sheet.page > 1 ? ` page ${sheet.page}` : "");
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// Children that are strings become text, never markup.
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function showProblem(message = "") {
  byId("problem").textContent = message;
}

export const reporting = (work) => async (...given) => {
  showProblem();
  try {
    await work(...given);
  } catch (error) {
    showProblem(error.message);
  }
};

export async function post(path, body, headers = {}) {
  const response = await fetch(path, { method: "POST", body, headers }).catch(() => {
    throw new Error("The server does not answer. Is inkdigit serve still running?");
  });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

export function download(name, blob) {
  const link = make("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// A box in the sheet's pixels, laid over its picture at any size.
export function boxOver(sheet, [left, top, right, bottom], className, label) {
  const box = make("div", { className: `box ${className}` }, ...(label ? [make("span", {}, label)] : []));
  const across = (x) => `${(100 * x) / sheet.width}%`;
  const down = (y) => `${(100 * y) / sheet.height}%`;
  Object.assign(box.style, { left: across(left), top: down(top), width: across(right - left), height: down(bottom - top) });
  return box;
}

// Where a pointer is, in units of which the element is `width` wide and `height` high.
export function pointIn(element, event, width, height) {
  const area = element.getBoundingClientRect();
  const within = (share) => Math.min(Math.max(share, 0), 1);
  return [within((event.clientX - area.left) / area.width) * width, within((event.clientY - area.top) / area.height) * height];
}
