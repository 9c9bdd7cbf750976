// What pages gain from a script: filters and sorting, copying, and exact numbers.
(() => {
  const PAGE_SIZE = 100;

  // An index keeps its filter and order in the address, so that a view can be sent to someone.
  function setUpIndex(index) {
    const form = index.querySelector("form");
    const body = index.querySelector("tbody");
    const more = index.querySelector(".tb-index__more");
    const rows = [...body.rows];
    const selects = [...form.querySelectorAll("select:not([name=sort])")];
    const valuesOf = (row, name) => (row.dataset[name] ?? "").split("\n");
    const textOf = (row) => `${row.textContent} ${row.querySelector("a").pathname.split("/").pop()}`.toLowerCase();
    let limit = PAGE_SIZE;

    function sortKey(name) {
      if (name === "title") return (row) => row.querySelector("a").textContent;
      if (name === "date") return (row) => row.querySelector("time").dateTime;
      // A filter lists its values in their natural order, such as tiers from the weakest.
      const values = [...form.elements[name]?.options ?? []].map((option) => option.value);
      return (row) => (row.dataset[name] ? String(values.indexOf(valuesOf(row, name)[0])) : "");
    }

    function update() {
      const words = form.elements.q.value.toLowerCase().split(/\s+/).filter(Boolean);
      const chosen = selects.filter((select) => select.value);
      const kept = rows.filter((row) => chosen.every((select) => valuesOf(row, select.name).includes(select.value))
        && words.every((word) => textOf(row).includes(word)));
      const sort = form.elements.sort.value || "-date";
      const [name, sign] = [sort.replace("-", ""), sort.startsWith("-") ? -1 : 1];
      const key = sortKey(name);
      const { compare } = new Intl.Collator("en", { numeric: true });
      const keyed = kept.map((row) => [key(row), row]);
      if (sort !== "-date") keyed.sort(([a], [b]) => !a - !b || sign * compare(a, b));
      body.replaceChildren(...keyed.slice(0, limit).map(([, row]) => row));
      more.hidden = kept.length <= limit;
      index.querySelector("[role=status]").textContent = `${kept.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
      for (const button of index.querySelectorAll("th button")) {
        button.parentElement.ariaSort = button.value !== name ? null : sign > 0 ? "ascending" : "descending";
      }
    }

    function change() {
      limit = PAGE_SIZE;
      const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
      history.replaceState(history.state, "", (query ? `?${query}` : location.pathname) + location.hash);
      update();
    }

    for (const [name, value] of new URLSearchParams(location.search)) {
      const control = form.elements.namedItem(name);
      // A value that no record has must show no records, rather than all of them.
      if (selects.includes(control) && ![...control.options].some((option) => option.value === value)) control.add(new Option(value));
      if (control) control.value = value;
      if (control && value) control.closest("label").hidden = false;
    }
    form.addEventListener("input", change);
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("reset", () => setTimeout(change));
    index.querySelector("thead").addEventListener("click", ({ target }) => {
      if (!target.matches("button")) return;
      const order = form.elements.sort.value === target.value ? `-${target.value}` : target.value;
      form.elements.sort.value = order === "-date" ? "" : order;
      change();
    });
    more.addEventListener("click", () => { limit *= 3; update(); });
    addEventListener("beforeprint", () => { limit = Infinity; update(); });
    update();
    index.classList.add("tb-index--ready");
  }

  async function copy(button) {
    const source = button.parentElement.querySelector("code");
    getSelection().selectAllChildren(source);
    // The clipboard is closed to pages served over plain HTTP, and the text then stays selected.
    const copied = await navigator.clipboard?.writeText(source.textContent).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
    setTimeout(() => { button.textContent = "Copy"; }, 1500);
  }

  function showExact(exact) {
    for (const number of document.querySelectorAll("data.tb-number")) {
      number.dataset.readable ??= number.textContent;
      number.textContent = exact ? number.value : number.dataset.readable;
    }
  }

  document.addEventListener("click", ({ target }) => {
    if (target.matches(".tb-copy button")) copy(target);
    if (target.matches(".tb-exact input")) showExact(target.checked);
  });

  // Whatever scrolls sideways must be within reach of the keyboard.
  const scrollers = new ResizeObserver((entries) => {
    const overflowing = entries.filter(({ target }) => target.scrollWidth > target.clientWidth);
    for (const { target } of overflowing) target.tabIndex = 0;
  });

  document$.subscribe(() => {
    document.querySelectorAll(".tb-index").forEach(setUpIndex);
    scrollers.disconnect();
    const selector = ".tb-scroll, div.tb-maths, .md-typeset__scrollwrap, .md-typeset pre > code";
    document.querySelectorAll(selector).forEach((element) => scrollers.observe(element));
  });
})();
