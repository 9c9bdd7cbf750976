/* The Play page: a person's moves, the replay of a recorded game, and what each policy scored on this seed. */
"use strict";

(() => {
  const root = document.querySelector(".d7");
  const board = new Drop7.Board(root);
  const part = board.part;
  const query = new URLSearchParams(location.search);
  const hex = (seed) => `0x${seed.toString(16).padStart(8, "0")}`;

  let game;
  let aimed = 3;
  let recorded = null; // the recorded game that is being replayed
  let running = false; // whether the replay goes on by itself
  let turn = 0; // any change of the game ends the animation of the one before

  function parseSeed(text) {
    return /^(0x[0-9a-f]{1,8}|\d{1,10})$/i.test(text.trim()) && Number(text) < 2 ** 32 ? Number(text) : null;
  }

  function rest() {
    turn += 1;
    if (recorded) {
      running &&= game.played.length < recorded.columns.length;
      aimed = Number(recorded.columns[game.played.length] ?? aimed);
      part("position").value = game.played.length;
      part("run").textContent = running ? "Pause" : "Play";
    }
    board.show(game, aimed);
    part("replay").hidden = !recorded;
    const state = game.over ? "Game over." : `Disc ${game.discInHand}, rise in ${game.movesLeft}.`;
    part("status").textContent = `Score ${game.score.toLocaleString("en")}. ${state}`;
  }

  async function move(column) {
    if (!game.canPlay(column)) return;
    aimed = column;
    rest();
    const thisTurn = turn;
    await board.animate(game.play(column), recorded ? Number(part("speed").value) : 1, () => turn === thisTurn);
    if (turn !== thisTurn) return;
    rest();
    if (running) setTimeout(() => running && turn === thisTurn + 1 && step(), 250 / part("speed").value);
  }

  function step() {
    if (game.played.length < recorded.columns.length) move(Number(recorded.columns[game.played.length]));
  }

  function seek(moves) {
    running = false;
    game = Drop7.replay(game.seed, recorded.columns.slice(0, Math.max(0, moves)));
    rest();
  }

  function takeOver(column) {
    recorded = null;
    running = false;
    move(column);
  }

  function watch(entry) {
    recorded = entry;
    part("watching").textContent = entry.arm;
    part("position").max = entry.columns.length;
    seek(0);
  }

  function listRecorded(entries) {
    part("recorded").hidden = !entries.length;
    part("unrecorded").hidden = entries.length > 0;
    for (const entry of entries) {
      const row = part("row").content.cloneNode(true);
      const [policy, score, moves] = row.querySelectorAll("td");
      Object.assign(policy.firstElementChild, { textContent: entry.arm, href: `../records/${entry.run}.html` });
      score.textContent = entry.score.toLocaleString("en");
      moves.textContent = entry.columns.length;
      const button = row.querySelector("button");
      button.setAttribute("aria-label", `Replay ${entry.arm}`);
      button.onclick = () => {
        watch(entry);
        part("run").click();
        root.scrollIntoView({ block: "nearest" });
      };
      part("recorded").querySelector("tbody").append(row);
    }
    const wanted = entries.find((entry) => entry.arm === query.get("arm"));
    if (wanted) watch(wanted);
  }

  /* Games come in script files, because a page opened from disk cannot fetch. */
  function loadRecorded(seed) {
    const shard = hex(seed).slice(0, -2);
    if (!window.drop7Recorded?.shards.includes(shard)) return listRecorded([]);
    Drop7.receive = (games) => listRecorded(games[hex(seed)] ?? []);
    document.head.append(Object.assign(document.createElement("script"), { src: `games/${shard}.js` }));
  }

  function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog")) return;
    const sideways = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (sideways && recorded) seek(game.played.length + sideways);
    else if (sideways) board.buttons[(aimed + sideways + Drop7.SIZE) % Drop7.SIZE].focus();
    else if (/^[1-7]$/.test(event.key)) takeOver(event.key - 1);
    else if (event.key === "ArrowDown" && root.contains(event.target)) takeOver(aimed);
    else return;
    event.preventDefault();
  }

  board.buttons.forEach((button, column) => {
    button.onclick = () => takeOver(column);
    button.onfocus = button.onmouseenter = () => {
      if (recorded) return;
      aimed = column;
      if (!part("hand").hidden) board.show(game, aimed);
    };
  });
  document.addEventListener("keydown", onKey);
  part("back").onclick = () => seek(game.played.length - 1);
  part("position").oninput = (event) => seek(Number(event.target.value));
  part("forward").onclick = () => {
    running = false;
    step();
  };
  part("run").onclick = () => {
    if (game.played.length === recorded.columns.length) seek(0);
    running = !running;
    running ? step() : rest();
  };

  const asked = query.has("seed") ? parseSeed(query.get("seed")) : undefined;
  game = new Drop7.Game(asked ?? crypto.getRandomValues(new Uint32Array(1))[0]);
  part("bad-seed").hidden = asked !== null;
  part("seed").value = hex(game.seed);
  rest();
  loadRecorded(game.seed);
})();
