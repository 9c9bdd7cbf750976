"""Every random disc, in real games and in the search's scenarios. Each is a pure function of a key and a count."""

from numba import types

from playout.compiled import inline
from playout.drop7.bitboard import LANES, PLANES, SIZE, WORDS, Board
from playout.lanes import Lanes, Vector, floor, minimum, to

K1, K2 = 0x9E3779B9, 0x85EBCA6B
HAND_DOMAIN, REVEAL_DOMAIN, DISC_DOMAIN = 0x4E455854, 0x5245564C, 0x44495343
POLICY_SEED = 0xD7075EED

# Kernels are told how to draw by one number, the *sampling*: a number of strata, `crossed(strata)`, or this.
REAL_GAME = 0

_REALS = Vector(types.float64, LANES)
_SIGNED = Vector(types.int32, LANES)
_FNV_START, _FNV_PRIME = 0x811C9DC5, 0x01000193


def crossed(strata: int) -> int:
    """A sampling of 7, 14, ... 49 scenarios. Scenario 7b + a shifts draw k by a + (k - 1)b, an orthogonal array: with
    all 49, any two draws of a move meet in every pair of discs. Plain strata shift all draws together.
    """
    return -strata


@inline
def scenario_count(sampling: int) -> int:
    return abs(sampling)


@inline
def mix32(word: Lanes) -> Lanes:
    word = (word ^ word >> 16) * 0x7FEB352D
    word = (word ^ word >> 15) * 0x846CA68B
    return word ^ word >> 16


@inline
def mulberry32(state: Lanes, number: Lanes) -> Lanes:
    """Output `number`, from 1, of the Mulberry32 generator."""
    word = state + number * 0x6D2B79F5
    word = (word ^ word >> 15) * (word | 1)
    word ^= word + (word ^ word >> 7) * (word | 61)
    return word ^ word >> 14


@inline
def below(word: Lanes, limit: Lanes) -> Lanes:
    """Scales a random word to 0 .. limit - 1."""
    return to(WORDS, to(PLANES, word) * limit >> 32)


@inline
def dealt_disc(seed: Lanes, move: int) -> Lanes:
    """The disc in hand at a real game's move, counted from 1."""
    return below(mix32(seed ^ move * K1 ^ HAND_DOMAIN), SIZE) + 1


@inline
def reveal_key(seed: Lanes, move: int) -> Lanes:
    """The key of the reveals of a real game's move."""
    return mix32(seed ^ move * K2 ^ REVEAL_DOMAIN)


@inline
def node_seed(board: Board, disc: Lanes, moves_left: int, depth: int) -> Lanes:
    """The seed of a canonical position's scenarios."""
    digest = to(WORDS, _FNV_START)
    for row in range(SIZE):
        for first, width in ((0, 4), (4, 3)):  # a word holds four columns
            shift = 8 * first + row
            codes = to(WORDS, 0x01010101)
            for plane in range(4):
                codes += (to(WORDS, board[plane] >> shift) & 0x01010101) << plane
            for column in range(width):
                digest = (digest ^ codes >> 8 * column & 0xFF) * _FNV_PRIME
    return mix32((digest ^ disc) * _FNV_PRIME ^ moves_left ^ POLICY_SEED ^ (depth + 1) * K2)


@inline
def begin_draw(key: Lanes, number: Lanes, sampling: int) -> Lanes:
    """The part of draw `number`, from 1, that all scenarios share. `finish_draw` turns it into a disc."""
    if sampling == REAL_GAME:
        return below(mulberry32(key, number), SIZE)
    word = mix32(key ^ number * K2)
    if sampling < 0:
        return word % SIZE | number - 1 << 3
    return word % SIZE if sampling == SIZE else word


@inline
def finish_draw(begun: Lanes, scenario: Lanes, sampling: int) -> Lanes:
    if sampling in (REAL_GAME, SIZE):  # one disc to a stratum, so the jitter cannot matter
        stratum = begun + scenario
        return minimum(stratum, stratum - SIZE) + 1
    if sampling < 0:
        sevens = scenario * 37 >> 8  # scenario // 7, below 49
        return (scenario + (begun & 7) + (begun >> 3) * sevens) % SIZE + 1
    turns = to(_REALS, begun) + to(_REALS, scenario)
    stratum = turns - floor(turns / sampling) * sampling
    jitter = to(_REALS, mix32(begun ^ (scenario + 1) * K1)) / 2.0**32
    return to(WORDS, to(_SIGNED, SIZE * ((stratum + jitter) / sampling))) + 1
