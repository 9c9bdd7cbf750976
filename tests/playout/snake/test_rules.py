import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playout.snake.board import Board
from playout.snake.games import Games, Playing
from playout.snake.players import NetworkPlayer, SafePlayer
from tests.playout.snake.reference import Snake, splitmix
from tests.playout.snake.support import RECKLESS, STRONG, by_weights

PLAYERS = [SafePlayer(), NetworkPlayer(by_weights(STRONG)), NetworkPlayer(by_weights(RECKLESS))]


def test_the_reference_draws_are_splitmix64():
    assert splitmix(0, 1) == 0xE220A8397B1DCDAF


@given(st.integers(3, 32), st.integers(3, 32), st.integers(0, 2**63 - 1), st.lists(st.integers(0, 2), max_size=40))
def test_any_turns_on_any_board_agree_with_the_reference(width, height, seed, turns):
    games, reference = Games(Board(width, height), [seed]), Snake(width, height, seed)
    assert games.picture() == reference.picture()
    for turn in turns:
        games.follow([turn])
        if reference.ending == "playing":
            reference.move(turn)
        assert games.picture() == reference.picture()


def follow_with_reference(player, board, seed, most_moves, sensed_share=1.0):
    playing, reference, chance = Playing(player, board, [seed]), Snake(*board, seed), random.Random(seed)
    while reference.ending == "playing" and reference.moves < most_moves:
        [[turn]] = playing.advance(1).tolist()
        if chance.random() < sensed_share:
            assert playing.values[0, :18].tolist() == pytest.approx(reference.readings())
            assert playing.values[0, :18].max() <= 1
        reference.move(turn)
        assert playing.picture() == reference.picture()
    return reference.ending


def test_whole_games_and_their_sensors_agree_with_the_reference():
    endings = {
        follow_with_reference(player, board, seed, 10_000)
        for player in PLAYERS
        for board in (Board(3, 3), Board(4, 4), Board(6, 5))
        for seed in range(4)
    }
    assert endings == {"won", "died", "stalled"}


def test_a_whole_game_on_the_usual_board_agrees_with_the_reference():
    assert follow_with_reference(PLAYERS[1], Board(), 1, 30_000, sensed_share=0.3) != "playing"


@settings(max_examples=12)
@given(st.sampled_from([(32, 32), (31, 4), (3, 32), (7, 8), (15, 8), (20, 20)]), st.integers(0, 2**32))
def test_sensors_see_across_the_words_of_any_board(size, seed):
    follow_with_reference(PLAYERS[1], Board(*size), seed, 400, sensed_share=0.05)


def test_the_largest_board_holds_a_snake_as_long_as_itself():
    playing = Playing(SafePlayer(), Board(32, 32), [0])
    playing.finish()
    picture = playing.picture()
    assert len(set(picture.body)) == picture.score + 1 > 1000


def test_circling_stalls_after_300_moves():
    seed = next(seed for seed in range(99) if circled(seed).score == 0 and circled(seed).ending != "died")
    assert circled(seed)[3:] == (300, "stalled")


def circled(seed):
    games = Games(Board(), [seed])
    games.follow([0] * 1000)
    return games.picture()


def test_starts_and_fruit_are_spread_evenly():
    games = Games(Board(3, 3), range(9000))
    pictures = [games.picture(number) for number in range(9000)]
    for counts in (Counter(each.body[0] for each in pictures), Counter(each.fruit for each in pictures)):
        assert len(counts) == 9 and all(880 < count < 1120 for count in counts.values())


def test_the_safe_player_never_dies_and_nearly_fills_the_board():
    playing = Playing(SafePlayer(), Board(), range(300))
    playing.finish()
    assert {playing.picture(number).ending for number in range(300)} == {"won", "stalled"}
    assert playing.records["score"].mean() > 97
