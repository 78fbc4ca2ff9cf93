const help = document.getElementById("keys");
let going = false;

function step(by) {
  const items = [...document.querySelectorAll("main .item")];
  const at = items.indexOf(document.activeElement.closest(".item"));
  items[Math.max(0, Math.min(items.length - 1, at + by))]?.focus();
}

const keys = {
  j: () => step(1),
  k: () => step(-1),
  "/": () => document.querySelector("main :is(input, textarea)")?.focus(),
  "?": () => help.showModal(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, dialog")) return;
  const link = going && [...document.querySelectorAll("a[data-key]")].find((it) => it.dataset.key === event.key);
  going = event.key === "g";
  if (link) return link.click();
  if (!Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
});

document.getElementById("show-keys").addEventListener("click", keys["?"]);
