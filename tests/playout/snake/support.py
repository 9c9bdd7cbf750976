from playout.learn.neat.network import Link, Network
from playout.snake.board import Board
from playout.snake.saved import Saved, write_network
from tests.playout.support import playout

SMALL = ["--population", "30", "--board", "5x5", "--threads", "1"]
STRONG, RECKLESS = [0, 0.5, 3, 2.4, -0.4, 0], [1, 1, 0, 0, 0, 0]  # a weight for each reading


def train(folder, *words, status=0):
    return playout("snake", "train", "--out", folder, *words, status=status)


def by_weights(weights):
    """The network that weighs every turn's readings alike."""
    links = [Link(-1 - 6 * turn - index, turn, weight) for turn in range(3) for index, weight in enumerate(weights)]
    return Network(18, 3, dict.fromkeys(range(3), 0.0), links)


def save(path, network, board="10x10"):
    write_network(path, Saved(network, Board.parse(board)), {})
    return path
