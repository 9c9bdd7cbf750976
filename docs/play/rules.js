/* Drop7's rules and seeded games, as the engine plays them. A test replays the engine's games through this file. */
"use strict";

window.Drop7 = (() => {
  const SIZE = 7;
  const SOLID = 8;
  const CRACKED = 9;
  const MOVES_PER_RISE = 5;
  const MOVE_CAP = 2000;
  const RISE_POINTS = 17000;
  const CLEAR_POINTS = 70000;
  const DISC_STREAM = { step: 0x9e3779b9, domain: 0x4e455854 };
  const REVEAL_STREAM = { step: 0x85ebca6b, domain: 0x5245564c };

  function mix32(word) {
    word = Math.imul(word ^ (word >>> 16), 0x7feb352d);
    word = Math.imul(word ^ (word >>> 15), 0x846ca68b);
    return (word ^ (word >>> 16)) >>> 0;
  }

  function mulberry32(state) {
    return () => {
      state = (state + 0x6d2b79f5) | 0;
      let word = Math.imul(state ^ (state >>> 15), state | 1);
      word ^= word + Math.imul(word ^ (word >>> 7), word | 61);
      return (word ^ (word >>> 14)) >>> 0;
    };
  }

  const discOf = (word) => 1 + Math.floor((SIZE * word) / 2 ** 32);

  class Game {
    #lastId = 0;

    constructor(seed) {
      this.seed = seed;
      this.score = 0;
      this.played = ""; // the column of each move
      this.movesLeft = MOVES_PER_RISE;
      this.over = false;
      // Each column lists its discs from the floor up. A disc keeps its id as it moves, so that it can be animated.
      this.columns = Array.from({ length: SIZE }, () => [this.#newDisc(SOLID)]);
    }

    get discInHand() {
      return discOf(this.#word(DISC_STREAM));
    }

    canPlay(column) {
      return !this.over && this.columns[column]?.length < SIZE;
    }

    /* Plays a legal move, and gives a frame for each thing that happened in it. */
    play(column) {
      const turn = { frames: [], wave: 0, draw: mulberry32(this.#word(REVEAL_STREAM)) };
      this.columns[column].push(this.#newDisc(this.discInHand));
      this.played += column;
      this.movesLeft -= 1;
      turn.frames.push(this.frame("drop"));
      this.#cascade(turn);
      if (this.movesLeft === 0) this.#rise(turn);
      this.over ||= this.columns.every((discs) => discs.length === SIZE) || this.played.length === MOVE_CAP;
      return turn.frames;
    }

    frame(event, details = {}) {
      const { score, movesLeft } = this;
      return { event, score, movesLeft, cells: this.#cells().map(({ disc, x, y }) => ({ ...disc, x, y })), ...details };
    }

    #rise(turn) {
      this.over = this.columns.some((discs) => discs.length === SIZE);
      if (this.over) return;
      for (const discs of this.columns) discs.unshift(this.#newDisc(SOLID));
      this.movesLeft = MOVES_PER_RISE;
      this.score += RISE_POINTS;
      turn.frames.push(this.frame("rise", { points: RISE_POINTS }));
      this.#cascade(turn);
    }

    #cascade(turn) {
      for (let popping; (popping = this.#popping()).size; ) {
        turn.wave += 1;
        const points = popping.size * Math.floor(7 * turn.wave ** 2 * Math.sqrt(turn.wave));
        this.score += points;
        for (const cell of this.#cells()) this.#hit(cell, popping, turn.draw);
        turn.frames.push(this.frame("pop", { wave: turn.wave, points, popping: [...popping].map((disc) => disc.id) }));
        this.columns = this.columns.map((discs) => discs.filter((disc) => !popping.has(disc)));
        turn.frames.push(this.frame("fall"));
      }
      if (this.columns.every((discs) => !discs.length)) {
        this.score += CLEAR_POINTS;
        turn.frames.push(this.frame("clear", { points: CLEAR_POINTS }));
      }
    }

    #popping() {
      const fits = ({ disc, x, y }) => disc.code === this.columns[x].length || disc.code === this.#runLength(x, y);
      return new Set(this.#cells().filter(fits).map((cell) => cell.disc));
    }

    #runLength(x, y) {
      let [left, right] = [x, x];
      while (this.columns[left - 1]?.[y]) left -= 1;
      while (this.columns[right + 1]?.[y]) right += 1;
      return right - left + 1;
    }

    #hit({ disc, x, y }, popping, draw) {
      if (disc.code < SOLID) return;
      const around = [this.columns[x][y + 1], this.columns[x][y - 1], this.columns[x - 1]?.[y], this.columns[x + 1]?.[y]];
      const hits = around.filter((neighbour) => popping.has(neighbour)).length;
      if (hits) disc.code = disc.code === SOLID && hits === 1 ? CRACKED : discOf(draw());
    }

    /* In reading order, which is the order in which covers take their draws. */
    #cells() {
      const cells = this.columns.flatMap((discs, x) => discs.map((disc, y) => ({ disc, x, y })));
      return cells.sort((first, second) => second.y - first.y || first.x - second.x);
    }

    #word({ step, domain }) {
      return mix32(this.seed ^ Math.imul(this.played.length + 1, step) ^ domain);
    }

    #newDisc(code) {
      return { id: ++this.#lastId, code };
    }
  }

  /* The game after these moves, such as "3324", or null if one of them is not legal. */
  function replay(seed, columns) {
    const game = new Game(seed);
    for (const column of columns) {
      if (!game.canPlay(column)) return null;
      game.play(Number(column));
    }
    return game;
  }

  return { SIZE, SOLID, CRACKED, MOVES_PER_RISE, Game, replay };
})();
