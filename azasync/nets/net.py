"""A net as plain data, and the file that holds it."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pydantic

from azasync.batch import Evaluator
from azasync.errors import AzasyncError, ConfigError
from azasync.games.game import Game
from azasync.games.registry import StoredGame, name_of
from azasync.migrations import format_1_encoding, migrated, migrated_provenance
from azasync.nets.architecture import Architecture
from azasync.search.settings import SearchSettings, settings_for_play
from azasync.support.checks import path_text
from azasync.support.storage import Arrays, read_arrays, user_path, write_arrays
from azasync.support.text import without_folders

if TYPE_CHECKING:
    from torch import nn


class Provenance(pydantic.BaseModel, frozen=True):
    """How a net was trained."""

    seconds: float = 0.0
    games: int = 0
    positions: int = 0
    steps: int = 0
    commands: tuple[str, ...] = ()
    config: dict[str, Any] = {}
    #: The nets that it started from or was taught by, each in a few words.
    ancestors: tuple[str, ...] = ()
    #: The positions that those nets, and theirs, were trained on.
    inherited_positions: int = 0
    #: The games and the gradient steps that its first weights had behind them.
    inherited_games: int = 0
    inherited_steps: int = 0
    #: The files of games and the engines that it or an ancestor has learnt from. A net that has none is zero.
    outside_sources: tuple[str, ...] = ()
    #: Whether its values were last taught by an engine's scores.
    has_engines_values: bool = False

    @pydantic.model_validator(mode="before")
    @classmethod
    def _migrate(cls, stored: Any) -> Any:
        return migrated_provenance(stored) if isinstance(stored, dict) else stored

    @property
    def all_games(self) -> int:
        """The games that have shaped its weights, in this run and in those that it started from."""
        return self.games + self.inherited_games

    @property
    def all_steps(self) -> int:
        """The gradient steps, likewise."""
        return self.steps + self.inherited_steps

    def to_share(self) -> "Provenance":
        """Without the names of its owner's folders."""
        config = {key: value for key, value in self.config.items() if key not in ("log_dir", "checkpoint_dir")}
        return self.model_copy(update={"commands": tuple(map(without_folders, self.commands)), "config": config})

    @property
    def origins(self) -> list[str]:
        """What it owes to anything but its own self-play, as phrases. They hold users' text, such as file names."""
        sources = [f"not zero: learnt from {', '.join(self.outside_sources)}"] if self.outside_sources else []
        return [*self.ancestors, *sources]

    def labelled(self, name: str) -> str:
        """The net's name, with a mark if it is not zero. Every place that names a net uses this or `origins`."""
        return f"{name} (not zero)" if self.outside_sources else name


@dataclass(frozen=True, eq=False)
class Net:
    """A policy and value net for one game."""

    game: Game
    architecture: Architecture
    weights: Arrays = field(repr=False)
    provenance: Provenance = field(default_factory=Provenance, repr=False)
    own_settings: SearchSettings | None = field(default=None, repr=False)  # From its file, or from tuning.

    def __post_init__(self) -> None:
        object.__setattr__(self, "architecture", self.architecture.for_game(self.game))
        object.__setattr__(self, "game", self.architecture.variant_of(self.game))

    @property
    def play_settings(self) -> SearchSettings:
        """How to search with this net in play and in analysis."""
        return self.own_settings or settings_for_play(self.provenance.config, self.game.traits)

    @property
    def digest(self) -> str:
        """A hash of the weights, by which runs and levels know a net."""
        return hashlib.sha256(b"".join(self.weights[name].tobytes() for name in sorted(self.weights))).hexdigest()

    def evaluator(self, device: str = "cpu") -> Evaluator:
        """An evaluator that runs this net: without torch, if its kind and the device allow."""
        compiled = self.architecture.kind.compiled_class()
        if compiled and device == "cpu":
            return compiled(self.game, self.architecture, self.weights)
        from azasync.nets.torch_evaluator import TorchEvaluator

        return TorchEvaluator(self.game, self.architecture, self.weights, device)

    def to_module(self) -> "nn.Module":
        """A copy as a torch module, from planes [positions, planes, height, width] to logits and values.

        They are [positions, actions] and [positions], before their softmax and tanh.
        """
        from azasync.nets.export import export_module

        return export_module(self.game, self.architecture, self.weights)

    def with_module(self, module: "nn.Module") -> "Net":
        """A copy with the weights of a module such as `to_module` gives. Raises `AzasyncError` for another design."""
        from azasync.nets.export import weights_in

        return replace(self, weights=weights_in(module, self.to_module()))

    def save(self, path: str | Path) -> None:
        """Write the net as one safetensors file. Raises `AzasyncError` if that fails."""
        header = {
            **StoredGame.of(self.game).model_dump(exclude_defaults=True),
            "architecture": self.architecture.model_dump(),
            "play": self.play_settings.model_dump(),
            "is_tuned": self.play_settings
            != settings_for_play(self.provenance.config, self.game.traits),  # The usual ones can change.
            "provenance": self.provenance.to_share().model_dump(),
        }
        write_arrays(user_path(path_text("path", path)), "net", header, self.weights)


def read_net(path: Path, game: Game | str | None = None) -> Net:
    """The net in a file. Without `game`, or with only its name, the game is made as the file says.

    Raises `AzasyncError` if the file is damaged, if it is not for `game`, or if its game cannot be made.
    """
    header, weights = read_arrays(path, "net")
    try:
        stored = StoredGame(**header)
        architecture = Architecture(**migrated(header["architecture"], Architecture))
        provenance = Provenance(**header["provenance"])
        settings = SearchSettings(**migrated(header["play"], SearchSettings)) if header.get("is_tuned") else None
    except (KeyError, TypeError, pydantic.ValidationError) as error:
        raise AzasyncError(f"{path} describes its net wrongly, or one past the limits on size") from error
    if game and name_of(game) != stored.game:
        raise AzasyncError(f"{path} is a net for {stored.game}, not for {name_of(game)}")
    if not isinstance(game, Game):
        game = stored.rebuild(path, game)
    elif mismatch := stored.mismatch(game):
        raise AzasyncError(f"{path} is a net for {mismatch}")
    if "encoding" not in header["architecture"]:
        architecture = architecture.model_copy(update={"encoding": format_1_encoding(architecture.net, game)})
    try:
        net = Net(game, architecture, weights, provenance, settings)
    except ConfigError as error:
        raise AzasyncError(f"{path} cannot be used, because {error}") from error
    check_weights(net, path)
    return net


def random_net(game: Game, architecture: Architecture, seed: int = 0) -> Net:
    """A net with random weights: the one that a run with this seed starts from."""
    from azasync.nets.modules import new_module, weights_of

    return Net(game, architecture, weights_of(new_module(game, architecture, seed)))


def weight_shapes(game: Game, architecture: Architecture) -> dict[str, tuple[int, ...]]:
    """The shape of each weight of a net, found without allocating any."""
    if compiled := architecture.kind.compiled_class():
        return compiled.shapes(game, architecture)
    from azasync.nets.modules import module_shapes

    return module_shapes(game, architecture)


def check_weights(net: Net, source: Path) -> None:
    """Raise `AzasyncError` unless the weights are finite and of the right shapes. Kernels check no bounds."""
    shapes = {name: array.shape for name, array in net.weights.items()}
    if shapes != weight_shapes(net.game, net.architecture):
        design = f"{net.game.name} and a {net.architecture.describe()}"
        raise AzasyncError(f"the weights in {source} do not fit {design}: has the code of either changed?")
    if not all(np.isfinite(array).all() for array in net.weights.values()):
        raise AzasyncError(f"{source} has weights that are not finite")
