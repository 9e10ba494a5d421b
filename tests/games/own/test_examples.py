"""The examples, against plain twins that never change the viewpoint."""

import numpy as np
import pytest
from hex import Hex
from kalah import Kalah
from knapsack import CAPACITY, Knapsack
from pig import Pig
from twenty48 import Twenty48

from azasync import Position, check_game
from azasync.games.pictures.diagram import cells_of, diagram, last_move_cells


@pytest.mark.parametrize("game", [Kalah(), Kalah(12), Hex(), Hex(2)], ids=["kalah", "kalah-12", "hex", "hex-2"])
def test_it_conforms(game):
    check_game(game, games=2)


def sow(rows, stores, mover, pit):
    """One move of Kalah. Returns who moves next."""
    ring = [(mover, i) for i in range(6)] + [None] + [(1 - mover, i) for i in range(6)]
    seeds, rows[mover][pit] = rows[mover][pit], 0
    for place in range(pit + 1, pit + 1 + seeds):
        if last := ring[place % 13]:
            rows[last[0]][last[1]] += 1
        else:
            stores[mover] += 1
    if last and last[0] == mover and rows[mover][last[1]] == 1 and rows[1 - mover][5 - last[1]]:
        stores[mover] += 1 + rows[1 - mover][5 - last[1]]
        rows[mover][last[1]] = rows[1 - mover][5 - last[1]] = 0
    return 1 - mover if last else mover


@pytest.mark.parametrize("seeds", [4, 9])
def test_kalah_is_played_and_drawn_as_on_a_real_board(seeds):
    rng = np.random.default_rng(0)
    for _ in range(10):
        position, rows, stores, mover = Position.start(Kalah(seeds)), [[seeds] * 6, [seeds] * 6], [0, 0], 0
        while all(map(any, rows)):
            assert (position.mover, position.legal_actions) == (mover, np.flatnonzero(rows[mover]).tolist())
            pit = rng.choice(position.legal_actions)
            mover = sow(rows, stores, mover, pit)
            position = position.play(str(pit + 1))
            shown = [int(cell.text) for cell in sorted(cells_of(position)) if not cell.is_label]
            assert shown == [*rows[1][::-1], stores[1], stores[0], *rows[0]]
        totals = [store + sum(row) for store, row in zip(stores, rows, strict=True)]
        assert position.result == np.sign(totals[position.mover] - totals[1 - position.mover])


def test_moving_again_needs_no_pass():
    game = Kalah()
    position = game.parse_position("3 6 1")  # South's first move ends in the store.
    assert [each.mover for each in position.history()] == [0, 0, 1, 0] and game.position_name(position) == "361"
    again = game.parse_position("3")
    assert cells_of(again)[last_move_cells(again).target][2:] == ("0", 0, 2, False)


def joins(stones, axis, size):
    reached = {stone for stone in stones if stone[axis] == 0}
    for _ in stones:
        reached |= {
            (y, x) for y, x in stones for v, u in reached if max(abs(y - v), abs(x - u), abs(y + x - v - u)) < 2
        }
    return any(stone[axis] == size - 1 for stone in reached)


def test_hex_is_played_named_and_drawn_from_one_viewpoint():
    rng, size = np.random.default_rng(0), 5
    for _ in range(10):
        position, stones, letters = Position.start(Hex(size)), [set(), set()], ["."] * size**2
        for ply, cell in enumerate(rng.permutation(size**2).tolist()):
            (row, column), side = divmod(cell, size), ply % 2
            position = position.play(f"{'abcde'[column]}{row + 1}")
            stones[side].add((row, column))
            letters[cell] = "xo"[side]
            assert diagram(position).startswith("".join(letters)) and last_move_cells(position) == (None, cell)
            assert position.result == (-1 if joins(stones[side], side, size) else None)
            if position.result:
                break


def random_game(game, seed):
    rng = np.random.default_rng(seed)
    position = Position.new_game(game, rng)
    while position.result is None:
        position = position.play(int(rng.choice(position.legal_actions))).past_chance(rng)
    return position


def test_a_knapsack_scores_what_is_packed_and_its_name_gives_the_instance_back():
    game = Knapsack()
    check_game(game)
    end = random_game(game, 1)
    weights = [end.state[each.last_action] for each in end.history()[1:]]
    assert sum(weights) <= CAPACITY and end.result == sum(weights) + 10 * len(weights)
    assert game.parse_position(game.position_name(end)).state.tolist() == end.state.tolist()
    assert end.history()[0].state.tolist() != game.initial_state().tolist()


def test_pig_keeps_the_turn_until_a_hold_or_a_one():
    game = Pig()
    check_game(game)
    position = game.parse_position("roll 5 roll 6 hold roll 2 roll 1")
    assert [each.mover for each in position.history()] == [0, 0, 0, 0, 0, 1, 1, 1, 1, 0]
    assert position.state.tolist() == [11, 0, 0, 0, 0] and position.play("roll").chances == pytest.approx([1 / 6] * 6)


def test_2048_merges_each_tile_once_and_its_score_is_that_of_its_tiles():
    game = Twenty48()
    check_game(game, games=1)
    start = Position.start(game, np.array([1, 1, 1, 1, 2, 0, 2, 3, *[0] * 9]))
    assert start.play("left").state[:8].tolist() == [2, 2, 0, 0, 3, 3, 0, 0] and start.play("left").rewards == 16
    end = random_game(game, 2)
    fours = (end.history()[0].state == 2).sum() + sum(each.last_action % 2 for each in end.history()[2::2])
    assert end.result == sum((rank - 1) * 2**rank for rank in end.state[:16].tolist() if rank) - 4 * fours > 500
