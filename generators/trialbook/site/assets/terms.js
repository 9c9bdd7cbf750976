// Explains glossary terms and badges in place, on hover and on keyboard focus.
(() => {
  const siteRoot = new URL("../..", document.currentScript.src);
  const BLOCKS = "p, li, dd, dt, td, th, caption, figcaption";
  const LEFT_ALONE = "a, button, code, pre, svg, math, script, style, summary, label, select, textarea, abbr, "
    + "h1, h2, h3, h4, h5, h6, [data-tip], .tb-plain, .tb-badge";

  const terms = new Map(window.trialbookTerms.flatMap(([names, meaning, url]) =>
    names.map((name) => [name.toLowerCase(), { name, meaning, url: new URL(url, siteRoot) }])));
  const choices = [...terms.keys()].sort((a, b) => b.length - a.length)
    .map((name) => name.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(" ", "\\s+"));
  // Only scripts that put spaces between words can ask for a whole word.
  const letter = "[\\p{sc=Latin}\\p{sc=Greek}\\p{sc=Cyrillic}\\d_/-]";
  const pattern = new RegExp(`(?<!${letter})(${choices.join("|")})(?:e?s)?(?!${letter})`, "giu");

  // A term is marked once in each paragraph, list item or cell.
  function markTerms(article) {
    const walker = document.createTreeWalker(article, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, (node) => {
      if (node.nodeType === Node.TEXT_NODE) return NodeFilter.FILTER_ACCEPT;
      return node.matches(LEFT_ALONE) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_SKIP;
    });
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    const marked = new Map();
    for (let node of nodes) {
      let offset = 0;
      for (const match of [...node.data.matchAll(pattern)]) {
        const term = terms.get(match[1].toLowerCase().replace(/\s+/g, " "));
        const block = node.parentElement.closest(BLOCKS);
        if (!marked.has(block)) marked.set(block, new Set());
        // NEAT is a term, and neat is not.
        if (!term || (/^[A-Z]{2,}$/.test(term.name) && match[1] !== term.name)) continue;
        if (marked.get(block).has(term.meaning)) continue;
        marked.get(block).add(term.meaning);
        const word = node.splitText(match.index - offset);
        node = word.splitText(match[0].length);
        offset = match.index + match[0].length;
        const link = Object.assign(document.createElement("a"), { className: "tb-term", href: term.url });
        link.dataset.tip = term.meaning;
        word.replaceWith(link);
        link.append(word);
      }
    }
  }

  const tip = Object.assign(document.createElement("div"), { id: "tb-tip", className: "tb-tip", role: "tooltip", hidden: true });
  document.body.append(tip);
  let owner = null;

  function show(element) {
    owner?.removeAttribute("aria-describedby");
    owner = element;
    tip.hidden = !owner;
    if (!owner) return;
    owner.setAttribute("aria-describedby", tip.id);
    tip.textContent = owner.dataset.tip;
    const [box] = owner.getClientRects();
    const above = box.bottom + tip.offsetHeight > innerHeight;
    const left = Math.max(8, Math.min(box.left, document.documentElement.clientWidth - tip.offsetWidth - 8));
    tip.style.translate = `${left + scrollX}px ${(above ? box.top - tip.offsetHeight : box.bottom) + scrollY}px`;
  }

  for (const type of ["mouseover", "focusin"]) {
    document.addEventListener(type, ({ target }) => target !== tip && show(target.closest("[data-tip]")));
  }
  document.addEventListener("focusout", () => show(null));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && show(null));
  // Material's stream of pages also covers its instant navigation.
  document$.subscribe(() => document.querySelectorAll(".md-content__inner").forEach(markTerms));
})();
