"""The study's pages show what its run retained, and today's engine still plays its games."""

import csv

from tests.conftest import REPOSITORY
from tests.playout.support import json_lines, playout

KEPT = REPOSITORY / "records/artifacts/RUN-20270102T153242Z-e5ef606b"
PICTURES = REPOSITORY / "docs/approaches/snake-neat"


def test_the_drawing_and_the_replay_come_from_the_retained_files(tmp_path):
    playout("snake", "draw", KEPT / "neat-12/1/best.json", "--out", tmp_path / "network.svg")
    playout("snake", "replay", KEPT / "shown", "--out", tmp_path / "replay.html")
    for name in ("network.svg", "replay.html"):
        assert (tmp_path / name).read_text() == (PICTURES / name).read_text(), "run: studies/snake/run.sh pictures"


def test_the_retained_networks_play_the_recorded_games(tmp_path):
    recorded = [row for row in csv.DictReader((KEPT / "scores.csv").read_text().splitlines()) if row["training"] == "1"]
    policies = [f"{arm}:neat={KEPT / arm / '1/best.json'}" for arm in ("neat-12", "neat-3", "founders")]
    playout("snake", "play", *policies, "safe", "--first-seed", recorded[0]["seed"], "--games", 300, "--out", tmp_path)
    fields = "arm", "seed", "score", "moves"
    played = [[str(row[name]) for name in fields] for row in json_lines(tmp_path / "games.jsonl")]
    assert played == [[row[name] for name in fields] for row in recorded]
