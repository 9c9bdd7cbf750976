// Draws each figure at the width it has, and gives it one tooltip for the pointer and the keyboard.
(() => {
  const REACH = 40; // how far, in pixels, the pointer may be from a point
  const EDGE = 8; // how near a tooltip may come to the edge of the screen
  // The menu of actions stays off: it would offer to send the data to Vega's online editor.
  const OPTIONS = { mode: "vega", renderer: "svg", actions: false, tooltip() {}, hover: false, defaultStyle: false };
  const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

  const element = (tag, className) => Object.assign(document.createElement(tag), { className });
  const tooltip = element("div", "tb-figure-tip");
  const ring = element("div", "tb-figure-ring");
  tooltip.setAttribute("role", "status");
  tooltip.hidden = ring.hidden = true;
  let active = null;

  function filledIn(plot, width) {
    const spec = structuredClone(plot.spec ?? window.trialbookCharts[plot.template]);
    const layout = plot.layouts.findLast((layout) => layout.width <= width) ?? plot.layouts[0];
    const data = plot.template ? { ...plot.data, text: layout.text } : plot.data;
    for (const signal of spec.signals ?? []) {
      if (Object.hasOwn(plot.signals, signal.name)) signal.value = plot.signals[signal.name];
    }
    for (const dataset of spec.data) {
      if (Object.hasOwn(data, dataset.name)) dataset.values = structuredClone(data[dataset.name]);
    }
    return layout.height ? { ...spec, width, height: layout.height } : spec;
  }

  // Every item of a Vega scene that has something to tell, with its box.
  function* targetsIn(mark, left, top) {
    for (const item of mark.items) {
      if (mark.marktype === "group") {
        for (const child of item.items) yield* targetsIn(child, left + (item.x ?? 0), top + (item.y ?? 0));
        continue;
      }
      const tip = item.tooltip ?? item.datum?.tip;
      if (tip === undefined || tip === null || mark.role !== "mark") continue;
      const isPoint = mark.marktype === "line" || mark.marktype === "area";
      const { x1, x2, y1, y2 } = isPoint ? { x1: item.x, x2: item.x, y1: item.y, y2: item.y } : item.bounds;
      yield { tip, x1: x1 + left, x2: x2 + left, y1: y1 + top, y2: y2 + top };
    }
  }

  class Chart {
    constructor(host, payload, index) {
      Object.assign(this, { host, payload, index, width: 0, targets: [], position: -1 });
      host.addEventListener("pointermove", (event) => this.point(event));
      host.addEventListener("pointerdown", (event) => this.point(event));
      host.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
      host.addEventListener("click", () => this.announce());
      host.addEventListener("keydown", (event) => this.press(event));
      host.addEventListener("focus", () => this.focus());
      host.addEventListener("blur", hide);
    }

    // A chart in a closed section has no width, and is drawn when it gets one.
    async draw() {
      const width = this.host.clientWidth;
      if (!width || width === this.width) return this.drawing;
      this.width = width;
      return (this.drawing = this.render(width, this.drawing));
    }

    async render(width, earlier) {
      await earlier;
      this.embedded?.finalize();
      const plot = this.payload().plots[this.index];
      const stage = document.createElement("div");
      this.embedded = await vegaEmbed(stage, filledIn(plot, width), OPTIONS);
      const { view } = this.embedded;
      stage.setAttribute("aria-hidden", "true");
      this.host.replaceChildren(stage);
      const [left, top] = view.origin();
      const padding = view.padding();
      const targets = [...targetsIn(view.scenegraph().root, left + padding.left, top + padding.top)];
      // Keys go through the points in the table's order, and then through the markers.
      const order = ({ tip }) => (typeof tip === "number" ? tip : Number.MAX_SAFE_INTEGER);
      this.targets = targets.sort((first, second) => order(first) - order(second));
      this.host.style.minHeight = "";
      this.host.dataset.drawn = width;
      if (active === this) hide();
    }

    frame() {
      const svg = this.host.querySelector("svg");
      const box = svg.getBoundingClientRect();
      return { left: box.left, top: box.top, scale: box.width / svg.viewBox.baseVal.width };
    }

    point(event) {
      if (!this.targets.length) return;
      const { left, top, scale } = this.frame();
      const [x, y] = [(event.clientX - left) / scale, (event.clientY - top) / scale];
      let [nearest, least] = [-1, REACH];
      this.targets.forEach(({ tip, x1, x2, y1, y2 }, index) => {
        const away = Math.hypot(Math.max(x1 - x, 0, x - x2), Math.max(y1 - y, 0, y - y2));
        // A band lies behind the points, and yields to one that is near.
        const distance = away + (typeof tip === "string" ? (Math.min(x2 - x1, y2 - y1) > 4 ? 12 : 2) : 0);
        if (distance < least) [nearest, least] = [index, distance];
      });
      nearest < 0 ? hide() : this.show(nearest);
    }

    async focus() {
      await this.draw();
      if (this.host.matches(":focus-visible") && this.targets.length) this.show(Math.max(this.position, 0));
    }

    press(event) {
      if (event.altKey || event.ctrlKey || event.metaKey || !this.targets.length) return;
      const last = this.targets.length - 1;
      const wanted = { Home: 0, End: last }[event.key] ?? this.position + STEPS[event.key];
      if (event.key === "Escape") hide();
      else if (event.key === "Enter") this.announce();
      else if (Number.isNaN(wanted)) return;
      else this.show(Math.min(Math.max(wanted, 0), last), true);
      event.preventDefault();
    }

    entries() {
      const { tip } = this.targets[this.position];
      if (typeof tip === "string") return tip.split("\n").map((line) => line.split("\t"));
      if (typeof tip === "object") return Object.entries(tip);
      const { columns, rows } = this.payload();
      return columns.map((column, index) => [column, rows[tip][index]]).filter(([, cell]) => cell !== "");
    }

    announce() {
      if (active !== this) return;
      const { name, records } = this.payload();
      const detail = { figure: name, records, point: Object.fromEntries(this.entries()) };
      this.host.dispatchEvent(new CustomEvent("trialbook:point", { bubbles: true, detail }));
    }

    show(position, scrollToIt = false) {
      const isNew = active !== this || position !== this.position;
      [active, this.position] = [this, position];
      tooltip.hidden = ring.hidden = false;
      if (isNew) {
        const cell = (tag, text) => Object.assign(document.createElement(tag), { textContent: text ?? "" });
        tooltip.replaceChildren(...this.entries().flatMap(([name, value]) => [cell("span", name), cell("b", value)]));
      }
      if (scrollToIt) {
        const { top, bottom } = this.box();
        if (top < 0 || bottom > innerHeight) scrollBy(0, (top + bottom - innerHeight) / 2);
      }
      this.place();
    }

    box() {
      const { left, top, scale } = this.frame();
      const { x1, x2, y1, y2 } = this.targets[this.position];
      const pad = (size) => Math.max(2, (12 - size * scale) / 2);
      const [padX, padY] = [pad(x2 - x1), pad(y2 - y1)];
      return new DOMRect(
        left + x1 * scale - padX,
        top + y1 * scale - padY,
        (x2 - x1) * scale + 2 * padX,
        (y2 - y1) * scale + 2 * padY,
      );
    }

    place() {
      const box = this.box();
      const px = (sizes) => Object.fromEntries(Object.entries(sizes).map(([name, size]) => [name, `${size}px`]));
      Object.assign(ring.style, px({ left: box.left, top: box.top, width: box.width, height: box.height }));
      const { offsetWidth: width, offsetHeight: height } = tooltip;
      const within = (start, size, room) => Math.max(EDGE, Math.min(start, room - size - EDGE));
      const above = box.top - height - EDGE;
      const left = within(box.left + (box.width - width) / 2, width, document.documentElement.clientWidth);
      const top = within(above >= EDGE ? above : box.bottom + EDGE, height, innerHeight);
      Object.assign(tooltip.style, px({ left, top }));
    }
  }

  function hide() {
    active = null;
    tooltip.hidden = ring.hidden = true;
  }

  // Charts in view are drawn first. The rest follow one at a time, so the page answers meanwhile.
  const waiting = new Set();
  let isDrawing = false;
  async function drawWaiting() {
    if (isDrawing) return;
    isDrawing = true;
    const distance = ({ host }) => Math.abs(host.getBoundingClientRect().top - innerHeight / 3);
    while (waiting.size) {
      const chart = [...waiting].reduce((best, other) => (distance(other) < distance(best) ? other : best));
      waiting.delete(chart);
      await chart.draw().catch((error) => {
        chart.host.closest(".tb-figure").classList.add("tb-figure--failed");
        console.error(error);
      });
      await new Promise((resolve) => setTimeout(resolve));
    }
    isDrawing = false;
  }

  const charts = new WeakMap();
  const sizes = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.clientWidth !== charts.get(target).width) waiting.add(charts.get(target));
    }
    setTimeout(drawWaiting);
  });

  function start() {
    document.body.append(ring, tooltip);
    for (const figure of document.querySelectorAll(".tb-figure--drawn")) {
      let parsed;
      const payload = () => (parsed ??= JSON.parse(figure.querySelector("script").textContent));
      figure.querySelectorAll(".tb-figure-plot").forEach((host, index) => {
        if (charts.has(host)) return;
        charts.set(host, new Chart(host, payload, index));
        sizes.observe(host);
      });
    }
  }

  addEventListener("scroll", () => active?.place(), { passive: true, capture: true });
  addEventListener("keydown", (event) => event.key === "Escape" && hide());
  addEventListener("pointerdown", (event) => event.target.closest?.(".tb-figure-plot") || hide());
  start();
})();
