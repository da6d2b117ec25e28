// A phone shows no scroll bar, so whatever is wider than its place fades at the cut, and says that it scrolls.
(() => {
  const KINDS = {
    ".formula": "formula",
    table: "table",
    ".cell-output-display:has(img), .scrolls": "figure",
    ".cell-output pre, .cell-output-display": "output",
  };
  const hints = new Map();

  // Firefox does not let a <math> scroll, so each gets a box that does.
  for (const math of document.querySelectorAll("main math[display=block]")) {
    const box = Object.assign(document.createElement("span"), { className: "formula" });
    math.replaceWith(box);
    box.append(math);
  }

  function mark(box) {
    const hidden = box.scrollWidth - box.clientWidth;
    const cut = hidden > 1 && getComputedStyle(box).overflowX === "auto";
    box.classList.toggle("cut-off", cut);
    box.classList.toggle("at-end", box.scrollLeft >= hidden - 1);
    if (cut) box.after(hints.get(box));
    else hints.get(box).remove();
  }

  const sizes = new ResizeObserver((changes) => changes.forEach((change) => mark(change.target)));
  for (const [selector, kind] of Object.entries(KINDS)) {
    for (const box of document.querySelector("main").querySelectorAll(selector)) {
      if (hints.has(box)) continue;
      const words = { className: "scroll-hint", ariaHidden: "true", textContent: `Scroll sideways for the whole ${kind} →` };
      hints.set(box, Object.assign(document.createElement("span"), words));
      box.addEventListener("scroll", () => mark(box));
      sizes.observe(box);
    }
  }
  addEventListener("load", () => [...hints.keys()].forEach(mark)); // by now the pictures and the fonts have their sizes
})();
