from tests.playout.snake.reference import Snake
from tests.playout.snake.support import RECKLESS, by_weights, save
from tests.playout.support import json_lines, playout

FRAMES = """() => Array.from({length: +move.max + 1}, (_, number) => {
  move.value = number;
  move.dispatchEvent(new Event("input"));
  const [line, mark, text] = ["body", "fruit", "status"].map((id) => document.getElementById(id));
  const cells = [...line.points].map((point) => [point.x, point.y]);
  return {body: cells, fruit: mark.getAttribute("transform"), status: text.textContent};
})"""


def test_the_page_shows_every_move_of_the_game(tmp_path, new_page):
    weak = f"weak:neat={save(tmp_path / 'net.json', by_weights(RECKLESS))}"
    playout("snake", "play", "safe", weak, "--board", "6x4", "--first-seed", 1, "--games", 1, "--out", tmp_path / "out")
    page = new_page(width=375)
    for row in json_lines(tmp_path / "out/games.jsonl"):
        playout("snake", "replay", tmp_path / "out", "--arm", row["arm"], "--out", tmp_path / "replay.html")
        page.goto((tmp_path / "replay.html").as_uri())
        game = Snake(6, 4, 1)
        for frame, turn in zip(page.evaluate(FRAMES), row["columns"] + "1", strict=False):
            assert frame["body"][-2::-1] == [list(cell) for cell in game.body]
            assert frame["fruit"] == ("translate({},{})".format(*game.fruit) if game.fruit else "scale(0)")
            game.move(int(turn))
        assert frame["status"].endswith(f"score {row['score']}")
    page.get_by_label("Moves a second").select_option("120")
    page.get_by_role("button", name="Play").click()
    page.get_by_text(frame["status"]).wait_for()
