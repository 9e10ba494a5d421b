"""A net's design: its kind, its input encoding and all its sizes."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from azasync.errors import ConfigError, GameError
from azasync.games.features import MAX_FEATURES, PLANES, FeatureSet
from azasync.games.game import Game
from azasync.nets.kinds import KINDS, NetKind

NEWEST = "auto"


class Architecture(BaseModel):
    """The settings that shape the net. A file that lacks a size was written when its default was the only choice."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    net: Literal["resnet", "sparse"] = "resnet"
    """The paper's residual net, or a small net over sparse features that is fast on a CPU."""
    encoding: str = NEWEST
    """What the net is told about a position: `planes`, a feature set such as `rules-2`, or the newest that suits."""
    n_blocks: int = Field(4, ge=1, le=80)
    """Residual blocks."""
    n_channels: int = Field(32, ge=1, le=1024)
    """Channels in each block."""
    head_channels: int = Field(8, ge=1, le=256)
    """Channels that a head of the ResNet narrows the tower to."""
    head_units: int = Field(128, ge=1, le=4096)
    """Hidden units in the ResNet's value head."""
    hidden_units: int = Field(256, ge=1, le=8192)
    """Width of the sparse net's first layer."""
    policy_hidden_units: int = Field(0, ge=0, le=8192)
    """Width of a first layer that the policy has to itself, leaving `hidden_units` to the value. 0 shares one."""
    value_units: int = Field(16, ge=1, le=256)
    """Hidden units in the sparse net's value head."""
    policy_units: int = Field(32, ge=1, le=256)
    """Hidden units that the sparse net has for each move."""

    @property
    def kind(self) -> NetKind:
        """What a net of this design can do."""
        return KINDS[self.net]

    def describe(self) -> str:
        """The net in a few words."""
        return self.kind.summary.format(**self.model_dump())

    def for_game(self, game: Game) -> Self:
        """A copy that names its encoding. Raises `ConfigError` if the game has no such encoding for this kind."""
        known = list(game.feature_sets) if self.kind.reads_features else [PLANES]
        encoding = known[-1] if self.encoding == NEWEST else self.encoding
        if encoding not in known:
            choices = " or ".join(known)
            raise ConfigError(f"the encoding {encoding!r} is unknown: a {self.net} net for {game.name} reads {choices}")
        return self.model_copy(update={"encoding": encoding})

    def feature_set(self, game: Game) -> FeatureSet:
        """The features that a sparse net reads. Raises `GameError` if they are too many."""
        features = game.feature_sets[self.for_game(game).encoding]
        if max(features.position_features, features.move_features) > MAX_FEATURES:
            raise GameError(f"{game.name} has more than {MAX_FEATURES:,} features: too many for the sparse net")
        return features


def format_1_encoding(net: str, game: Game) -> str:
    """The encoding of a file of format 1, which names none: the game's first feature set of its own, else planes."""
    own = [name for name in game.feature_sets if name != PLANES]
    return own[0] if own and KINDS[net].reads_features else PLANES
