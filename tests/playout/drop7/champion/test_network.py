import pickle

import numpy as np
import pytest

from playout.drop7.bitboard import SLACK
from playout.drop7.champion import kernels
from playout.drop7.champion.network import FULL_WORTH, Network, aligned_rows
from playout.drop7.positions import Positions
from tests.playout.drop7.champion import reference
from trialbook.errors import UserError


@pytest.fixture(scope="module")
def network():
    dice, made = np.random.default_rng(1), Network()
    made.table[...] = dice.integers(-100, 100, made.table.shape)
    made.heads[...] = dice.uniform(-0.2, 0.2, made.heads.shape)
    return made


def real_weights(network):
    return network.table / kernels.ONE, network.heads.astype(np.float64)


def test_values_are_those_of_the_plain_network(network):
    weights, found, expected = real_weights(network), [], []
    for positions in reference.random_positions(range(6)):
        found += list(network(positions) / FULL_WORTH)
        expected += [reference.worth(*weights, cells, positions.moves_left) for cells in positions.cells]
    assert len(found) > 100 and np.ptp(expected) > 0.1
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_value_depends_on_neither_orientation_disc_nor_batch(network):
    for positions in reference.random_positions(range(70), every=3):
        values = network(positions)
        image = Positions.of(positions.cells[::-1, :, ::-1], 3, positions.moves_left)
        assert np.array_equal(network(image)[::-1], values)
        assert network(positions[-1])[0] == values[-1]


def test_the_gradient_is_the_slope_of_the_plain_network(network):
    positions, target = reference.random_positions([7])[17], 0.9
    gradients = aligned_rows(len(network.table), np.float32), aligned_rows(len(network.heads), np.float32)
    touched, moves_left = np.zeros(len(network.table), np.uint8), np.full(1 + SLACK, positions.moves_left, np.uint16)
    squares = kernels.add_gradient(
        positions.boards, moves_left, np.array([target]), network.table, network.heads, *gradients, touched
    )
    error = network(positions)[0] / FULL_WORTH - target
    assert squares == pytest.approx(error**2)
    assert touched[gradients[0].any(axis=1)].all()

    # A sum of exactly zero is on the kink, where the kernel takes the slope from below.
    weights, dice = real_weights(network), np.random.default_rng(2)
    weights[0][kernels.OWN : kernels.FIRST_SETTING : kernels.ROLES] -= 1e-3 / kernels.ONE
    before = reference.output(*weights, positions.cells[0], positions.moves_left)
    parts = [(0, slice(role, kernels.FIRST_SETTING, kernels.ROLES)) for role in range(kernels.ROLES)]
    for which, rows in [*parts, (0, slice(kernels.FIRST_SETTING, None)), (1, slice(None))]:
        moved = [array.copy() for array in weights]
        nudge = dice.uniform(-1e-8, 1e-8, moved[which][rows].shape)
        moved[which][rows] += nudge
        change = reference.output(*moved, positions.cells[0], positions.moves_left) - before
        assert (gradients[which][rows] * nudge).sum() == pytest.approx(error * change, rel=1e-3, abs=0)


def test_it_survives_a_file_and_a_pickle(network, tmp_path):
    network.write(tmp_path / "net.d7c")
    positions = reference.random_positions(range(9))[12]
    for copy in (Network.read(tmp_path / "net.d7c"), pickle.loads(pickle.dumps(network))):
        assert np.array_equal(copy(positions), network(positions))
        assert copy.describe() == network.describe()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"", "expected the format D7CHAMP1"),
        (lambda content: b"D7CHAMP2" + content[8:], "expected the format D7CHAMP1"),
        (lambda content: content[:12] + b"\x80" + content[13:], "rows of 64 weights"),
        (lambda content: content[:-1], "bytes"),
        (lambda content: content + b"\n", "bytes"),
        (lambda content: content[:-4] + np.float32("nan").tobytes(), "damaged"),
    ],
)
def test_a_bad_file_is_refused_by_name(network, tmp_path, damage, cause):
    path = tmp_path / "net.d7c"
    network.write(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match=rf"net\.d7c: .*{cause}"):
        Network.read(path)
