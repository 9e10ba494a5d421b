"""Kalah and Hex, against plain twins that never change the viewpoint."""

import numpy as np
import pytest
from hex import Hex
from kalah import PASS, Kalah

from azasync import Position, check_game
from azasync.games.pictures.diagram import cells_of, diagram, last_move_cells
from azasync.games.position import turns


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


def test_a_forced_pass_is_neither_typed_nor_named_nor_marked():
    game = Kalah()
    position = game.parse_position("3 6 1")  # South's first move ends in the store.
    actions = [each.last_action for each in position.history()[1:]]
    assert actions == [2, PASS, 5, 0] and [each.mover for each in turns(position)] == [0, 0, 1, 0]
    assert game.position_name(position) == "361" and Position.start(game).names(actions) == ["3", "6", "1"]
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
