// The search box. It reads the index that site/search.py writes, loading only the parts that a query needs.
(() => {
  const PAGE_SIZE = 10;
  const TITLE_WEIGHT = 4;
  const PREFIX_WEIGHT = 0.6;
  // Runs and leases repeat their experiment's title, and should stand behind it.
  const KIND_WEIGHTS = { Term: 1.3, Result: 1.15, Experiment: 1.1, Theory: 1.1, Run: 0.8, "Seed lease": 0.7 };

  const dialog = document.querySelector(".tb-search");
  if (!dialog) return;
  const [input, kindBar, status, list, more] = ["input", ".tb-search__kinds", "[role=status]", "ol", ".tb-search__more"]
    .map((selector) => dialog.querySelector(selector));
  const hitTemplate = dialog.querySelector("template").content.firstElementChild;
  const assets = new URL(".", document.currentScript.src);
  const siteRoot = new URL("../..", assets);

  const parts = new Map();
  const waiting = new Map();
  window.trialbookSearch = (name, value) => waiting.get(name)(value);

  function load(name) {
    if (!parts.has(name)) {
      parts.set(name, new Promise((resolve, reject) => {
        waiting.set(name, resolve);
        const onerror = () => { parts.delete(name); reject(new Error(name)); };
        document.head.append(Object.assign(document.createElement("script"), { src: `${assets}search/${name}.js`, onerror }));
      }));
    }
    return parts.get(name);
  }

  let manifest;

  function fold(text) {
    const plain = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "").normalize("NFC");
    return plain.replace(/[^\0-\x7f]/g, (letter) => manifest.letters[letter] ?? letter);
  }

  function wordsOf(query) {
    const { unspaced } = manifest;
    return fold(query).match(new RegExp(`[${unspaced}]+|(?:(?![${unspaced}])[\\p{L}\\p{N}])+`, "gu")) ?? [];
  }

  const isUnspaced = (word) => new RegExp(`^[${manifest.unspaced}]`, "u").test(word);

  function termsOf(word) {
    const letters = [...word];
    return isUnspaced(word) && letters.length > 1 ? letters.slice(1).map((letter, at) => letters[at] + letter) : [word];
  }

  const shardOf = (starts, key) => Math.max(0, starts.findLastIndex((start) => start <= key));

  // The weight of each document that has the term, or a longer one that starts with it.
  async function matches(term, asPrefix) {
    const first = shardOf(manifest.termStarts, term);
    const last = asPrefix ? shardOf(manifest.termStarts, `${term}\uffff`) : first;
    const shards = await Promise.all(Array.from({ length: last - first + 1 }, (_, at) => load(`terms-${first + at}`)));
    const weights = new Map();
    for (const [found, postings] of shards.flat()) {
      if (asPrefix ? !found.startsWith(term) : found !== term) continue;
      for (const posting of postings) {
        const weight = (posting & 1 ? TITLE_WEIGHT : 1) * (found === term ? 1 : PREFIX_WEIGHT);
        if (weight > (weights.get(posting >> 1) ?? 0)) weights.set(posting >> 1, weight);
      }
    }
    return weights;
  }

  const kindOf = (number) => manifest.kindNames[manifest.kinds[number]];

  async function rank(query, words) {
    const terms = [...new Set(words.flatMap(termsOf))];
    // One letter alone starts too many words to be of use.
    // A long query is a pasted phrase, whose words are whole.
    const asPrefix = (term) =>
      isUnspaced(term) || (term.length > 1 && terms.length <= 3) || (terms.length > 1 && term === terms.at(-1));
    const [named, ...found] = await Promise.all([
      matches(`#${query.toLowerCase()}`, false),
      ...terms.map((term) => matches(term, asPrefix(term))),
    ]);
    found.sort((a, b) => a.size - b.size);
    const rarities = found.map((weights) => Math.log(1 + manifest.kinds.length / weights.size));
    const scored = [];
    for (const number of found[0]?.keys() ?? []) {
      if (named.has(number) || !found.every((weights) => weights.has(number))) continue;
      const score = found.reduce((sum, weights, at) => sum + weights.get(number) * rarities[at], 0);
      scored.push([score * (KIND_WEIGHTS[kindOf(number)] ?? 1), number]);
    }
    scored.sort((a, b) => b[0] - a[0] || b[1] - a[1]);
    return [...named.keys(), ...scored.map(([, number]) => number)];
  }

  // Where the words stand in a text, as [start, end, word]. Folding can change lengths, so positions are mapped back.
  function placesIn(text, words) {
    let folded = text.toLowerCase();
    let origins = null;
    if (/[^\0-\x7f]/.test(text)) {
      folded = "";
      origins = [];
      for (const { 0: letter, index } of text.matchAll(/[^][\p{M}\uff9e\uff9f]*/gu)) {
        const plain = letter < "\x80" && letter.length === 1 ? letter.toLowerCase() : fold(letter);
        folded += plain;
        while (origins.length < folded.length) origins.push(index);
      }
      origins.push(text.length);
    }
    const start = `(?<![a-z0-9])`;
    const choices = words.toSorted((a, b) => b.length - a.length).map((word) => (isUnspaced(word) ? word : start + word));
    const original = (at) => origins?.[at] ?? at;
    return [...folded.matchAll(new RegExp(choices.join("|"), "g"))].slice(0, 300)
      .map((match) => [original(match.index), original(match.index + match[0].length), match[0]]);
  }

  function highlight(element, text, places, from = 0, to = text.length) {
    let at = from;
    if (from > 0) element.append("…");
    for (const [start, end] of places.filter(([start, end]) => start >= from && end <= to)) {
      element.append(text.slice(at, start), Object.assign(document.createElement("mark"), { textContent: text.slice(start, end) }));
      at = end;
    }
    element.append(text.slice(at, to), to < text.length ? "…" : "");
  }

  // The stretch of text that holds the most of the words.
  function snippet(element, text, words) {
    const places = placesIn(text, words);
    const variety = ([start]) => new Set(places.filter(([at]) => at >= start && at < start + 120).map((place) => place[2])).size;
    const best = places.reduce((best, place) => (variety(place) > variety(best) ? place : best), places[0])?.[0] ?? 0;
    const space = text.indexOf(" ", best - 50);
    const from = best < 60 ? 0 : space >= 0 && space < best ? space + 1 : best - 20;
    highlight(element, text, places, from, Math.min(text.length, from + 200));
  }

  async function hitFor(number, words) {
    const shard = shardOf(manifest.textStarts, number);
    const [url, title, text, id] = (await load(`texts-${shard}`))[number - manifest.textStarts[shard]];
    const hit = hitTemplate.cloneNode(true);
    hit.querySelector("a").href = new URL(url, siteRoot);
    hit.querySelector(".tb-kind").textContent = kindOf(number);
    hit.querySelector("code").textContent = id.slice(-8);
    highlight(hit.querySelector("strong"), title, placesIn(title, words));
    snippet(hit.querySelector("p"), text, words);
    return hit;
  }

  function showKinds(ranked) {
    const counts = new Map(ranked.length || kind ? [[kind, 0], ["", ranked.length]] : []);
    for (const number of ranked) counts.set(kindOf(number), (counts.get(kindOf(number)) ?? 0) + 1);
    const hadFocus = kindBar.contains(document.activeElement);
    kindBar.replaceChildren(...[...counts].sort(([a], [b]) => a.localeCompare(b)).map(([name, count]) => {
      const button = Object.assign(document.createElement("button"), { type: "button", value: name });
      button.textContent = `${name || "All"} ${count.toLocaleString("en")}`;
      button.setAttribute("aria-pressed", name === kind);
      return button;
    }));
    if (hadFocus) kindBar.querySelector("[aria-pressed=true]")?.focus();
  }

  let kind = "";
  let latest = 0;
  let searching;

  async function search(shown = PAGE_SIZE) {
    const turn = ++latest;
    const query = input.value.trim();
    try {
      manifest ??= await load("manifest");
      // An id's ending is enough to find the pages that mention it.
      const words = wordsOf(/^[a-z]+-\d{8}\S*-[0-9a-f]{8}$/i.test(query) ? query.slice(-8) : query);
      const ranked = words.length ? await rank(query, words) : [];
      const chosen = ranked.filter((number) => !kind || kindOf(number) === kind);
      const hits = await Promise.all(chosen.slice(0, shown).map((number) => hitFor(number, words)));
      if (turn !== latest) return;
      if (!query) kind = "";
      showKinds(ranked);
      list.replaceChildren(...hits);
      more.hidden = chosen.length <= shown;
      const count = `${chosen.length.toLocaleString("en")} result${chosen.length === 1 ? "" : "s"}`;
      status.textContent = query ? `${count} for “${query}”` : status.dataset.hint;
    } catch (error) {
      status.textContent = "A part of the search index could not be read. Is the whole site folder here?";
      throw error;
    }
  }

  function open() {
    if (!dialog.open) dialog.showModal();
    input.select();
    searching = search();
  }

  addEventListener("load", () => load("manifest"));
  input.addEventListener("input", () => { searching = search(); });
  more.addEventListener("click", async () => {
    const shown = list.children.length;
    await search(shown + 2 * PAGE_SIZE);
    list.children[shown]?.querySelector("a").focus();
  });
  kindBar.addEventListener("click", ({ target }) => {
    if (target === kindBar) return;
    kind = target.value;
    search();
  });
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || target.closest("a, .tb-search__close")) dialog.close();
  });
  dialog.addEventListener("keydown", async (event) => {
    event.stopPropagation(); // Material turns pages on single letters
    if (event.isComposing) return;
    const stops = [input, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[Math.max(0, stops.indexOf(document.activeElement)) + step]?.focus();
    } else if (event.key === "Enter" && event.target === input) {
      await searching;
      list.querySelector("a")?.click();
    }
  });
  document.addEventListener("click", ({ target }) => target.closest(".tb-search-button") && open());
  document.addEventListener("keydown", (event) => {
    const typing = event.target.closest("input:not([type=radio], [type=checkbox]), textarea, [contenteditable]");
    if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    open();
  });
})();
