// Loads the page, or tells an older browser why it cannot. Every browser must be able to parse this file.

(function start() {
  var needed = ["structuredClone", "BroadcastChannel", "TextDecoderStream", "HTMLDialogElement", "PointerEvent"];
  var script = document.createElement("script");
  var index;
  for (index = 0; index < needed.length; index++) {
    if (!(needed[index] in window)) return;
  }
  document.documentElement.className = "supported";
  script.type = "module";
  script.src = "main.js";
  document.head.appendChild(script);
})();
