"""Thousands of games at once on one device. The host queues moves for all of them, and fetches those that end."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from azasync.batch import NO_ACTION, Array
from azasync.config import Config
from azasync.games.game import Game
from azasync.nets.net import Net
from azasync.nets.transfer import gpu_length, in_thread
from azasync.resident import kernels
from azasync.resident.arrays import DeviceArray, download
from azasync.resident.evaluator import LeafEvaluator
from azasync.resident.graphs import Graphs, new_stream
from azasync.resident.kernels import FINISHED, FREE, PLAYING, RESIGNED, SLOT, Slots
from azasync.resident.launch import cuda_support, launcher
from azasync.resident.leaves import Leaves, leaf_bytes
from azasync.search.gumbel import halving_schedule
from azasync.search.kernels.arrays import TreeArrays
from azasync.search.kernels.gumbel import CANDIDATE
from azasync.selfplay.game import new_tree
from azasync.selfplay.plans import Plan
from azasync.selfplay.trajectory import Trajectory, blank_trajectory


class EndedGame(NamedTuple):
    """The first arguments of `record_of`."""

    plan: Plan
    trajectory: Trajectory
    result: int | None
    is_resigned: bool


class ResidentGames:
    """`count` slots, each of which holds one game. They work on a stream of their own, beside the learner's."""

    def __init__(self, game: Game, config: Config, count: int) -> None:
        device = config.device
        if device == "cuda":
            cuda_support().use_current_device()
        self.config = config
        self.count = count
        self.plans: dict[int, Plan] = {}  # By slot.
        self.simulations = 0
        #: If this is set, each part of the work is waited for, and its seconds are added here.
        self.seconds: defaultdict[str, float] | None = None
        self.on_stream = new_stream(device)
        self._graphs = Graphs(device)
        self._after_moves: Callable[[], list[Array]] | None = None  # Waits for the records and the headers.
        widest = min(config.gumbel_candidates, game.max_moves)
        self._schedules = _all_schedules(config, widest)
        one_slot = _one_slot(game, config)
        with self.on_stream():
            self.leaves = Leaves(game, config.architecture, device, count, widest)
            self._own = {
                name: DeviceArray.zeros(device, (count, *one.shape), one.dtype) for name, one in one_slot.items()
            }
            for name in ("tree header", "trajectory header"):  # They hold settings.
                self._own[name].write(slice(None), one_slot[name][None])
            self.schedules = DeviceArray.zeros(device, self._schedules.shape, np.int64)
            self.schedules.write(slice(None), self._schedules)
        self.evaluator = LeafEvaluator(self.leaves)
        own = {name: each.array for name, each in self._own.items()}
        self.slots = Slots(
            **{name: own[name] for name in Slots._fields[:5]},
            trees=TreeArrays(*(own[f"tree {name}"] for name in TreeArrays._fields[:-1]), self.leaves.waves.array),  # type: ignore[call-arg]
            trajectory=Trajectory(*(own[f"trajectory {name}"] for name in Trajectory._fields)),
        )

    @property
    def is_moving(self) -> bool:
        """Whether moves have been queued, and not yet collected."""
        return self._after_moves is not None

    def use_net(self, net: Net) -> None:
        """Play on with this net."""
        with self.on_stream():
            self.evaluator.use_net(net)

    def start(self, plans: dict[int, Plan]) -> None:
        """Start a game in each of these slots, which must be free."""
        if not plans:
            return
        self.plans |= plans
        records = np.zeros(len(plans), SLOT)
        records["status"] = PLAYING
        records["seed"] = [plan.seed for plan in plans.values()]
        records["first_ply"] = [len(plan.opening_actions) for plan in plans.values()]
        records["simulations"] = [plan.simulations for plan in plans.values()]
        records["may_resign"] = [plan.may_resign for plan in plans.values()]
        requests = np.insert(np.array([plan.state for plan in plans.values()]), 0, NO_ACTION, axis=1)
        with self.on_stream():
            slots = self._indices(np.array(list(plans)))
            self._own["records"].write(slots, records)
            for count in ("plies", "inner_nodes", "agreeing"):
                self._own["trajectory header"].tensor(count).index_fill_(0, slots, 0)
            self.leaves.waves.write((slots, 0), requests)

    def queue_moves(self, moves: int) -> None:
        """Have the device search and move so many times in every game. The host does not wait for it."""
        device, c_scale = self.config.device, self.config.gumbel_value_scale
        in_use = max(self.plans) + 1
        count = min(gpu_length(in_use), self.count) if device == "cuda" else in_use  # Each count has its own graphs.
        widths = self._schedules[list({plan.simulations for plan in self.plans.values()})].max(axis=0)
        with self.on_stream():
            for _ in range(moves):
                for width in [1, *widths[widths > 0].tolist()]:
                    self._queue_wave(count, width)
                self._replay("tree", count, lambda: launcher(device, kernels.choose)(count, self.slots, c_scale))
            self._after_moves = download(device, [self._own["records"], self._own["trajectory header"]], slice(count))
            self._own["records"].tensor("visits").zero_()

    def _queue_wave(self, count: int, width: int) -> None:
        search = launcher(self.config.device, kernels.search)
        arguments = self.slots, self.leaves.batch, width, self.schedules.array, self.config.gumbel_value_scale
        self._replay("rules and features", (count, width), lambda: self.leaves.describe(count, width))
        self._timed("net", lambda: self.evaluator.evaluate(count * width))
        self._replay("tree", (count, width), lambda: search(count, *arguments))

    async def collect(self) -> Callable[[], dict[int, EndedGame]]:
        """Wait for the moves that were queued, and free the slots of the games that are over.

        Returns a function that waits for those games' trajectory, so that the next moves can be queued first.
        """
        assert self._after_moves
        records, headers = await in_thread(self.config.device, self._after_moves)
        self._after_moves = None
        self.simulations += int(records["visits"].sum())
        over = np.flatnonzero(records["status"] > PLAYING)
        headers, plans = headers[over], [self.plans.pop(slot) for slot in over.tolist()]
        with self.on_stream():
            self._own["records"].tensor("status").index_fill_(0, self._indices(over), FREE)
            plies = self._download_rows(("plies", "states", "actions", "weights"), over, headers["plies"][:, 0])
            inner = self._download_rows(("inner_states", "inner_values"), over, headers["inner_nodes"][:, 0])

        def ended_games() -> dict[int, EndedGame]:
            statuses, results = records["status"][over].tolist(), records["result"][over].tolist()
            found = zip(
                over.tolist(), plans, map(Trajectory, headers, *plies(), *inner()), statuses, results, strict=True
            )
            return {
                slot: EndedGame(plan, trajectory, result if status == FINISHED else None, status == RESIGNED)
                for slot, plan, trajectory, status, result in found
            }

        return ended_games

    def _download_rows(self, names: tuple[str, ...], slots: Array, sizes: Array) -> Callable[[], list[list[Array]]]:
        """Start to fetch the first `sizes` [slots] rows of each slot. The result has a list of them for each name."""
        ends = sizes.cumsum()
        starts = ends - sizes
        used = np.stack([np.repeat(slots, sizes), np.arange(sizes.sum()) - np.repeat(starts, sizes)])
        wait = download(self.config.device, [self._own[f"trajectory {name}"] for name in names], *self._indices(used))
        parts = list(map(slice, starts.tolist(), ends.tolist()))
        return lambda: [[rows[part] for part in parts] for rows in wait()]

    def _indices(self, indices: Array) -> torch.Tensor:
        return torch.from_numpy(indices).to(self.config.device)

    def _replay(self, part: str, key: object, work: Callable[[], None]) -> None:
        self._timed(part, lambda: self._graphs.run((part, key), work))

    def _timed(self, part: str, work: Callable[[], None]) -> None:
        started = time.perf_counter()
        work()
        if self.seconds is not None:
            if self.config.device == "cuda":
                torch.cuda.synchronize()
            self.seconds[part] += time.perf_counter() - started


def slot_bytes(game: Game, config: Config) -> int:
    """The memory that one game in flight takes. Raises `ConfigError` as `Leaves` does."""
    leaves = min(config.gumbel_candidates, game.max_moves) * leaf_bytes(game, config.architecture)
    return leaves + sum(array.nbytes for array in _one_slot(game, config).values())


def _one_slot(game: Game, config: Config) -> dict[str, Array]:
    """One game's part of the `Slots`: the same tree and trajectory that a coroutine has."""
    tree, trajectory = new_tree(game, config).arrays, blank_trajectory(config, len(game.initial_state()))
    return {
        "records": np.zeros((), SLOT),
        "keys": np.zeros(config.max_plies + 1, np.int64),
        "seen_twice": np.zeros(config.max_plies + 1, np.int64),
        "candidates": np.zeros(config.gumbel_candidates, CANDIDATE),
        "policy": np.zeros(game.max_moves),
        **{f"tree {name}": array for name, array in tree._asdict().items() if name != "wave"},
        **{f"trajectory {name}": array for name, array in trajectory._asdict().items()},
    }


def _all_schedules(config: Config, candidates: int) -> Array:
    """The widths of the waves [simulations, waves] for each number of simulations, and then at least one zero."""
    numbers = range(config.num_simulations, config.most_simulations + 1)
    widths = {simulations: halving_schedule(simulations, candidates) for simulations in numbers}
    table = np.zeros((numbers.stop, max(map(len, widths.values())) + 1), np.int64)
    for simulations, row in widths.items():
        table[simulations, : len(row)] = row
    return table
