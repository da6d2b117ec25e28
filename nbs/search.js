// The site's search. Pagefind scores each word in each section (tools/search_index.py), and a section ranks by the words it has.
(() => {
  const root = new URL(".", document.currentScript.src);
  const COMMON = new Set("a an and are be by can do does for from how i if in is it my of on or the to what when which why with".split(" "));
  const MOST = { names: 6, manual: 10, source: 5 };

  async function load() {
    const pagefind = await import(new URL("pagefind/pagefind.js", root));
    // Under the default weight of length, a short summary outranks the section that it sums up.
    await pagefind.options({ excerptLength: 20, ranking: { pageLength: 0.3 } });
    const names = await (await fetch(new URL("pagefind/names.json", root))).json();
    return { pagefind, names: new Map(Object.entries(names)) };
  }
  let index; // loaded when it is first needed

  // Pagefind alone would want every word. Here a section that lacks some only falls behind those that have more.
  async function ranked(pagefind, words, part) {
    const sections = new Map();
    const search = (text) => pagefind.search(text, { filters: { part } });
    for (const word of words) {
      for (const result of (await search(word)).results) {
        const section = sections.get(result.id) ?? { result, matched: 0, score: 0 };
        sections.set(result.id, { ...section, matched: section.matched + 1, score: section.score + result.score });
      }
    }
    // Where all the words match, this result's excerpt shows them all.
    for (const result of (await search(words.join(" "))).results) {
      if (sections.has(result.id)) sections.get(result.id).result = result;
    }
    const best = [...sections.values()].sort((a, b) => b.matched - a.matched || b.score - a.score).slice(0, MOST[part]);
    const found = await Promise.all(best.map((section) => section.result.data()));
    return found.map(({ meta, excerpt }) => ({ ...meta, excerpt }));
  }

  const tag = (name, properties) => Object.assign(document.createElement(name), properties);

  function link({ href, title, excerpt = "" }) {
    const entry = tag("a", { href: new URL(href, root), tabIndex: 0, innerHTML: excerpt }); // Pagefind escapes an excerpt
    entry.prepend(tag("b", { textContent: title }));
    return entry;
  }

  async function results(query) {
    const { pagefind, names } = await (index ??= load());
    const typed = query.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
    const telling = typed.filter((word) => !COMMON.has(word));
    const words = telling.length ? telling : typed;
    const groups = {
      "Names": (names.get(query.toLowerCase()) ?? []).slice(0, MOST.names),
      "In the book and the reference": await ranked(pagefind, words, "manual"),
      "In the source and the benchmarks": await ranked(pagefind, words, "source"),
    };
    const listed = Object.entries(groups).filter(([, found]) => found.length);
    if (!listed.length) return [tag("p", { textContent: "No page has any of these words." })];
    return listed.flatMap(([heading, found]) => [tag("p", { textContent: heading }), ...found.map(link)]);
  }

  const box = tag("div", { id: "search", role: "search" });
  const input = tag("input", { type: "search", placeholder: "Search", ariaLabel: "Search the site" });
  const list = tag("div", { id: "search-results", ariaLive: "polite" });
  box.append(input, list);
  document.querySelector(".navbar-container").append(box);

  input.addEventListener("input", async () => {
    const query = input.value.trim();
    const unserved = () => [tag("p", { textContent: "The index did not load. Search needs the site to be served over HTTP." })];
    const found = query ? await results(query).catch(unserved) : [];
    if (query === input.value.trim()) list.replaceChildren(...found); // else a later key has overtaken this one
  });
  box.addEventListener("keydown", (event) => {
    const stops = [input, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(document.activeElement) + step]?.focus();
    }
    if (event.key === "Enter" && event.target === input) stops[1]?.click();
    if (event.key === "Escape") document.activeElement.blur();
  });
  list.addEventListener("click", () => document.activeElement.blur()); // a link within this page loads no other
})();
