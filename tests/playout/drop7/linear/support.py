import json

from playout.drop7.linear.features import NAMES
from playout.drop7.linear.weights import write_weights
from tests.playout.support import playout

PUBLISHED_SEEDS = range(0xA5277000, 0xA5277100)
TRANSPLANTED = [175.675, 33.089, 123.974, 15.425, 49.144, 138.668]
CEM = [0.428756, 0.276587, 0.145057, 0.033006, 0.736328, 0.418757]


def analysis(folder):
    return json.loads((folder / "analysis.json").read_text())


def weights_file(path, weights, names=NAMES):
    write_weights(path, names, weights)
    return path


def means(out, policy, *options, command="play", games=256):
    """The mean score and moves on the published seeds."""
    playout("drop7", command, f"it:{policy}", "--first-seed", "0xa5277000", "--games", games, "--out", out, *options)
    arm = analysis(out)["arms"]["it"]
    return arm["score"]["mean"], arm["moves"]["mean"]
