"""What the public fast path is worth: `PYTHONPATH=docs/examples python bin/bench/fast_games.py [PART...]`.

speed     self-play of Connect 4 with plain loops, beside the built-in one, and of Breakthrough beside its Python twin
strength  both Breakthroughs train for two minutes, and then play each other
go        self-play of Go beside mctx with pgx, on one core. This needs `pip install jax mctx pgx`
"""

import os
import sys
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from breakthrough import CELLS, EMPTY, MINE, SIZE, THEIRS, Breakthrough
from go import Go

import azasync
from azasync import ONGOING, FastGame, Game
from azasync.cli.bench import net_to_measure
from azasync.presets import Recipe
from azasync.runs.machine.bench import simulations_per_second
from azasync.support.machine import run

ROWS, COLUMNS, LAST = 6, 7, 42  # After the cells, a state holds the cell of the last move.
STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))
TURNS, SECONDS = 3, 3


class LoopConnect4(FastGame):
    """Connect 4 with loops over cells, and the built-in game's planes."""

    num_actions = COLUMNS
    plane_shape = (3, ROWS, COLUMNS)

    def initial_state(self):
        return np.zeros(LAST + 1, np.int64)

    @staticmethod
    def list_actions(state, actions):
        count = 0
        for column in range(COLUMNS):
            if state[column] == EMPTY:
                actions[count] = column
                count += 1
        return count

    @staticmethod
    def play(state, action):
        row = ROWS - 1
        while state[row * COLUMNS + action] != EMPTY:
            row -= 1
        state[row * COLUMNS + action] = MINE
        for cell in range(LAST):
            state[cell] = -state[cell]
        state[LAST] = row * COLUMNS + action

    @staticmethod
    def outcome(state):
        for down, right in STEPS:
            length = 1
            for way in (1, -1):
                row, column = state[LAST] // COLUMNS + way * down, state[LAST] % COLUMNS + way * right
                while 0 <= row < ROWS and 0 <= column < COLUMNS and state[row * COLUMNS + column] == THEIRS:
                    length += 1
                    row, column = row + way * down, column + way * right
            if length >= 4:
                return -1
        for column in range(COLUMNS):
            if state[column] == EMPTY:
                return ONGOING
        return 0

    @staticmethod
    def mark_planes(state, planes):
        for row in range(ROWS):
            for column in range(COLUMNS):
                disc = state[row * COLUMNS + column]
                planes[0 if disc == MINE else 1 if disc == THEIRS else 2, row, column] = 1


class PythonBreakthrough(Game):
    """The example's rules, states and planes, as a `Game` in ordinary Python."""

    num_actions = Breakthrough.num_actions
    initial_state = Breakthrough.initial_state
    symmetries = Breakthrough.symmetries

    def legal_actions(self, state):
        board = state.tolist()
        return [
            3 * cell + way
            for cell in range(CELLS - SIZE)
            if board[cell] == MINE
            for way in range(3)
            if 0 <= cell % SIZE + way - 1 < SIZE
            and (board[cell + SIZE + way - 1] == EMPTY or (board[cell + SIZE + way - 1] == THEIRS and way != 1))
        ]

    def apply(self, state, action):
        child = state.copy()
        child[action // 3], child[action // 3 + SIZE + action % 3 - 1] = EMPTY, MINE
        child[:CELLS] = -child[:CELLS][::-1]
        child[CELLS] = 1 - child[CELLS]
        return child

    def terminal_value(self, state):
        board = state.tolist()
        return -1 if THEIRS in board[:SIZE] or MINE not in board[:CELLS] else None

    def encode(self, state):
        return (state[:CELLS] == [[MINE], [THEIRS]]).reshape(2, SIZE, SIZE)


def compare_speeds(first: Game, second: Game, preset: str) -> None:
    speeds: dict[Game, list[float]] = {first: [], second: []}
    for _ in range(TURNS):
        for game, own in speeds.items():
            recipe = Recipe.read(game.name, preset, {"num_workers": 1, "encoding": "planes"})
            own.append(run(simulations_per_second(*net_to_measure(game, recipe, None), SECONDS)))
    ours, theirs = map(median, speeds.values())
    print(
        f"{type(first).__name__} {ours:,.0f}, {type(second).__name__} {theirs:,.0f}: {ours / theirs:.2f} times",
        flush=True,
    )


def speed() -> None:
    compare_speeds(LoopConnect4(), azasync.load_game("connect4"), "connect4")
    compare_speeds(Breakthrough(), PythonBreakthrough(), "fast")


def strength() -> None:
    with TemporaryDirectory() as folder:
        games = {"fast": Breakthrough(), "plain": PythonBreakthrough()}
        nets = [
            azasync.train(game, config="fast", minutes=2, settings={"num_workers": 1}, run=f"{folder}/{name}")
            for name, game in games.items()
        ]
        print(azasync.play_match(*nets, games=100, simulations=50))


def go() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Before JAX counts the cores.
    from peers import with_mctx

    for preset in ("board", "fast"):
        net, config = net_to_measure(Go(), Recipe.read(Go().name, preset, {"num_workers": 1}), None)
        print(f"azasync, {net.architecture.describe()}: {run(simulations_per_second(net, config, SECONDS)):,.0f}")
    for its_net in with_mctx.NETS:
        speeds = {size: round(with_mctx.speed(its_net, size, "go_9x9")) for size in (1, 16, 128)}
        print(f"mctx, {its_net}, by searches at once: {speeds}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "strength"]:
        {"speed": speed, "strength": strength, "go": go}[part]()
