"""A net's design: its kind, its input encoding and all its sizes."""

import re
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator
from pydantic_core import PydanticCustomError

from azasync.errors import ConfigError, GameError
from azasync.games.encodings import plane_encodings, variant_for
from azasync.games.features import MAX_FEATURES, PLANES, FeatureSet
from azasync.games.game import Game
from azasync.nets.counts import COUNTS, Thresholds, are_yes_or_no, count_features, find_thresholds
from azasync.nets.kinds import KINDS, NetKind, kind_of
from azasync.nets.patterns.board import ActionLayout, find_action_layout
from azasync.support.classes import class_path, plain_class_path

NEWEST = "auto"
_CLASS_NAME = re.compile(r"[\w./-]+:[\w.]+")


class Architecture(BaseModel):
    """The settings that shape the net."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    net: str = "resnet"
    """`resnet`, the paper's net; `sparse` or `patterns`, small nets that are fast on a CPU; or your own, as
    `module:Class`."""
    encoding: str = NEWEST
    """The net's input: `planes`, `history`, `counts`, a feature set such as `rules-2`, or the newest that suits."""
    plane_thresholds: Thresholds = ()
    """For `counts`: the values that each plane's cells are compared with. By default they come from random games."""
    n_blocks: int = Field(4, ge=1, le=80)
    """Residual blocks."""
    n_channels: int = Field(32, ge=1, le=1024)
    """Channels in each block."""
    head_channels: int = Field(8, ge=1, le=256)
    """Channels that a head of the ResNet narrows the tower to."""
    head_units: int = Field(128, ge=1, le=4096)
    """Hidden units in the ResNet's value head."""
    hidden_units: int = Field(256, ge=1, le=8192)
    """Width of the first layer of the sparse net and the pattern net. With `positions_per_unit`, it grows from this."""
    policy_hidden_units: int = Field(0, ge=0, le=8192)
    """Width of a first layer that the policy has to itself, leaving `hidden_units` to the value. 0 shares one."""
    squared_units: bool = False
    """Whether the first layer's ReLUs are squared. A unit then multiplies the features that it adds up."""
    second_units: int = Field(0, ge=0, le=1024)
    """Only in stored nets: the width of a second layer of the sparse net; 0 for none."""
    heads_by_phase: bool = False
    """Only in stored nets: whether each phase of the game has its own layers after the first."""
    draw_head: bool = False
    """Whether the net also gives the chance of a draw. With the value, that makes the chances of a win and a loss."""
    value_units: int = Field(16, ge=1, le=256)
    """Hidden units in the value head of the sparse net and the pattern net."""
    policy_units: int = Field(32, ge=1, le=256)
    """Hidden units that the sparse net has for each move."""
    action_layout: Literal["auto"] | ActionLayout = "auto"
    """The cell of an action, for the pattern net: `by_plane`, `by_cell` or `none`. By default, random games show it."""

    @field_validator("net", mode="before")
    @classmethod
    def _check_net(cls, net: object) -> str:
        name = class_path(net) if isinstance(net, type) else net
        if not isinstance(name, str) or not (name in KINDS or _CLASS_NAME.fullmatch(name)):
            raise PydanticCustomError(
                "net", "use resnet, sparse, patterns, or module:class for a torch module of your own"
            )
        return plain_class_path(name)

    @property
    def kind(self) -> NetKind:
        """What a net of this design can do."""
        return kind_of(self.net)

    @property
    def knows_draws(self) -> bool:
        """Whether the net has a `draw_head`. A user's own never has."""
        return self.draw_head and "draw_head" in self.kind.sizes

    @property
    def layout(self) -> ActionLayout:
        """The `action_layout`, once `for_game` has settled it."""
        assert self.action_layout != "auto"
        return self.action_layout

    def describe(self) -> str:
        """The net in a few words."""
        summary = self.kind.summary.format(**self.model_dump())
        is_usual = self.kind.reads_features or self.encoding in (PLANES, NEWEST)
        return summary if is_usual else f"{summary} with {self.encoding}"

    def variant_of(self, game: Game) -> Game:
        """The game whose states a net of this design reads: `game` itself, unless the encoding needs more."""
        return variant_for(game, self.encoding)

    def for_game(self, game: Game) -> Self:
        """A copy that names its encoding and layout. Raises `ConfigError` if the game has no such encoding."""
        known = [*game.feature_sets, COUNTS] if self.kind.reads_features else plane_encodings(game)
        if self.encoding not in (*known, NEWEST):
            reads = f"a {self.net} net for {game.name} reads {' or '.join(known)}"
            raise ConfigError(f"the encoding {self.encoding!r} is unknown: {reads}")
        chosen = self._with_default_encoding(game) if self.encoding == NEWEST else self
        if "action_layout" in self.kind.sizes and self.action_layout == "auto":
            chosen = chosen.model_copy(update={"action_layout": find_action_layout(game)})
        if chosen.encoding == COUNTS:
            return chosen._with_thresholds(game)
        if chosen.plane_thresholds:
            raise ConfigError(f'plane_thresholds has no effect unless net = "sparse" and encoding = "{COUNTS}"')
        return chosen

    def feature_set(self, game: Game) -> FeatureSet:
        """The features that a sparse net reads. Raises `GameError` if they are too many."""
        chosen = self.for_game(game)
        if chosen.encoding == COUNTS:
            features = count_features(game, chosen.plane_thresholds)
        else:
            features = game.feature_sets[chosen.encoding]
        if max(features.position_features, features.move_features) > MAX_FEATURES:
            raise GameError(f"{game.name} has more than {MAX_FEATURES:,} features: too many for the sparse net")
        return features

    def _with_default_encoding(self, game: Game) -> Self:
        """The game's newest feature set. Where that is just its planes, and they are not all 0 or 1, `COUNTS`."""
        newest = list(game.feature_sets)[-1] if self.kind.reads_features else PLANES
        if self.kind.reads_features and newest == PLANES:
            thresholds = self.plane_thresholds or find_thresholds(game)
            if self.plane_thresholds or not are_yes_or_no(thresholds):
                return self.model_copy(update={"encoding": COUNTS, "plane_thresholds": thresholds})
        return self.model_copy(update={"encoding": newest})

    def _with_thresholds(self, game: Game) -> Self:
        thresholds = self.plane_thresholds or find_thresholds(game)
        planes = game.plane_shape[0]
        if len(thresholds) != planes or not all(each and all(each) for each in thresholds):
            wanted = f"a list of numbers other than 0 for each of the planes of {game.name}, which has {planes}"
            raise ConfigError(f"plane_thresholds must hold {wanted}")
        return self.model_copy(update={"plane_thresholds": thresholds})
