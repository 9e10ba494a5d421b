"""A net as an ONNX model, for programs that have neither torch nor azasync."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from azasync.batch import Array
from azasync.errors import AzasyncError
from azasync.games.features import PER_MOVE, PLANES, plain_features
from azasync.games.position import Position
from azasync.nets.modules import action_places, load_weights, new_module, value_and_draw
from azasync.nets.net import Net
from azasync.support.ownership import is_sealed, onnx_seal, sealed
from azasync.support.storage import write_atomically
from azasync.support.text import first_line

PRODUCER = "azasync export"
OUTPUTS = ["logits", "value", "draw"]


def export_onnx(net: Net, path: Path) -> list[str]:
    """Write the model, and return a line for each of its inputs and outputs. Raises `AzasyncError` if that fails."""
    try:
        import onnxscript  # noqa: F401
    except ImportError:
        raise AzasyncError("export needs the extra azasync[onnx]: run `pip install onnx onnxscript`") from None
    if path.exists() and not is_sealed(path, onnx_seal):
        raise AzasyncError(f"{path} is not a model just as azasync wrote it: move it, or name another file")
    start = Position.start(net.game)
    inputs = {name: torch.from_numpy(array) for name, array in model_inputs(net, [start] * 3).items()}
    free = {"planes": {0: "positions"}, "features": {0: "positions"}, "moves": {0: "positions", 1: "moves"}}
    graph = SparseGraph(net) if net.architecture.kind.reads_features else DenseGraph(net)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            shapes = [free[name] for name in inputs]
            program = torch.onnx.export(
                graph.eval(),
                tuple(inputs.values()),
                input_names=list(inputs),
                output_names=OUTPUTS,
                dynamic_shapes=shapes,
                dynamo=True,
                verbose=False,
            )
    except Exception as error:
        raise AzasyncError(f"torch cannot export {net.architecture.describe()}: {first_line(error)}") from error
    assert program
    model = program.model_proto
    model.producer_name = PRODUCER
    for node in model.graph.node:  # These hold the paths of the source on this computer.
        del node.metadata_props[:]
    write_atomically(path, sealed(model.SerializeToString(), onnx_seal))
    lines = []
    for kind, tensors in (("Input", model.graph.input), ("Output", model.graph.output)):
        for each in tensors:
            shape = ", ".join(str(size.dim_param or size.dim_value) for size in each.type.tensor_type.shape.dim)
            lines.append(f"{kind} {each.name}: [{shape}]")
    return lines


def model_inputs(net: Net, positions: Sequence[Position]) -> dict[str, Array]:
    """The model's inputs for positions of the net's game."""
    states = np.array([position.state for position in positions])
    if _reads_planes(net):
        return {"planes": np.ascontiguousarray(net.game.planes(states))}
    feature_set = net.architecture.feature_set(net.game)
    batch = net.game.describe(states)
    starts, active, of_moves = feature_set.extract(batch)
    features = np.zeros((len(states), feature_set.position_features), np.float32)
    np.add.at(features, (np.repeat(np.arange(len(states)), np.diff(starts)), active[: starts[-1]]), 1)
    counts = batch.rows["move_count"]
    moves = np.zeros((len(states), max(counts.max(), 2), PER_MOVE), np.int64)
    moves[np.arange(moves.shape[1]) < counts[:, None]] = of_moves
    return {"features": features, "moves": moves}


def _reads_planes(net: Net) -> bool:
    return not net.architecture.kind.reads_features or net.architecture.encoding == PLANES


class DenseGraph(nn.Module):
    """A ResNet or a user's net: from planes to the logits of all actions, the value and the chance of a draw."""

    def __init__(self, net: Net) -> None:
        super().__init__()
        self.net = new_module(net.game, net.architecture)
        load_weights(self.net, net.weights)
        self.places = torch.from_numpy(action_places(self.net, net.game))

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        logits, values = self.net.own(planes) if hasattr(self.net, "own") else self.net.all_outputs(planes)  # type: ignore[operator]
        values = values.flatten() if hasattr(self.net, "own") else values
        return logits.flatten(1)[:, self.places], *value_and_draw(values)


class SparseGraph(nn.Module):
    """A sparse net. Its input is how often each feature holds, or else the planes."""

    def __init__(self, net: Net) -> None:
        super().__init__()
        self.net = new_module(net.game, net.architecture)
        load_weights(self.net, net.weights)
        every_action = plain_features(np.zeros((1, 1)), np.arange(net.game.num_actions), net.game.num_actions).moves
        self._every_action = torch.from_numpy(every_action.astype(np.int64))[None]

    def forward(self, features: Tensor, moves: Tensor | None = None) -> tuple[Tensor, ...]:
        if moves is None:
            features, moves = (features != 0).flatten(1).float(), self._every_action
        logits, values = self.net(_MatrixLookups(features, moves))
        return logits, *value_and_draw(values)


class _MatrixLookups:
    """The `Lookups` of `features` [positions, features] and `moves` [positions, moves, 6], in operations ONNX has."""

    def __init__(self, features: Tensor, moves: Tensor) -> None:
        self._features = features
        self._moves = moves

    def sum_rows(self, table: Tensor, for_policy: bool = False) -> Tensor:
        return self._features @ table

    def last_features(self, for_policy: bool = False) -> Tensor:
        return ((self._features != 0) * torch.arange(self._features.shape[1])).amax(1)

    def score_moves(self, policies: Tensor, rows: Tensor, biases: Tensor) -> Tensor:
        return (rows[self._moves].sum(2).relu() * policies[:, None]).sum(2) + biases[self._moves].sum(2)
