"""A net as plain data, and the file that holds it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from azasync.batch import Evaluator
from azasync.config import Architecture
from azasync.errors import AzasyncError
from azasync.games.game import Game
from azasync.games.registry import load_game
from azasync.nets.sparse import SparseEvaluator, sparse_shapes
from azasync.storage import Arrays, read_arrays, write_arrays


class Provenance(pydantic.BaseModel, frozen=True):
    """How a net was trained."""

    seconds: float = 0.0
    games: int = 0
    positions: int = 0
    steps: int = 0
    commands: tuple[str, ...] = ()
    config: dict[str, Any] = {}


@dataclass(frozen=True, eq=False)
class Net:
    """A policy and value net for one game."""

    game: Game
    architecture: Architecture
    weights: Arrays = field(repr=False)
    provenance: Provenance = field(default_factory=Provenance, repr=False)

    def evaluator(self, device: str = "cpu") -> Evaluator:
        """Something that runs this net. A sparse net on the CPU does so without torch."""
        if self.architecture.net == "sparse" and device == "cpu":
            return SparseEvaluator(self.game, self.weights)
        from azasync.nets.torch_evaluator import TorchEvaluator

        return TorchEvaluator(self.game, self.architecture, self.weights, device)

    def save(self, path: str | Path) -> None:
        """Write the net as one safetensors file."""
        header = {
            "game": self.game.name,
            "features": self.game.feature_set.version,
            "architecture": self.architecture.model_dump(),
            "provenance": self.provenance.model_dump(),
        }
        write_arrays(Path(path), "net", header, self.weights)


def read_net(path: Path, game: Game | None = None) -> Net:
    """The net in a file. With `game`, a net for another game is refused."""
    header, weights = read_arrays(path, "net")
    try:
        name, features = str(header["game"]), header["features"]
        architecture, provenance = Architecture(**header["architecture"]), Provenance(**header["provenance"])
    except (KeyError, TypeError, pydantic.ValidationError) as error:
        raise AzasyncError(f"{path} describes its net wrongly, or one past the limits on size") from error
    if game and game.name != name:
        raise AzasyncError(f"{path} is a net for {name}, not for {game.name}")
    net = Net(game or load_game(name), architecture, weights, provenance)
    if architecture.net == "sparse" and features != net.game.feature_set.version:
        raise AzasyncError(f"{path} needs version {features} of the features of {name}")
    check_weights(net, path)
    return net


def check_weights(net: Net, source: Path) -> None:
    """Kernels check no bounds, so weights of the wrong shape must be stopped here."""
    if net.architecture.net == "sparse":
        expected = sparse_shapes(net.game, net.architecture)
    else:
        from azasync.nets.modules import module_shapes

        expected = module_shapes(net.game, net.architecture)
    if {name: array.shape for name, array in net.weights.items()} != expected:
        raise AzasyncError(f"the weights in {source} do not fit {net.game.name}: has the game changed?")
    if not all(np.isfinite(array).all() for array in net.weights.values()):
        raise AzasyncError(f"{source} has weights that are not finite")
