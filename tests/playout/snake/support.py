import json

from click.testing import CliRunner

from playout.cli import main
from playout.learn.neat.network import Link, Network
from playout.snake.board import Board
from playout.snake.saved import Saved, write_network

SMALL = ["--population", "30", "--board", "5x5", "--threads", "1"]
STRONG, RECKLESS = [0, 0.5, 3, 2.4, -0.4, 0], [1, 1, 0, 0, 0, 0]  # a weight for each reading


def playout(*words, code=0):
    result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def train(folder, *words, code=0):
    return playout("snake", "train", "--out", folder, *words, code=code)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def by_weights(weights):
    """The network that weighs every turn's readings alike."""
    links = [Link(-1 - 6 * turn - index, turn, weight) for turn in range(3) for index, weight in enumerate(weights)]
    return Network(18, 3, dict.fromkeys(range(3), 0.0), links)


def save(path, network, board="10x10"):
    write_network(path, Saved(network, Board.parse(board)), {})
    return path
