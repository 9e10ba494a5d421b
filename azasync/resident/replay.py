"""Replay in the memory of the device. Its batches are drawn and described there, and never cross to the host."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from azasync.batch import Array, Batch, moves_of
from azasync.config import Config
from azasync.games.game import Game
from azasync.nets.modules import NetModule, action_places
from azasync.resident.arrays import kernel_view
from azasync.resident.graphs import Graphs
from azasync.resident.launch import launcher
from azasync.resident.leaves import Leaves
from azasync.selfplay.examples import Examples, GameRecord, spread_policy
from azasync.training.losses import TrainingBatch
from azasync.training.replay import TREE_EXAMPLES_PER_POSITION, Replay

UPLOADED_AT_ONCE = 1 << 18
SIZE_STEPS = 4  # A batch's tree examples are a whole number of quarters of its positions: each size needs a graph.


class _Window(NamedTuple):
    """The places in the ring of the examples that are learnt from."""

    positions: Tensor  # Of games.
    tree_examples: Tensor


class ResidentReplay:
    """A copy of `replay`, which goes on serving checkpoints. It has each example once for each symmetry."""

    def __init__(self, replay: Replay, game: Game, config: Config, module: NetModule) -> None:
        self._replay = replay
        self._config = config
        self._symmetries = game.symmetries()
        self._action_places = None if config.kind.reads_features else self._tensor(action_places(module, game))
        most = (1 + TREE_EXAMPLES_PER_POSITION * bool(config.tree_example_visits)) * config.positions_per_step
        self._leaves = Leaves(game, config.architecture, config.device, most)
        self._drawn = torch.zeros((2, most), dtype=torch.int64, device=config.device)  # Places, and symmetries.
        self._graphs = Graphs(config.device)
        self._generator = torch.Generator(self._drawn.device)
        self._window: _Window | None = None
        rows = replay.ring.capacity, len(self._symmetries) + 1
        one = Examples.blank(1, len(game.initial_state()), config.policy_top_k)
        self._columns = [tensor.new_empty(*rows, *tensor.shape[1:]) for tensor in map(self._tensor, one)]
        self._upload(0, len(replay))

    def add(self, games: Sequence[GameRecord]) -> None:
        """Append the games' examples."""
        ring, before = self._replay.ring, self._replay.ring.added
        self._replay.add(games)
        for part in ring.places_since(before):
            self._upload(part.start, part.stop)
        self._window = None

    def sample(self, step: int) -> TrainingBatch:
        """The batch for a gradient step, drawn evenly from the window. It holds until the next call."""
        positions, tree_examples = self._window = self._window or self._find_window()
        policies = self._config.positions_per_step if len(positions) else 0
        steps = round(SIZE_STEPS * len(tree_examples) / max(len(positions), 1))
        count = min(policies + steps * self._config.positions_per_step // SIZE_STEPS, self._drawn.shape[1])
        self._generator.manual_seed(int(self._replay.generator_for(step).integers(2**62)))
        places, views = self._drawn[:, :count]
        for source, part in ((positions, places[:policies]), (tree_examples, places[policies:])):
            if len(part):
                torch.take(source, part.random_(len(source), generator=self._generator).clone(), out=part)
        if self._symmetries:
            views.random_(len(self._symmetries) + 1, generator=self._generator)
        return self._graphs.run((count, policies), lambda: self.batch_of(places, views, policies))

    def batch_of(self, places: Tensor, views: Tensor, policies: int) -> TrainingBatch:
        """The examples in these places, each in one of its symmetries. The first `policies` are positions of games."""
        leaves, count = self._leaves, len(places)
        states, actions, weights, values, draws = (column[places, views] for column in self._columns)
        leaves.describe_states(states)
        targets = values.new_zeros(policies, leaves.game.max_moves)
        stored = kernel_view(actions, np.int16), kernel_view(weights, np.uint16)
        launcher(self._config.device, _spread)(policies, *stored, leaves.batch, kernel_view(targets))
        if self._action_places is None:
            inputs: Sequence[object] = [leaves.sparse_inputs(count, policies)]
        else:
            inputs = leaves.dense_inputs(slice(count), policies, self._action_places)
        return TrainingBatch(
            inputs, leaves.rows.tensor("move_count")[:policies], targets, values, draws, is_padded=True
        )

    def _find_window(self) -> _Window:
        ring = self._replay.ring
        _, rows = ring.span(self._replay.window)
        places = (ring.added - 1 - torch.arange(min(rows, len(ring)), device=self._drawn.device)) % ring.capacity
        has_policy = self._columns[2][places, 0, 0] != 0
        return _Window(places[has_policy], places[~has_policy])

    def _upload(self, start: int, end: int) -> None:
        for first in range(start, end, UPLOADED_AT_ONCE):
            places = slice(first, min(first + UPLOADED_AT_ONCE, end))
            examples = self._replay.ring.view(places)
            turned = [
                examples._replace(
                    states=each.images(examples.states), actions=each.actions[examples.actions].astype(np.int16)
                )
                for each in self._symmetries
            ]
            for view, arrays in enumerate([*turned, examples]):
                for column, array in zip(self._columns, arrays, strict=True):
                    column[places, view] = self._tensor(array)

    def _tensor(self, array: Array) -> Tensor:
        signed = array.view(np.int16) if array.dtype == np.uint16 else array
        return torch.from_numpy(np.ascontiguousarray(signed)).to(self._config.device)


def _spread(position: int, actions: Array, weights: Array, batch: Batch, targets: Array) -> None:
    moves = moves_of(batch.rows[position], batch.moves)
    spread_policy(actions[position], weights[position], moves, targets[position])
