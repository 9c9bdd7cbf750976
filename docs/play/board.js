/* Draws the frames of a move. It knows no rule. */
"use strict";

Drop7.Board = class {
  static #FRAME_MS = { drop: 200, pop: 280, fall: 170, rise: 300, clear: 600 };
  #discs = new Map();

  constructor(root) {
    this.part = (name) => root.querySelector(`.d7-${name}`);
  }

  /* Stops early, leaving the board to the next caller, once `stillWanted` is false. */
  async animate(frames, speed, stillWanted) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    this.part("hand").hidden = true;
    for (const frame of frames) {
      if (!stillWanted()) return;
      const duration = Drop7.Board.#FRAME_MS[frame.event] / speed;
      this.draw(frame, duration);
      await new Promise((resolve) => setTimeout(resolve, duration));
    }
  }

  draw(frame, duration = 0) {
    const grid = this.part("grid");
    grid.style.setProperty("--duration", `${duration}ms`);
    const gone = new Set(this.#discs.keys());
    for (const cell of frame.cells) {
      gone.delete(cell.id);
      const disc = this.#discs.get(cell.id) ?? this.#enter(cell, frame.event);
      Drop7.Board.#paint(disc, cell.code);
      disc.classList.toggle("d7-popping", frame.popping?.includes(cell.id) ?? false);
      disc.style.setProperty("--x", cell.x);
      disc.style.setProperty("--y", cell.y);
    }
    for (const id of gone) {
      this.#discs.get(id).remove();
      this.#discs.delete(id);
    }
    this.#drawCounters(frame);
  }

  /* The board at rest, ready for the next move. */
  show(game, column) {
    this.draw(game.frame("rest"));
    const hand = this.part("hand");
    hand.hidden = game.over;
    Drop7.Board.#paint(hand, game.discInHand);
    hand.style.setProperty("--x", column);
    this.part("moves").textContent = game.played.length;
    this.part("over").hidden = !game.over;
    this.buttons.forEach((button, x) => {
      const names = game.columns[x].map(({ code }) => ({ 8: "solid", 9: "cracked" })[code] ?? code);
      button.setAttribute("aria-label", `Column ${x + 1}, from the floor: ${names.join(", ") || "empty"}`);
      button.setAttribute("aria-disabled", !game.canPlay(x));
      button.classList.toggle("d7-aimed", x === column && !game.over);
    });
  }

  get buttons() {
    return [...this.part("columns").children];
  }

  #drawCounters({ event, score, movesLeft, wave, points }) {
    this.part("score").textContent = score.toLocaleString("en");
    this.part("rise").textContent = "●".repeat(movesLeft) + "○".repeat(Drop7.MOVES_PER_RISE - movesLeft);
    this.part("rise").setAttribute("aria-label", `${movesLeft} moves`);
    this.part("coming").style.setProperty("--nearness", 1 - movesLeft / (Drop7.MOVES_PER_RISE + 1));
    const cause = { pop: wave > 1 ? `Chain ×${wave}` : "", rise: "Rise", clear: "Board cleared" }[event];
    if (event !== "fall") this.part("gain").textContent = points ? `${cause} +${points.toLocaleString("en")}` : "";
  }

  /* A dropped disc starts above the board, and a rising one below it. */
  #enter(cell, event) {
    const disc = document.createElement("span");
    disc.className = "d7-disc";
    disc.style.setProperty("--x", cell.x);
    disc.style.setProperty("--y", { drop: Drop7.SIZE, rise: -1 }[event] ?? cell.y);
    this.part("discs").append(disc);
    disc.getBoundingClientRect(); // fixes the place that its transition starts from
    this.#discs.set(cell.id, disc);
    return disc;
  }

  static #paint(disc, code) {
    disc.dataset.code = code;
    disc.textContent = code < Drop7.SOLID ? code : "";
  }
};
