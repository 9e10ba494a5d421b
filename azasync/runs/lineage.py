"""Where a run's knowledge comes from, besides its own self-play: a net that it starts from, or one that teaches it."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.games.own.translation import Translation
from azasync.migrations import STARTED_FROM
from azasync.nets.finding import BUNDLED, BUNDLED_FOLDER, NET_FILE, find_net
from azasync.nets.net import Net, Provenance, read_net
from azasync.presets import Recipe
from azasync.support.storage import peek_header

LONGEST_WARMUP = 20_000  # Steps. By then, a fast preset has played millions of positions into replay.


@dataclass(frozen=True)
class Parent:
    """A net that a run owes something to."""

    net: Net
    name: str  # Without its folders, which mean nothing on another computer.

    @classmethod
    def find(cls, checkpoint: str, game: Game) -> "Parent":
        """Read a net's file, a run's folder or "bundled". Raises `AzasyncError` if it is not a net for `game`."""
        path = find_net(checkpoint, game)
        return cls(read_net(path, game), _short_name(path))

    @classmethod
    def find_teacher(cls, checkpoint: str, game: Game) -> "Parent":
        """Like `find`, but the net may be for another class of game, which must have the same rules."""
        path = find_net(checkpoint, game)
        is_for_game = (peek_header(path) or {}).get("game") == game.name
        net = read_net(path, game if is_for_game else None)
        Translation(game, net.game)  # Raises if the rules differ.
        return cls(net, _short_name(path))

    def adapt(self, recipe: Recipe) -> Recipe:
        """The recipe for a run that starts from this net. Raises `ConfigError` if it asks for another design."""
        architecture = self.net.architecture
        keys = "net", "encoding", "plane_thresholds", *architecture.kind.sizes
        shape = {key: getattr(architecture, key) for key in keys}
        asked = recipe.places()
        fixed_by_user = {*recipe.changes, *([] if recipe.is_default else ["net"])}
        for key in sorted(fixed_by_user & shape.keys()):
            if getattr(asked, key) != shape[key]:
                difference = f"{self.name} has {key} = {shape[key]}, not {getattr(asked, key)}"
                raise ConfigError(f"{difference}: to teach another design, use `azasync pretrain --teacher`")
        # Replay starts empty. At the full rate, its first few games would undo what the net has learnt from many.
        warmup_steps = max(asked.warmup_steps, min(self.net.provenance.all_steps, LONGEST_WARMUP))
        return dataclasses.replace(recipe, changes={"warmup_steps": warmup_steps, **recipe.changes, **shape})

    def succeeded_by(self, child: Provenance) -> Provenance:
        """`child`, for a run that starts from this net's weights and takes up its schedules where they had got to."""
        own = self.net.provenance
        counts = {"inherited_games": own.all_games, "inherited_steps": own.all_steps}
        return self.passed_on(child, STARTED_FROM).model_copy(update=counts)

    def passed_on(self, child: Provenance, relation: str) -> Provenance:
        """`child`, with this net among its ancestors. `relation` is such as "taught by"."""
        own = self.net.provenance
        changes = {
            "ancestors": tuple(dict.fromkeys([*child.ancestors, f"{relation} {self.name}"])),
            "inherited_positions": max(child.inherited_positions, own.positions + own.inherited_positions),
        }
        return with_outside_sources(child.model_copy(update=changes), *own.outside_sources)


def starting_from(checkpoint: str | None, game: Game, recipe: Recipe) -> tuple[Game, Recipe, Parent | None]:
    """The net that `--from` names, after the game and the recipe that suit it."""
    if checkpoint is None:
        return game, recipe, None
    parent = Parent.find(checkpoint, game)
    return parent.net.game, parent.adapt(recipe), parent


def with_outside_sources(provenance: Provenance, *sources: str) -> Provenance:
    """`provenance`, for a net that has also learnt from these files of games or engines."""
    all_sources = tuple(dict.fromkeys([*provenance.outside_sources, *sources]))
    return provenance.model_copy(update={"outside_sources": all_sources})


def _short_name(path: Path) -> str:
    if path.parent == BUNDLED_FOLDER:
        return f"the {BUNDLED} net"
    return path.resolve().parent.name if path.name == NET_FILE else path.name
