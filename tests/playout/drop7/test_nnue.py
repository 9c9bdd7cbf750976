import hashlib
import json
import struct

import numpy as np
import pytest

from playout.drop7 import NnueLeaf, Search, nnue
from tests.playout.drop7.reference import random_positions
from tests.playout.support import json_lines, playout


@pytest.fixture(scope="module")
def seeded():
    return nnue.initial_weights(0x0E701E53)


def in_the_specified_order(weights, positions):
    net = nnue.layers(weights)
    hidden = np.tile(net.b0, (len(positions), 1))
    for feature in nnue.features(positions.canonical()).T:
        hidden += net.w0[feature]
    second = np.tile(net.b1, (len(positions), 1))
    for signal, column in zip(np.maximum(hidden, 0).T, net.w1.T, strict=True):
        second += signal[:, None] * column
    output = np.tile(net.b2, len(positions))
    for signal, weight in zip(np.maximum(second, 0).T, net.w2, strict=True):
        output += signal * weight
    return 17_000.0 * output.astype(np.float64)


def test_the_published_games(tmp_path, seeded):
    nnue.write_weights(tmp_path / "seeded.bin", seeded)
    nnue.write_weights(tmp_path / "zero.bin", 0 * seeded)
    policies = [f"nnue-d3s7={tmp_path / name}" for name in ("seeded.bin", "zero.bin")]
    playout("drop7", "play", *policies, "--first-seed", "0xa5277050", "--games", 1, "--out", tmp_path / "out")

    games = [(row["arm"], row["score"], row["moves"]) for row in json_lines(tmp_path / "out/games.jsonl")]
    assert games == [("nnue-d3s7=seeded.bin", 129_529, 40), ("nnue-d3s7=zero.bin", 181_915, 55)]
    text, content = (tmp_path / "out/analysis.json").read_text(), (tmp_path / "seeded.bin").read_bytes()
    assert len(content) == 2_287_636
    assert json.loads(text)["config"]["policies"][0]["weightsSha256"] == hashlib.sha256(content).hexdigest()
    assert tmp_path.name not in text


@pytest.mark.parametrize("moves_left", [1, 5])
def test_values_agree_with_the_specified_sums_to_rounding(seeded, moves_left):
    weights = seeded + np.random.default_rng(1).normal(0, 0.02, len(seeded)).astype(np.float32)  # biases too
    positions = random_positions(moves_left, 700, moves_left)
    expected = in_the_specified_order(weights, positions)
    assert expected.std() > 300
    np.testing.assert_allclose(NnueLeaf(weights)(positions), expected, rtol=0, atol=17_000 * 1e-6)


def test_a_value_never_depends_on_the_batch(seeded):
    leaf, positions = NnueLeaf(seeded), random_positions(2, 100, 3)
    assert leaf(positions).tolist() == [leaf(positions[index])[0] for index in range(100)]
    one_disc_at_a_time = Search(2, leaf=lambda leaves: leaf(leaves)).analyse(positions[:10])
    assert (Search(2, leaf=leaf).analyse(positions[:10]).values == one_disc_at_a_time.values).all()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-1], "truncated: it has 2,287,635 of 2,287,636 bytes"),
        (lambda content: content + b"\n", "longer than"),
        (lambda content: b"", "not an NNUE weights file"),
        (lambda content: b"D7NNUE02" + content[8:], "not an NNUE weights file"),
        (lambda content: content[:8] + struct.pack("<I", 128) + content[12:], "128 and 32 units"),
        (lambda content: content[:-4] + struct.pack("<f", np.nan), "weight 571904 is nan"),
        (lambda content: content[:16] + struct.pack("<f", -np.inf) + content[20:], "weight 0 is -inf"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, seeded, damage, cause):
    path = tmp_path / "net.bin"
    nnue.write_weights(path, seeded)
    path.write_bytes(damage(path.read_bytes()))
    output = playout("drop7", "play", f"nnue-d1s7={path}", "--first-seed", 0, "--out", tmp_path / "out", status=1)
    assert str(path) in output
    assert cause in output
    assert not (tmp_path / "out").exists()
