"""Finding the games."""

import pytest

from tests.playout.support import playout, python, register_games


@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("go", "not_installed:go", "loading not_installed:go raised ModuleNotFoundError"),
        ("go", "misspelt:go", "raised SyntaxError"),
        ("go", "json:go", "raised AttributeError"),
        ("go", "json:loads", "json:loads is not a click command"),
        ("snake", "json:loads", "both json:loads and playout.snake.commands:snake claim that name"),
    ],
)
def test_a_broken_game_gives_its_cause_and_leaves_the_others_alone(tmp_path, monkeypatch, name, target, cause):
    (tmp_path / "misspelt.py").write_text("def go(:")
    register_games(tmp_path, "broken", {name: target})
    monkeypatch.syspath_prepend(tmp_path)
    listing = playout("--help")
    assert "Cannot be loaded" in listing and "Play, analyse and learn Drop7" in listing
    assert cause in playout(name, "play", "--games", 3, "--help", status=1)
    assert "--first-seed" in playout("drop7", "play", "--help")


def test_help_imports_nothing_slow():
    code = "import sys; from playout.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    imported = set(python(code).stdout.split())
    assert "playout.snake.commands" in imported and not imported & {"numpy", "numba", "pandas", "scipy"}
