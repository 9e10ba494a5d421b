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
from azasync.resident.arrays import DeviceArray
from azasync.resident.launch import launcher
from azasync.resident.sparse import PaddedLookups
from azasync.support.jit import inlined

UNUSED = -2  # In the place of an action: this row of a wave asks for nothing.

# In the compiled copies of the kernels below, these stand for the game's own.
step: Any = None
fill: Any = None
VERSION = 0


class LeafArrays(NamedTuple):
    """Each leaf has room for the worst position, since a kernel cannot allocate."""

    states: Array  # [leaves, state width]
    rows: Array  # [leaves] of ROW
    moves: Array  # [leaves, max moves]
    logits: Array  # [leaves, max moves]


@inlined
def _batch_of(leaves: LeafArrays, leaf: int) -> Batch:
    return Batch(leaves.states[leaf : leaf + 1], leaves.rows[leaf : leaf + 1], leaves.moves[leaf], leaves.logits[leaf])


def describe_features(
    leaf: int, width: int, waves: Array, leaves: LeafArrays, bounds: Array, active: Array, moves: Array
) -> None:
    """The rules and the sparse net's features, for one of the first `width` rows of one of the `waves`."""
    wave, row = waves[leaf // width], leaf % width
    leaves.rows[leaf].move_count = 0
    if wave[row, 0] != UNUSED:
        step(wave[row : row + 1], _batch_of(leaves, leaf))
        fill(_batch_of(leaves, leaf), Features(bounds[leaf], active[leaf], moves[leaf]), VERSION)
        leaves.rows[leaf].first_move = leaf * leaves.moves.shape[1]


def describe_planes(leaf: int, width: int, waves: Array, leaves: LeafArrays, planes: Array) -> None:
    """The same with a dense net's planes, which must be zero so far."""
    wave, row = waves[leaf // width], leaf % width
    leaves.rows[leaf].move_count = 0
    if wave[row, 0] != UNUSED:
        step(wave[row : row + 1], _batch_of(leaves, leaf))
        fill(leaves.states[leaf : leaf + 1], planes[leaf : leaf + 1])
        leaves.rows[leaf].first_move = leaf * leaves.moves.shape[1]


class Leaves:
    """Room for `wave_count` waves of up to `widest` positions.

    Raises `ConfigError` if the game or the net's input is not written as kernels.
    """

    def __init__(self, game: Game, architecture: Architecture, device: str, wave_count: int, widest: int = 1) -> None:
        self.game = game
        self.device = device
        self.kernel, self.names, input_shapes = _input_kernel(game, architecture)
        self.is_sparse = architecture.kind.reads_features
        #: What is asked for: [waves, widest, 1 + state width]
        self.waves = DeviceArray.zeros(device, (wave_count, widest, 1 + len(game.initial_state())), np.int64)
        self.waves.tensor()[:, :, 0] = UNUSED
        self.states, self.rows, self.moves, self.logits, *self._inputs = (
            DeviceArray.zeros(device, (wave_count * widest, *shape), dtype)
            for shape, dtype in _output_shapes(game) + input_shapes
        )
        arrays = LeafArrays(self.states.array, self.rows.array, self.moves.array, self.logits.array)
        self.arguments = self.waves.array, arrays, *(each.array for each in self._inputs)
        #: The answers to all waves, one wave after the other.
        self.batch = Batch(arrays.states, arrays.rows, self.moves.flattened().array, self.logits.flattened().array)

    def describe(self, wave_count: int, width: int = 1) -> None:
        """Play and describe the first `width` rows of so many waves. They become the first leaves."""
        if not self.is_sparse:
            self._inputs[0].raw[: wave_count * width].zero_()
        try:
            launcher(self.device, self.kernel, **self.names)(wave_count * width, width, *self.arguments)
        except (IndexError, ZeroDivisionError):  # From the loop on the CPU. The game itself can say where it was.
            requests = self.waves.array[:wave_count, :width]
            self.game.planes(self.game.step(requests[requests[:, :, 0] != UNUSED]).states)
            raise

    def describe_states(self, states: Tensor) -> None:
        """Describe `states` [positions, state width] in the first leaves."""
        requests = self.waves.tensor()[: len(states), 0]
        requests[:, 0].fill_(NO_ACTION)
        requests[:, 1:] = states
        self.describe(len(states))

    def sparse_inputs(self, count: int, policies: int) -> PaddedLookups:
        """A sparse net's input for the first `count` leaves. The first `policies` of them get their `logits`."""
        return PaddedLookups(self.device, [self.rows, *self._inputs], self.logits, count, policies)

    def dense_inputs(self, leaves: slice, policies: int, action_places: Tensor) -> list[Tensor]:
        """A dense net's arguments. It will give `max_moves` logits for each of the first `policies` of the leaves."""
        planes = self._inputs[0].tensor()[leaves]
        if planes.ndim == 3:  # Cell by cell.
            planes = planes.unflatten(1, self.game.plane_shape[1:]).permute(0, 3, 1, 2)
        # What follows a position's legal moves may be anything.
        actions = self.moves.tensor()[leaves][:policies].long().clamp(0, self.game.num_actions - 1)
        firsts = self.game.num_actions * torch.arange(policies, device=actions.device)
        return [planes, (firsts[:, None] + action_places[actions]).flatten()]


def leaf_bytes(game: Game, architecture: Architecture) -> int:
    """The memory that one leaf takes. Raises as `Leaves` does."""
    shapes = _output_shapes(game) + _input_kernel(game, architecture)[2]
    return sum(math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in shapes)


Shapes = list[tuple[tuple[int, ...], Any]]  # One leaf's part of each of some arrays, with its type.


def _output_shapes(game: Game) -> Shapes:
    """The shapes of the `LeafArrays`."""
    state, moves = (len(game.initial_state()),), (game.max_moves,)
    return [(state, np.int64), ((), ROW), (moves, np.int16), (moves, np.float32)]


def _input_kernel(game: Game, architecture: Architecture) -> tuple[Any, dict[str, Any], Shapes]:
    """The kernel that describes a leaf, what its names stand for, and the arrays that it fills for the net."""
    if not isinstance(game, CompiledGame):
        raise ConfigError(f"resident self-play needs rules that can be compiled: write {game.name} as a FastGame")
    kernels = game.kernels
    if not architecture.kind.reads_features:
        planes, height, width = game.plane_shape
        shape = (height * width, planes) if kernels.has_cells_first else game.plane_shape
        return describe_planes, {"step": kernels.step, "fill": kernels.fill_planes}, [(shape, np.float32)]
    if not (feature_kernel := architecture.feature_set(game).feature_kernel):
        raise ConfigError(f"resident self-play cannot give a sparse net the encoding {architecture.encoding}")
    most_active = feature_kernel.most_active + feature_kernel.most_per_move * game.max_moves
    shapes: Shapes = [((2,), np.int64), ((most_active,), np.uint16), ((game.max_moves, PER_MOVE), np.uint16)]
    return (
        describe_features,
        {"step": kernels.step, "fill": feature_kernel.fill, "VERSION": feature_kernel.version},
        shapes,
    )
