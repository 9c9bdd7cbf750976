/* On any page, a Drop7 game's point in a chart, and its row in the chart's table, lead to its replay. */
"use strict";

(() => {
  const board = new URL("index.html", document.currentScript.src);

  /* `fields` are a point's or a row's values by heading. */
  function replayOf(figure, fields) {
    const sources = [...figure.querySelectorAll(".tb-figure-source a")].map((link) => link.textContent);
    const values = Object.values(fields);
    const seed = values.find((value) => /^0x[0-9a-f]{8}$/.test(value));
    if (!seed || !sources.some((id) => window.drop7Recorded.records.includes(id))) return null;
    // A point that stands for two arms names neither: the board then lists both.
    const arm = values.find((value) => window.drop7Recorded.arms.includes(value));
    return `${board}?${new URLSearchParams({ seed, ...(arm && { arm }) })}`;
  }

  let tapped = null;
  document.addEventListener("trialbook:point", (event) => {
    const address = replayOf(event.target.closest(".tb-figure"), event.detail);
    // Without a mouse, the first tap is how one reads the tooltip.
    if (address && (address === tapped || !matchMedia("(hover: none)").matches)) location.href = address;
    tapped = address;
  });

  for (const table of document.querySelectorAll(".tb-figure-data table")) {
    for (const row of table.tBodies[0].rows) {
      const cell = [...row.cells].find(({ textContent }) => textContent.startsWith("0x"));
      const href = cell && replayOf(table.closest(".tb-figure"), [...row.cells].map((each) => each.textContent));
      if (href) cell.replaceChildren(Object.assign(document.createElement("a"), { href, textContent: cell.textContent }));
    }
  }
})();
