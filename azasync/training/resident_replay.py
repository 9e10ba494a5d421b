"""Replay on the device of resident self-play. Its batches are `Replay`'s, and never cross to the host."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from azasync.batch import Array
from azasync.config import Config
from azasync.games.game import Game
from azasync.nets.modules import NetModule, action_places
from azasync.selfplay.examples import Examples, GameRecord
from azasync.selfplay.resident.leaves import Leaves
from azasync.training.losses import Lesson
from azasync.training.replay import Replay

UPLOADED_AT_ONCE = 1 << 18


class ResidentReplay:
    """A copy of `replay`, which goes on serving checkpoints. It has each example once for each symmetry."""

    def __init__(self, replay: Replay, game: Game, config: Config, module: NetModule) -> None:
        self._replay = replay
        self._game = game
        self._config = config
        self._symmetries = game.symmetries()
        self._places = None if config.kind.reads_features else self._tensor(action_places(module, game))
        self._leaves: Leaves | None = None
        rows = replay.ring.capacity, len(self._symmetries) + 1
        one = Examples.blank(1, len(game.initial_state()), config.policy_top_k)
        self._columns = [tensor.new_empty(*rows, *tensor.shape[1:]) for tensor in map(self._tensor, one)]
        for start in range(0, len(replay), UPLOADED_AT_ONCE):
            self._upload(np.arange(start, min(start + UPLOADED_AT_ONCE, len(replay))))

    def add(self, games: Sequence[GameRecord]) -> None:
        """Append the games' examples."""
        ring, before = self._replay.ring, self._replay.ring.added
        self._replay.add(games)
        self._upload(np.arange(max(before, ring.added - ring.capacity), ring.added) % ring.capacity)

    def sample(self, step: int) -> Lesson:
        """The batch for a gradient step, with the net's inputs."""
        places, views = map(self._tensor, self._replay.draw(step))
        has_policy = self._columns[2][places, 0, 0] != 0
        order = torch.argsort(~has_policy, stable=True)
        states, actions, weights, values, draws = (column[places[order], views[order]] for column in self._columns)
        policies = int(has_policy.sum())
        if not self._leaves or len(self._leaves.move_counts) < len(states):
            self._leaves = Leaves(self._game, self._config.architecture, self._config.device, 2 * len(states))
        leaves = self._leaves.describe_states(states)
        inputs = self._leaves.inputs(leaves, self._leaves.moves_of(leaves[:policies]), policies, self._places)

        counts = self._leaves.move_counts[:policies].long()
        legal = self._leaves.shared["moves"].tensor()[:policies, : int(counts.max()) if policies else 0]
        shares = (weights[:policies].long() & 0xFFFF).float()
        is_stored = legal[:, :, None] == actions[:policies, None, :]
        targets = (is_stored * shares[:, None, :]).sum(2) / shares.sum(1, keepdim=True)
        is_legal = torch.arange(legal.shape[1], device=legal.device) < counts[:, None]
        return Lesson(inputs, counts, targets * is_legal, values, draws)

    def _upload(self, places: Array) -> None:
        examples = self._replay.ring.at(places)
        turned = [
            examples._replace(
                states=each.images(examples.states), actions=each.actions[examples.actions].astype(np.int16)
            )
            for each in self._symmetries
        ]
        for column, *views in zip(self._columns, *turned, examples, strict=True):
            column[self._tensor(places)] = self._tensor(np.stack(views, axis=1))

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array.view(np.int16) if array.dtype == np.uint16 else array).to(self._config.device)
