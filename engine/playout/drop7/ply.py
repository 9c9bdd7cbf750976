"""One ply of the search: expand a batch of nodes into their distinct children, and back values up.

A *node* is a position. A *child* is a board after a move, before the next disc is dealt, so one child stands for up to
seven nodes of the next ply. Its values are a row of eight, indexed by the disc in hand.
"""

from collections.abc import Callable

import numpy as np
from numba import types

from playout.compiled import inline, kernel
from playout.drop7.bitboard import (
    CENTRE_ORDER,
    LANES,
    PLANES,
    SIZE,
    SLACK,
    WORDS,
    Board,
    canonical,
    load_boards,
    new_boards,
)
from playout.drop7.draws import DISC_DOMAIN, K1, K2, REVEAL_DOMAIN, begin_draw, finish_draw, node_seed
from playout.drop7.positions import Positions
from playout.drop7.rules import (
    EVERY_SCENARIO,
    QUEUE_ROOM,
    drop,
    outcome,
    outcome_board,
    outcome_boards,
    resolve,
    thread_queues,
)
from playout.lanes import Lanes, Pointer, Vector, items, lane_numbers, load, pointer, stack, store, to, where

GAME_OVER = -1_000_000.0
TIE = 1e-6  # values this close are equal, whatever the order of their sums
DEAD = 0  # the child that stands for every finished game
ILLEGAL = -1  # in place of a column's points

_BLOCK = 64  # nodes resolved together: enough to fill the lanes, few enough to stay in the fastest caches
_BYTES = Vector(types.uint8, LANES)
_NO_COLUMN = 7


class Ply:
    """Working memory for up to `room` nodes."""

    def __init__(self, strata: int, last: bool) -> None:
        # A larger batch finds more twins, but falls out of the processor's caches. That matters less above the leaves.
        most_children = (1 << 17) if last else (1 << 19)
        self.room = most_children // (SIZE * strata)
        self.nodes = self.children = 0
        nodes, children = self.room + SLACK, most_children + 1 + SLACK
        self._table = np.zeros(most_children // 2, np.uint32)
        self._hashes = np.empty(QUEUE_ROOM + SLACK, np.uint32)
        self._mirrored = np.empty(nodes, np.uint8)
        self._hands = np.empty((strata + 1, nodes), np.uint8)
        self._points = np.empty((nodes, 8), np.int64)
        self._edges = np.empty((nodes, 8, strata), np.uint32)
        self._boards = new_boards(children)
        self._wanted = np.empty(children, np.uint8)
        self._values = np.empty((children, 8))
        self._work = np.zeros((0 if last else children, 8), np.int64)

    def expand(self, nodes: Positions, first: int, depth: int) -> None:
        """Plays out as many nodes as there is room for, from `first` on."""
        self.nodes = min(self.room, len(nodes) - first)
        discs = np.empty(self.nodes + SLACK, np.uint8)
        discs[: self.nodes] = nodes.discs[first : first + self.nodes]
        self.children = -1 + _expand(
            nodes.boards[first:],
            discs,
            self.nodes,
            nodes.moves_left,
            depth,
            thread_queues(),
            self._table,
            self._hashes,
            self._mirrored,
            self._hands,
            self._points,
            self._edges,
            self._boards,
            self._wanted,
        )

    def simulated_moves(self) -> int:
        return int(np.count_nonzero(self._points[: self.nodes] != ILLEGAL)) * self._edges.shape[2]

    def value_children(self, fill: Callable[..., None], moves_left: int) -> None:
        """Asks a leaf's `fill` about the children."""
        if self.children:
            fill(self._boards[1:], self._wanted[1:], self.children, moves_left, self._values[1:])

    def child_nodes(self, moves_left: int) -> tuple[Positions, np.ndarray]:
        """The nodes of the next ply, and the places to hand back to `set_children`."""
        return dealt(self._boards[1:], self._wanted[1:], self.children, moves_left)

    def set_children(self, places: np.ndarray, column_values: np.ndarray, work: np.ndarray) -> None:
        _keep_best(places, column_values, work, self._values[1:], self._work[1:])

    def back_up(self, values: np.ndarray, work: np.ndarray) -> None:
        _back_up(
            self.nodes, self._mirrored, self._hands, self._points, self._edges, self._values, self._work, values, work
        )


def dealt(boards: np.ndarray, wanted: np.ndarray, count: int, moves_left: int) -> tuple[Positions, np.ndarray]:
    """Each board once for every disc wanted with it, and the place of each in a flat table of eight values a board."""
    most = SIZE * count + 1
    copies, discs, places = np.empty((most + SLACK, 4), np.uint64), np.empty(most, np.uint8), np.empty(most, np.int64)
    nodes = _deal(boards, wanted, count, copies, discs, places)
    copies[nodes : nodes + SLACK] = 0
    return Positions(copies, discs[:nodes], moves_left), places[:nodes]


def choose(positions: Positions, values: np.ndarray) -> np.ndarray:
    """The best column of each position. A tie goes to the first in centre order on the canonical board."""
    columns = np.empty(len(positions), np.int64)
    _choose(positions.boards, values, columns)
    return columns


@kernel
def _expand(
    boards: np.ndarray,
    discs: np.ndarray,
    count: int,
    moves_left: int,
    depth: int,
    queues: np.ndarray,
    table: np.ndarray,
    hashes: np.ndarray,
    mirrored: np.ndarray,
    hands: np.ndarray,
    points: np.ndarray,
    edges: np.ndarray,
    children: np.ndarray,
    wanted: np.ndarray,
) -> int:
    """Plays every column of `count` nodes in every scenario, and returns the number of children, DEAD included.

    Fills in:
    mirrored[node]                 whether the node was mirrored to make it canonical; columns are the canonical ones
    hands[scenario, node]          the next disc; the last row has a bit for each disc that any scenario deals
    points[node, column]           the sum over the scenarios, or ILLEGAL
    edges[node, column, scenario]  the child
    children[child]                its board
    wanted[child]                  a bit for each disc in hand with which its value is needed
    """
    strata, stride = edges.shape[2], hands.shape[1]
    moves = pointer(queues, 0)
    block = min(_BLOCK, QUEUE_ROOM // (SIZE * strata))
    known = DEAD + 1
    for start in range(0, count, block):
        stop, dropped = min(count, start + block), 0
        for first in range(start, stop, LANES):
            board, flipped = canonical(load_boards(boards, first))
            store(mirrored, first, to(_BYTES, flipped))
            disc = load(_BYTES, discs, first)
            seed = node_seed(board, to(WORDS, disc), moves_left, depth)
            _deal_hands(seed ^ DISC_DOMAIN, strata, pointer(hands, first), stride)
            node = lane_numbers(PLANES) + first
            for column in range(SIZE):
                columns, slot = where(node < stop, to(PLANES, column), _NO_COLUMN), node * 8 + column
                key = seed ^ REVEAL_DOMAIN
                dropped = drop(moves, dropped, board, to(PLANES, disc), columns, key, slot, EVERY_SCENARIO)
        for slot in range(8 * start, 8 * stop):
            pointer(points, 0)[slot] = ILLEGAL
        outcomes = resolve(moves, dropped, moves_left, strata)
        for first in range(0, outcomes, LANES):
            store(hashes, first, _hash(outcome_boards(moves, first)) & len(table) - 1)
        known = _record(moves, outcomes, known, table, hashes, hands, points, edges, children, wanted)
    return known


@inline
def _deal_hands(key: Lanes, strata: int, hands: Pointer, stride: int) -> None:
    begun, dealt = begin_draw(key, to(WORDS, 1), strata), to(WORDS, 0)
    for scenario in range(strata):
        disc = finish_draw(begun, to(WORDS, scenario), strata)
        store(hands, scenario * stride, to(_BYTES, disc))
        dealt |= 1 << disc
    store(hands, strata * stride, to(_BYTES, dealt))


@inline
def _hash(board: Board) -> Lanes:
    """Built from products of 32-bit numbers, the widest that every processor multiplies across lanes."""
    mixed = board.ones + (board.covers << 7) ^ (board.twos << 3) + board.covers ^ (board.fours << 5) + board.twos
    other = board.ones ^ board.fours >> 1
    total = (mixed & 0xFFFFFFFF) * K1 + (mixed >> 32) * K2 + ((other ^ other >> 29) & 0xFFFFFFFF) * 0x2C1B3C6D
    return to(WORDS, ((total ^ total >> 32) & 0xFFFFFFFF) * K1 >> 32 ^ total >> 24)


@inline
def _record(
    moves: Pointer,
    outcomes: int,
    known: int,
    table: np.ndarray,
    hashes: np.ndarray,
    hands: np.ndarray,
    points: np.ndarray,
    edges: np.ndarray,
    children: np.ndarray,
    wanted: np.ndarray,
) -> int:
    """Links each outcome to its child. The table only suggests a twin, so its old contents can do no harm."""
    strata, stride = edges.shape[2], hands.shape[1]
    for index in range(outcomes):
        move, board = outcome(moves, index), outcome_board(moves, index)

        entry = pointer(table, pointer(hashes, index)[0])
        twin = np.int64(entry[0])
        old, new = pointer(children, 4 * twin), pointer(children, 4 * known)
        unlike = old[0] ^ board[0] | old[1] ^ board[1] | old[2] ^ board[2] | old[3] ^ board[3]
        is_new = (unlike != 0) | (twin >= known) | (twin == DEAD)
        new[0], new[1], new[2], new[3] = board
        pointer(wanted, known)[0] = 0
        child = known if is_new else twin
        entry[0] = child
        if move.game_over:
            child = DEAD
        else:
            known += is_new

        links, total = pointer(edges, move.slot * strata), pointer(points, move.slot)
        dealt = pointer(hands, move.slot >> 3)
        if move.scenario == EVERY_SCENARIO:
            for scenario in range(strata):
                links[scenario] = child
            total[0] = strata * move.points
            pointer(wanted, child)[0] |= dealt[strata * stride]
        else:
            links[move.scenario] = child
            total[0] = max(total[0], 0) + move.points
            pointer(wanted, child)[0] |= 1 << dealt[move.scenario * stride]
    return known


@kernel
def _back_up(
    count: int,
    mirrored: np.ndarray,
    hands: np.ndarray,
    points: np.ndarray,
    edges: np.ndarray,
    child_values: np.ndarray,
    child_work: np.ndarray,
    values: np.ndarray,
    work: np.ndarray,
) -> None:
    """Fills in values[node, column], in the node's own orientation and -inf if illegal, and work[node].

    At the last ply `child_work` is empty, and each living child costs one unit.
    """
    strata, stride = edges.shape[2], hands.shape[1]
    last_ply = len(child_work) == 0
    child_values[DEAD] = GAME_OVER
    for node in range(count):
        dealt, spent = pointer(hands, node), 0
        for column in range(SIZE):
            total, value = points[node, column], -np.inf
            if total != ILLEGAL:
                links, value = pointer(edges, (8 * node + column) * strata), np.float64(total)
                for scenario in range(strata):
                    child = np.int64(links[scenario])
                    at = 8 * child + dealt[scenario * stride]
                    value += pointer(child_values, at)[0]
                    spent += 1 + (child != DEAD if last_ply else pointer(child_work, at)[0])
            values[node, SIZE - 1 - column if mirrored[node] else column] = value / strata
        work[node] = spent


@kernel
def _deal(
    children: np.ndarray, wanted: np.ndarray, count: int, boards: np.ndarray, discs: np.ndarray, places: np.ndarray
) -> int:
    nodes = 0
    for child in range(count):
        for disc in range(1, SIZE + 1):
            for plane in range(4):
                boards[nodes, plane] = children[child, plane]
            discs[nodes], places[nodes] = disc, 8 * child + disc
            nodes += wanted[child] >> disc & 1
    return nodes


@kernel
def _keep_best(
    places: np.ndarray, column_values: np.ndarray, node_work: np.ndarray, values: np.ndarray, work: np.ndarray
) -> None:
    for node in range(len(places)):
        best = column_values[node, 0]
        for column in range(1, SIZE):
            best = max(best, column_values[node, column])
        pointer(values, places[node])[0], pointer(work, places[node])[0] = best, node_work[node]


@kernel
def _choose(boards: np.ndarray, values: np.ndarray, columns: np.ndarray) -> None:
    mirrored = stack(_BYTES, 1)
    for node in range(len(columns)):
        if node % LANES == 0:
            mirrored[0] = to(_BYTES, canonical(load_boards(boards, node))[1])
        best, columns[node] = -np.inf, -1
        for column in range(SIZE):
            best = max(best, values[node, column])
        for rank in range(SIZE - 1, -1, -1):
            column = SIZE - 1 - CENTRE_ORDER[rank] if items(mirrored)[node % LANES] else CENTRE_ORDER[rank]
            if values[node, column] >= best - TIE and best > -np.inf:
                columns[node] = column
