/* On any page, a Drop7 game's point in a chart, and its row in the chart's table, lead to its replay. */
"use strict";

(() => {
  const board = new URL("index.html", document.currentScript.src);

  /* `sources` are the ids of a figure's records, and `values` those of one point or row. */
  function replayOf(sources, values) {
    const seed = values.find((value) => /^0x[0-9a-f]{8}$/.test(value));
    if (!seed || !sources.some((id) => window.drop7Recorded.records.includes(id))) return null;
    // A point that stands for two arms names neither: the board then lists both.
    const arm = values.find((value) => window.drop7Recorded.arms.includes(value));
    return `${board}?${new URLSearchParams({ seed, ...(arm && { arm }) })}`;
  }

  let tapped = null;
  document.addEventListener("trialbook:point", (event) => {
    const address = replayOf(event.detail.records, Object.values(event.detail.point));
    // Without a mouse, the first tap is how one reads the tooltip.
    if (address && (address === tapped || !matchMedia("(hover: none)").matches)) location.href = address;
    tapped = address;
  });

  for (const table of document.querySelectorAll(".tb-figure-data table")) {
    const sources = [...table.closest(".tb-figure").querySelectorAll(".tb-figure-source a")].map((link) => link.textContent);
    for (const row of table.tBodies[0].rows) {
      const cell = [...row.cells].find(({ textContent }) => textContent.startsWith("0x"));
      const href = cell && replayOf(sources, [...row.cells].map((each) => each.textContent));
      if (href) cell.replaceChildren(Object.assign(document.createElement("a"), { href, textContent: cell.textContent }));
    }
  }
})();
