"""Many positions on a device: their rules and the net's inputs. A thread does one, with the game's own kernels."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from azasync.batch import NO_ACTION, ROW, Array, Batch
from azasync.errors import ConfigError
from azasync.games.compiled import CompiledGame
from azasync.games.features import PER_MOVE, Features
from azasync.games.game import Game
from azasync.nets.architecture import Architecture
from azasync.selfplay.resident.launch import Shared, launcher

UNUSED = -2  # In the place of an action: this row of a wave asks for nothing.

# In the compiled copies of the kernels below, these stand for the game's own.
step: Any = None
fill: Any = None
VERSION = 0


class LeafArrays(NamedTuple):
    """Each leaf has room for the worst position, since a kernel cannot allocate."""

    wave: Array  # [leaves, 1 + state width] What is asked for.
    states: Array  # [leaves, state width]
    rows: Array  # [leaves] of ROW
    moves: Array  # [leaves, max moves]
    logits: Array  # [leaves, max moves]


def describe_features(
    thread: int, width: int, stride: int, leaves: LeafArrays, starts: Array, active: Array, moves: Array
) -> None:
    """The rules and the sparse net's features, for one of the first `width` leaves in each `stride`."""
    leaf = thread // width * stride + thread % width
    leaves.rows[leaf].move_count = 0
    if leaves.wave[leaf, 0] != UNUSED:
        batch = Batch(
            leaves.states[leaf : leaf + 1], leaves.rows[leaf : leaf + 1], leaves.moves[leaf], leaves.logits[leaf]
        )
        step(leaves.wave[leaf : leaf + 1], batch)
        fill(batch, Features(starts[leaf], active[leaf], moves[leaf]), VERSION)
        leaves.rows[leaf].first_move = thread % width * leaves.moves.shape[1]


def describe_planes(thread: int, width: int, stride: int, leaves: LeafArrays, planes: Array) -> None:
    """The same with a dense net's planes, which must be zero so far."""
    leaf = thread // width * stride + thread % width
    leaves.rows[leaf].move_count = 0
    if leaves.wave[leaf, 0] != UNUSED:
        batch = Batch(
            leaves.states[leaf : leaf + 1], leaves.rows[leaf : leaf + 1], leaves.moves[leaf], leaves.logits[leaf]
        )
        step(leaves.wave[leaf : leaf + 1], batch)
        fill(batch.states, planes[leaf : leaf + 1])
        leaves.rows[leaf].first_move = thread % width * leaves.moves.shape[1]


class Moves(NamedTuple):
    """The legal moves of some leaves, end to end."""

    owners: Tensor  # An index into those leaves.
    places: Tensor  # An index into the flattened `LeafArrays.moves`.


class Leaves:
    """Room for `count` positions. Raises `ConfigError` if the game or the net's input is not written as kernels."""

    def __init__(self, game: Game, architecture: Architecture, device: str, count: int) -> None:
        self.game = game
        self.device = device
        self.kernel, self.names, input_shapes = _input_kernel(game, architecture)
        self.is_sparse = architecture.kind.reads_features
        self.shared = {
            name: Shared.zeros(device, (count, *shape), dtype) for name, (shape, dtype) in _shapes(game).items()
        }
        self._inputs = [Shared.zeros(device, (count, *shape), dtype) for shape, dtype in input_shapes]
        self.arguments = (
            LeafArrays(*(each.array for each in self.shared.values())),
            *(each.array for each in self._inputs),
        )
        self.move_counts = self.shared["rows"].tensor("move_count")

    def describe(self, groups: int, width: int = 1, stride: int = 1) -> None:
        """Play and describe the first `width` of each `stride` leaves."""
        if not self.is_sparse:
            self._inputs[0].raw[: groups * stride].unflatten(0, (groups, stride))[:, :width].zero_()
        launcher(self.device, self.kernel, **self.names)(groups * width, width, stride, *self.arguments)

    def describe_states(self, states: Tensor) -> Tensor:
        """Describe `states` [positions, state width] in the first leaves, and return those."""
        wave = self.shared["wave"].tensor()[: len(states)]
        wave[:, 0] = NO_ACTION
        wave[:, 1:] = states
        self.describe(len(states))
        return torch.arange(len(states), device=states.device)

    def moves_of(self, leaves: Tensor) -> Moves:
        """The legal moves of `leaves` [n]."""
        return _ragged(leaves, self.move_counts[leaves].long(), self.game.max_moves)

    def inputs(self, leaves: Tensor, moves: Moves, policies: int, action_places: Tensor | None) -> list[Tensor]:
        """What `NetModule.inputs` gives on the host. `moves` are those of the first `policies` of the leaves."""
        if self.is_sparse:
            ends, active, move_features = (each.tensor() for each in self._inputs)
            counts = ends[leaves, 1]
            starts = torch.cat([counts.new_zeros(1), counts.cumsum(0)])
            listed = active.flatten()[_ragged(leaves, counts, active.shape[1]).places].long() & 0xFFFF
            of_moves = move_features.flatten(0, 1)[moves.places].long() & 0xFFFF
            return [listed, starts, starts[: policies + 1], of_moves, moves.owners]
        assert action_places is not None
        planes = self._inputs[0].tensor()[leaves]
        if planes.ndim == 3:  # Cell by cell.
            planes = planes.unflatten(1, self.game.plane_shape[1:]).permute(0, 3, 1, 2)
        actions = self.shared["moves"].tensor().flatten()[moves.places].long()
        return [planes, moves.owners * self.game.num_actions + action_places[actions]]


def leaf_bytes(game: Game, architecture: Architecture) -> int:
    """The memory that one leaf takes. Raises as `Leaves` does."""
    shapes = [*_shapes(game).values(), *_input_kernel(game, architecture)[2]]
    return sum(math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in shapes)


def _shapes(game: Game) -> dict[str, tuple[tuple[int, ...], Any]]:
    """One leaf's part of each of the `LeafArrays`."""
    width = len(game.initial_state())
    return {
        "wave": ((1 + width,), np.int64),
        "states": ((width,), np.int64),
        "rows": ((), ROW),
        "moves": ((game.max_moves,), np.int16),
        "logits": ((game.max_moves,), np.float32),
    }


def _input_kernel(
    game: Game, architecture: Architecture
) -> tuple[Any, dict[str, Any], list[tuple[tuple[int, ...], Any]]]:
    """The kernel that describes a leaf, what its names stand for, and one leaf's part of each array that it fills."""
    if not isinstance(game, CompiledGame):
        raise ConfigError(f"resident self-play needs rules that can be compiled: write {game.name} as a FastGame")
    kernels = game.kernels
    if not architecture.kind.reads_features:
        planes, height, width = game.plane_shape
        shape = (height * width, planes) if kernels.has_cells_first else game.plane_shape
        return describe_planes, {"step": kernels.step, "fill": kernels.fill_planes}, [(shape, np.float32)]
    if not (filler := architecture.feature_set(game).filler):
        raise ConfigError(f"resident self-play cannot give a sparse net the encoding {architecture.encoding}")
    most_active = filler.most_active + filler.most_per_move * game.max_moves
    shapes = [((2,), np.int64), ((most_active,), np.uint16), ((game.max_moves, PER_MOVE), np.uint16)]
    return describe_features, {"step": kernels.step, "fill": filler.fill, "VERSION": filler.version}, shapes


def _ragged(leaves: Tensor, counts: Tensor, room: int) -> Moves:
    """The first `counts` [n] places of each leaf's `room`."""
    owners = torch.repeat_interleave(counts)
    shifts = leaves * room - (counts.cumsum(0) - counts)
    return Moves(owners, torch.arange(len(owners), device=owners.device) + shifts[owners])
