"""Thousands of games at once on one device. The host launches kernels, plans new games, and fetches finished ones."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from azasync.batch import NO_ACTION, Array, Batch
from azasync.config import Config
from azasync.games.game import Game
from azasync.nets.modules import action_places
from azasync.nets.net import Net
from azasync.nets.torch_evaluator import TorchEvaluator
from azasync.search.gumbel import halving_schedule
from azasync.search.kernels.arrays import TreeArrays
from azasync.search.kernels.gumbel import CANDIDATE
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.game import new_tree
from azasync.selfplay.notes import Notes, blank_notes
from azasync.selfplay.plans import Plan
from azasync.selfplay.resident import kernels
from azasync.selfplay.resident.kernels import FINISHED, FREE, PLAYING, RESIGNED, TABLE, Tables
from azasync.selfplay.resident.launch import Shared, launcher, numba_cuda
from azasync.selfplay.resident.leaves import UNUSED, Leaves, leaf_bytes
from azasync.selfplay.targets import record_of

SPARSE_PASS, DENSE_PASS = 65_536, 4_096  # The most positions in a pass of the net, which bounds its memory.


class ResidentGames:
    """`count` tables, at each of which a game may be in flight."""

    def __init__(self, game: Game, config: Config, count: int) -> None:
        device = config.device
        if device == "cuda":
            numba_cuda().select_device(torch.cuda.current_device())
        self.config = config
        self.plans: dict[int, Plan] = {}  # By table.
        self.seconds: defaultdict[str, float] | None = (
            None  # If it is set, each part of the work is waited for and timed.
        )
        self._widest = min(config.gumbel_candidates, game.max_moves)
        self.leaves = Leaves(game, config.architecture, device, count * self._widest)
        self._own = {
            name: Shared.zeros(device, (count, *one.shape), one.dtype) for name, one in _one_table(game, config).items()
        }
        for name in ("tree header", "notes tally"):  # They hold settings.
            self._own[name].write(slice(None), _one_table(game, config)[name][None])
        by_table = {name: shared.split(count) for name, shared in self.leaves.shared.items()}
        self._waves = by_table["wave"]
        self._waves.tensor()[:, :, 0] = UNUSED
        moves, logits = (
            Shared.over(by_table[name].raw.flatten(1, 2), by_table[name].dtype) for name in ("moves", "logits")
        )
        own = {name: shared.array for name, shared in self._own.items()}
        self.tables = Tables(
            **{name: own[name] for name in Tables._fields[:5]},
            trees=TreeArrays(*(own[f"tree {name}"] for name in TreeArrays._fields[:-1]), self._waves.array),  # type: ignore[call-arg]
            notes=Notes(*(own[f"notes {name}"] for name in Notes._fields)),
            batches=Batch(by_table["states"].array, by_table["rows"].array, moves.array, logits.array),
        )
        self._schedules = _all_schedules(config, self._widest)
        self.schedules = Shared.zeros(device, self._schedules.shape, np.int64)
        self.schedules.write(slice(None), self._schedules)
        self.simulations = 0

    def use_net(self, net: Net) -> None:
        """Play on with this net."""
        self._net = TorchEvaluator(net.game, net.architecture, net.weights, self.config.device)
        is_dense = not self.leaves.is_sparse
        self._places = (
            torch.from_numpy(action_places(self._net.module, net.game)).to(self.config.device) if is_dense else None
        )

    def start(self, plans: dict[int, Plan]) -> None:
        """Start a game at each of these tables, which must be free."""
        if not plans:
            return
        self.plans |= plans
        tables = list(plans)
        records = np.zeros(len(plans), TABLE)
        records["status"] = PLAYING
        records["seed"] = [plan.seed for plan in plans.values()]
        records["first_ply"] = [len(plan.opening_actions) for plan in plans.values()]
        records["simulations"] = [plan.simulations for plan in plans.values()]
        records["may_resign"] = [plan.may_resign for plan in plans.values()]
        self._own["records"].write(tables, records)
        for count in ("plies", "inner_nodes", "agreeing"):
            self._own["notes tally"].tensor(count)[tables] = 0
        self._waves.write((tables, 0), np.array([[NO_ACTION, *plan.state.tolist()] for plan in plans.values()]))

    async def play_move(self) -> dict[int, GameRecord]:
        """Search and move in every game. Returns, by table, those that turn out to be over."""
        count, device, c_scale = max(self.plans) + 1, self.config.device, self.config.gumbel_value_scale
        widths = self._schedules[list({plan.simulations for plan in self.plans.values()})].max(axis=0)
        for wave, width in enumerate([1, *widths[widths > 0].tolist()]):
            with self._timed("rules and features"):
                self.leaves.describe(count, width, self._widest)
            with self._timed("net"):
                tables, slots = torch.arange(count, device=device), torch.arange(width, device=device)
                self.evaluate((tables[:, None] * self._widest + slots).flatten())
            with self._timed("tree"):
                launcher(device, kernels.search)(count, wave, self.tables, self.schedules.array, c_scale)
            await asyncio.sleep(0)
        with self._timed("tree"):
            launcher(device, kernels.choose)(count, self.tables, c_scale)
        with self._timed("finished games"):
            return self._collect(count)

    def evaluate(self, leaves: torch.Tensor) -> None:
        """Have the net judge those of `leaves` [n] in which the game goes on."""
        rows, logits = self.leaves.shared["rows"], self.leaves.shared["logits"].tensor().view(-1)
        for part in leaves[self.leaves.move_counts[leaves] > 0].split(
            SPARSE_PASS if self.leaves.is_sparse else DENSE_PASS
        ):
            if len(part):
                moves = self.leaves.moves_of(part)
                judged = self._net.judge(self.leaves.inputs(part, moves, len(part), self._places))
                logits[moves.places], rows.tensor("value")[part], rows.tensor("draw")[part] = judged

    def _collect(self, count: int) -> dict[int, GameRecord]:
        records = self._own["records"].read(slice(count))
        self.simulations += int(records["visits"].sum())
        self._own["records"].tensor("visits").zero_()
        over = np.flatnonzero(records["status"] > PLAYING).tolist()
        if not over:
            return {}
        self._own["records"].tensor("status")[over] = FREE
        tally = self._own["notes tally"].read(over)
        used = {name: tally["inner_nodes" if "inner" in name else "plies"].max() for name in Notes._fields[1:]}
        all_notes = [tally, *(self._own[f"notes {name}"].read(over, slice(int(size))) for name, size in used.items())]
        games = {}
        for table, *notes in zip(over, *all_notes, strict=True):
            status = records["status"][table]
            result = int(records["result"][table]) if status == FINISHED else None
            games[table] = record_of(
                self.plans.pop(table), Notes(*notes), result, bool(status == RESIGNED), self.config
            )
        return games

    @contextmanager
    def _timed(self, part: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        if self.seconds is not None:
            if self.config.device == "cuda":
                torch.cuda.synchronize()
            self.seconds[part] += time.perf_counter() - started


def table_bytes(game: Game, config: Config) -> int:
    """The memory that one game in flight takes. Raises `ConfigError` as `Leaves` does."""
    leaves = min(config.gumbel_candidates, game.max_moves) * leaf_bytes(game, config.architecture)
    return leaves + sum(array.nbytes for array in _one_table(game, config).values())


def _one_table(game: Game, config: Config) -> dict[str, Array]:
    """One game's part of the `Tables`: the same tree and notes that a coroutine has."""
    tree, notes = new_tree(game, config).arrays, blank_notes(config, len(game.initial_state()))
    return {
        "records": np.zeros((), TABLE),
        "keys": np.zeros(config.max_plies + 1, np.int64),
        "seen_twice": np.zeros(config.max_plies + 1, np.int64),
        "candidates": np.zeros(config.gumbel_candidates, CANDIDATE),
        "policy": np.zeros(game.max_moves),
        **{f"tree {name}": array for name, array in tree._asdict().items() if name != "wave"},
        **{f"notes {name}": array for name, array in notes._asdict().items()},
    }


def _all_schedules(config: Config, candidates: int) -> Array:
    """The widths of the waves [simulations, waves] for each number of simulations, and then at least one zero."""
    numbers = range(config.num_simulations, config.most_simulations + 1)
    widths = {simulations: halving_schedule(simulations, candidates) for simulations in numbers}
    table = np.zeros((numbers.stop, max(map(len, widths.values())) + 1), np.int64)
    for simulations, row in widths.items():
        table[simulations, : len(row)] = row
    return table
