"""One ply of the search: expand a batch of nodes into their distinct children, and back the children's values up.

A *node* is a position. A *child* is a board after a move, before the next disc is dealt, so one child stands for up to
seven nodes of the next ply. Its values are a row of eight, indexed by the disc in hand; entry 0 is for their mean.
"""

from collections.abc import Callable

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from playout.compiled import inline, kernel, subroutine
from playout.drop7.bitboard import BYTES, LANES, PLANES, SIZE, SLACK, WORDS, Board, canonical, load_boards, new_boards
from playout.drop7.draws import DISC_DOMAIN, K1, K2, REVEAL_DOMAIN, begin_draw, finish_draw, node_seed, scenario_count
from playout.drop7.positions import Positions
from playout.drop7.rules import (
    EVERY_SCENARIO,
    NO_COLUMN,
    QUEUE_ROOM,
    drop,
    outcome,
    outcome_board,
    outcome_boards,
    resolve,
    thread_queues,
)
from playout.lanes import (
    Lanes,
    Pointer,
    Vector,
    branchless,
    gather,
    items,
    lane_numbers,
    load,
    minimum,
    pointer,
    prefetch,
    signed,
    stack,
    store,
    to,
    where,
)

ALL_COLUMNS, ALL_DISCS = 0b1111111, 0b11111110  # a bit for each

# The first children are not boards. An edge leads to them if its column is not played, or if the game ends.
_UNPLAYED, _DEAD, _FIRST = 0, 1, 2
_FORKED = 0xFFFFFFFF  # in place of the one child of all scenarios

_CHILD_BITS = 20
_CHILD_MASK = (1 << _CHILD_BITS) - 1
_BLOCK = 32  # nodes resolved together: enough to fill the lanes, few enough to stay in the fastest caches
_ONE_BOARD = Vector(types.uint64, 4)
_EDGES, _SUMS, _COUNTS = Vector(types.uint32, 8), Vector(types.float64, 8), Vector(types.int64, 8)  # a lane to a column


class Ply:
    """Working memory for up to `room` nodes."""

    def __init__(self, strata: int, last: bool) -> None:
        # A larger batch finds more twins, but falls out of the processor's caches. That matters less above the leaves.
        most_children = (1 << 16) if last else (1 << 19)
        self.room = most_children // (SIZE * strata)
        self._nodes = self._children = 0
        nodes, children = self.room + SLACK, _FIRST + most_children + SLACK
        self._table = np.zeros(most_children // 2, np.uint32)
        self._scratch = np.empty((2, QUEUE_ROOM + SLACK), np.uint32)
        self._inputs = np.empty((3, nodes), np.uint8)
        self._hands = np.empty((strata + 1, nodes), np.uint8)
        self._points = np.empty((nodes, 8))
        self._edges = np.empty((nodes, strata + 1, 8), np.uint32)
        self._boards = new_boards(children)
        self._wanted = np.empty(children, np.uint8)
        self._values = np.empty((children, 8))
        self._work = np.zeros((0 if last else children, 8), np.int64)
        self._values[_UNPLAYED], self._work[:1] = -np.inf, -1

    def expand(
        self, nodes: Positions, columns: np.ndarray, part: slice, seed_depth: int, sampling: int, every_disc: bool
    ) -> None:
        """Plays out part of the nodes. `columns` has a bit for each column of the canonical board to play."""
        discs = nodes.discs[part]
        self._nodes = count = len(discs)
        self._inputs[0, :count], self._inputs[1, :count] = discs, columns[part]
        self._children = _expand(
            nodes.boards[part.start :],
            self._inputs,
            count,
            nodes.moves_left,
            seed_depth,
            sampling,
            thread_queues(),
            self._table,
            self._scratch,
            self._hands,
            self._points,
            self._edges,
            self._boards,
            self._wanted,
        )
        if every_disc:
            self._wanted[_FIRST : _FIRST + self._children], self._hands[:, :count] = ALL_DISCS, 1 << 0

    def simulated_moves(self) -> int:
        return int(np.count_nonzero(self._edges[: self._nodes, -1])) * (len(self._hands) - 1)

    def value_children(self, fill: Callable[..., None], moves_left: int) -> None:
        """Asks a leaf's `fill` about the children."""
        if self._children:
            fill(self._boards[_FIRST:], self._wanted[_FIRST:], self._children, moves_left, self._values[_FIRST:])

    def child_nodes(self, moves_left: int) -> tuple[Positions, np.ndarray]:
        """The nodes of the next ply, and the places to hand back to `set_children`."""
        return dealt(self._boards[_FIRST:], self._wanted[_FIRST:], self._children, moves_left)

    def set_children(self, places: np.ndarray, column_values: np.ndarray, work: np.ndarray) -> None:
        _keep_best(places, column_values, work, self._values[_FIRST:], self._work[_FIRST:])

    def back_up(self, game_over: float, every_disc: bool, values: np.ndarray, work: np.ndarray) -> None:
        """Fills in values[node, column], in the node's own orientation and -inf if not played, and adds to its work."""
        self._values[_DEAD] = game_over
        if every_disc:
            _average_discs(self._children, self._values[_FIRST:], self._work[_FIRST:])
        mirrored = self._inputs[2]
        _back_up(self._nodes, mirrored, self._hands, self._points, self._edges, self._values, self._work, values, work)


def dealt(boards: np.ndarray, wanted: np.ndarray, count: int, moves_left: int) -> tuple[Positions, np.ndarray]:
    """Each board once for every disc wanted with it, and the place of each in a flat table of eight values a board."""
    nodes = int(np.bitwise_count(wanted[:count]).sum())
    copies, discs, places = new_boards(nodes), np.empty(nodes, np.uint8), np.empty(nodes, np.int64)
    _deal(boards, wanted, count, copies, discs, places)
    return Positions(copies, discs, moves_left), places


@kernel
def _expand(
    boards: np.ndarray,
    inputs: np.ndarray,
    count: int,
    moves_left: int,
    seed_depth: int,
    sampling: int,
    queues: np.ndarray,
    table: np.ndarray,
    scratch: np.ndarray,
    hands: np.ndarray,
    points: np.ndarray,
    edges: np.ndarray,
    children: np.ndarray,
    wanted: np.ndarray,
) -> int:
    """Plays the columns of `count` nodes in every scenario, and returns the number of children.

    inputs[:, node]                the disc in hand, the columns to play and, filled in, whether the node was mirrored
    hands[scenario, node]          the next disc, as a bit; the last row has those of all scenarios
    points[node, column]           summed over the scenarios
    edges[node, scenario, column]  the child; the last row has the child of all scenarios, or _FORKED
    children[child]                its board
    wanted[child]                  a bit for each disc in hand with which its value is needed
    """
    strata, stride = len(hands) - 1, hands.shape[1]
    queue = pointer(queues, 0)
    block = min(_BLOCK, QUEUE_ROOM // (SIZE * strata))
    known = signed(_FIRST)
    for start in range(0, count, block):
        stop, dropped = min(count, start + block), signed(0)
        for first in range(start, stop, LANES):
            board, mirrored = canonical(load_boards(boards, first))
            store(inputs, 2 * stride + first, to(BYTES, mirrored))
            disc, node = to(PLANES, load(BYTES, inputs, first)), lane_numbers(PLANES) + first
            columns = where(node < stop, to(PLANES, load(BYTES, inputs, stride + first)), 0)
            seed = node_seed(board, to(WORDS, disc), moves_left, seed_depth)
            _deal_hands(seed ^ DISC_DOMAIN, sampling, pointer(hands, first), stride)
            for column in range(SIZE):
                played, slot = where(columns >> column & 1 != 0, to(PLANES, column), NO_COLUMN), node * 8 + column
                dropped = drop(queue, dropped, board, disc, played, seed ^ REVEAL_DOMAIN, slot, EVERY_SCENARIO)
        for index in range(start, stop):
            store(points, 8 * index, to(_SUMS, 0))
            store(edges, 8 * (index * (strata + 1) + strata), to(_EDGES, _UNPLAYED))

        settled = resolve(queue, dropped, moves_left, sampling)
        hashes, found = pointer(scratch, 0), pointer(scratch, scratch.shape[1])
        for first in range(0, settled, LANES):
            board, game_over = outcome_boards(queue, first)
            store(hashes, first, _hash(board))
            store(found, first, to(WORDS, game_over) * _DEAD)
        known = _find_children(
            queue,
            settled,
            hashes,
            found,
            known,
            pointer(table, 0),
            len(table),
            pointer(children, 0),
            pointer(wanted, 0),
        )
        _link(
            queue,
            settled,
            found,
            strata,
            pointer(hands, 0),
            stride,
            pointer(points, 0),
            pointer(edges, 0),
            pointer(wanted, 0),
        )
    return known - _FIRST


@inline
def _deal_hands(key: Lanes, sampling: int, hands: Pointer, stride: int) -> None:
    begun, all_dealt = begin_draw(key, to(WORDS, 1), sampling), to(WORDS, 0)
    strata = scenario_count(sampling)
    for scenario in range(strata):
        dealt = 1 << finish_draw(begun, to(WORDS, scenario), sampling)
        store(hands, scenario * stride, to(BYTES, dealt))
        all_dealt |= dealt
    store(hands, strata * stride, to(BYTES, all_dealt))


@inline
def _hash(board: Board) -> Lanes:
    """Built from products of 32-bit numbers, the widest that every processor multiplies across lanes."""
    first, second = board.ones + (board.covers << 7) * 3, board.twos + (board.fours << 7) + (board.fours >> 5)
    total = (first & 0xFFFFFFFF) * K1 + (first >> 32) * K2
    total += (second & 0xFFFFFFFF) * 0x2C1B3C6D + (second >> 32) * 0x297A2D39
    total = ((total ^ total >> 32) & 0xFFFFFFFF) * K1
    return to(WORDS, total ^ total >> 32)


@subroutine
def _find_children(
    queue: Pointer,
    count: int,
    hashes: Pointer,
    found: Pointer,
    known: int,
    table: Pointer,
    table_size: int,
    children: Pointer,
    wanted: Pointer,
) -> int:
    """Sets `found` to the child of each outcome, where it does not yet say _DEAD. Returns the new number of children.

    An entry of the table is a child under the top bits of its hash. It only suggests a twin, which is then compared,
    so what earlier batches left there can do no harm. Twins come unpredictably, so nothing branches on them, and
    fetching one does not wait for `known`.
    """
    for index in range(count):
        prefetch(table, hashes[index] & table_size - 1)
    for index in range(count):
        code, board = signed(hashes[index]), outcome_board(queue, index)
        entry = pointer(table, code & table_size - 1)
        twin = entry[0] ^ code & ~_CHILD_MASK
        twin = branchless(twin <= _CHILD_MASK, twin, 0)  # a different hash leaves a number that is too large
        old, new = pointer(children, 4 * twin), pointer(children, 4 * known)
        unlike = old[0] ^ board[0] | old[1] ^ board[1] | old[2] ^ board[2] | old[3] ^ board[3]
        is_new = (unlike != 0) | (twin < _FIRST) | (twin >= known)
        new[0], new[1], new[2], new[3] = board
        wanted[known] = 0
        child = branchless(is_new, known, twin)
        entry[0] = code & ~_CHILD_MASK | child
        if found[index] != _DEAD:
            found[index] = child
            known += is_new
    return known


@subroutine
def _link(
    queue: Pointer,
    count: int,
    found: Pointer,
    strata: int,
    hands: Pointer,
    stride: int,
    points: Pointer,
    edges: Pointer,
    wanted: Pointer,
) -> None:
    for index in range(count):
        move, child = outcome(queue, index), signed(found[index])
        node, row, shared = move.slot >> 3, min(move.scenario, strata), move.scenario == EVERY_SCENARIO
        column_edges = pointer(edges, 8 * strata * node + move.slot)
        column_edges[8 * strata] = _FORKED
        column_edges[8 * row] = child
        points[move.slot] += move.points * (strata if shared else 1)
        wanted[child] |= hands[row * stride + node]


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
    """At the last ply `child_work` is empty, and each living child costs one unit."""
    strata, stride = len(hands) - 1, hands.shape[1]
    means, spent = stack(_SUMS, 1), stack(_COUNTS, 1)
    for node in range(count):
        rows = pointer(edges, 8 * (strata + 1) * node)
        shared, total = load(_EDGES, rows, 8 * strata), load(_SUMS, points, 8 * node)
        units, deeper = to(_EDGES, 0), to(_COUNTS, 0)
        for scenario in range(strata):
            child = where(shared == _FORKED, load(_EDGES, rows, 8 * scenario), shared)
            disc = trailing_zeros(signed(pointer(hands, node)[scenario * stride]))
            total += gather(pointer(child_values, disc), child << 3)
            if len(child_work):
                deeper += gather(pointer(child_work, disc), child << 3) + 1
            else:
                units += minimum(child, _FIRST)  # 0 if unplayed, 1 for a fatal move, 2 for a move and a leaf
        means[0], spent[0] = total / strata, deeper + to(_COUNTS, units)
        node_work = 0
        for column in range(SIZE):
            pointer(values, SIZE * node)[column] = items(means)[SIZE - 1 - column if mirrored[node] else column]
            node_work += items(spent)[column]
        work[node] += node_work


@kernel
def _deal(
    children: np.ndarray, wanted: np.ndarray, count: int, boards: np.ndarray, discs: np.ndarray, places: np.ndarray
) -> None:
    node = 0
    for child in range(count):
        pending = signed(wanted[child])
        while pending:
            disc = trailing_zeros(pending)
            pending &= pending - 1
            store(boards, 4 * node, load(_ONE_BOARD, children, 4 * child))
            discs[node], places[node] = disc, 8 * child + disc
            node += 1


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
def _average_discs(count: int, values: np.ndarray, work: np.ndarray) -> None:
    for child in range(count):
        total, spent = 0.0, 0
        for disc in range(1, SIZE + 1):
            total += values[child, disc]
            spent += work[child, disc] if len(work) else 0
        values[child, 0] = total / SIZE
        if len(work):
            work[child, 0] = spent
