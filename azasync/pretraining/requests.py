"""What `pretrain` is asked to learn from: files of games, a net or an engine."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from azasync.arena.opponents import names_a_net
from azasync.arena.players.programs import is_engine
from azasync.arena.players.strength import Strength
from azasync.arena.players.uci import EnginePlayer
from azasync.config import MAX_SIMULATIONS, Config
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.games.profiles import games_where, profile_of
from azasync.pretraining.archive import Archive, check_files
from azasync.pretraining.recorded_games import Ratings
from azasync.pretraining.source import Source
from azasync.pretraining.teachers import EngineTeacher, NetTeacher
from azasync.runs.lineage import Parent, with_outside_sources
from azasync.runs.machine.limits import check_memory
from azasync.runs.machine.warm_up import warm_up
from azasync.runs.run import Run
from azasync.runs.settings import fit_to_machine
from azasync.support.text import counted

USUAL_ENGINE_NODES = 1_000


class SourceRequest(ABC):
    """One kind of source, as the user has asked for it."""

    has_end = False  # If it has, a call needs no other budget.

    @abstractmethod
    async def check(self, game: Game, config: Config) -> str:
        """What it is, in words. Raises `AzasyncError` if it cannot teach this game."""

    @abstractmethod
    async def source_for(self, run: Run) -> Source:
        """The source."""

    @abstractmethod
    def credit(self, run: Run, source: Source) -> None:
        """Have the run's net say that it has learnt from the source, whose first game has come."""


@dataclass(frozen=True)
class FromFiles(SourceRequest):
    """Recorded games."""

    paths: Sequence[Path]
    ratings: Ratings
    passes: int | None  # With None, as many as the held-out games gain from.
    has_end = True

    async def check(self, game: Game, config: Config) -> str:
        _require_engine_game(game, "--pgn")
        check_files(self.paths, game, config)
        return str(self.paths[0]) if len(self.paths) == 1 else counted(len(self.paths), "file")

    async def source_for(self, run: Run) -> Source:
        return Archive(self.paths, self.ratings, self.passes, run.game, run.config, run.bookmark, run.next_game)

    def credit(self, run: Run, source: Source) -> None:
        assert isinstance(source, Archive)
        run.bookmark = source.bookmark
        run.past = with_outside_sources(run.past, *source.names)


@dataclass(frozen=True)
class FromNet(SourceRequest):
    """The games of an azasync net, with `simulations` a move or else the run's."""

    teacher: Parent
    simulations: int | None

    async def check(self, game: Game, config: Config) -> str:
        own_config = self._own_config(config)
        check_memory(self.teacher.net.game, own_config)
        name = self.teacher.net.provenance.labelled(self.teacher.name)
        return f"{name}, at {counted(own_config.num_simulations, 'simulation')} a move"

    async def source_for(self, run: Run) -> Source:
        config = self._own_config(run.config)
        await warm_up(self.teacher.net.game, config)
        return NetTeacher(self.teacher.net, run.game, config, run.next_game)

    def credit(self, run: Run, source: Source) -> None:
        run.past = self.teacher.passed_on(run.past, "taught by")

    def _own_config(self, config: Config) -> Config:
        """The run's settings of self-play, with the teacher's net in the place of the run's own."""
        net = self.teacher.net
        changes = {
            **net.architecture.model_dump(),
            "num_simulations": self.simulations or config.num_simulations,
            "games_per_simulation": 0,
            "games_per_iteration": 0,
            "overlap": not config.kind.is_dense,  # A dense net needs all cores while it learns.
            "device": "cpu" if config.device == "cpu" else "auto",
            "inference": "auto",
            "self_play": "coroutines",
        }
        return fit_to_machine(net.game, config.model_copy(update=changes))


@dataclass(frozen=True)
class FromEngine(SourceRequest):
    """The games of an outside engine."""

    engine: EnginePlayer

    async def check(self, game: Game, config: Config) -> str:
        async with AsyncExitStack() as resources:
            await self.engine.prepare(resources)
        return f"{self.engine.name}, at {self.engine.budget}"

    async def source_for(self, run: Run) -> Source:
        return EngineTeacher(self.engine, run.game, run.config, run.next_game)

    def credit(self, run: Run, source: Source) -> None:
        run.past = with_outside_sources(run.past, self.engine.name).model_copy(update={"has_engines_values": True})


def teacher_named(name: str, game: Game, strength: Strength) -> SourceRequest:
    """A net's file, a run's folder, "bundled", or an engine. Raises `AzasyncError` if it is none of these."""
    if names_a_net(name):
        if strength.options or (strength.nodes or 0) > MAX_SIMULATIONS:
            raise ConfigError(f"a net that teaches takes no --option, and --nodes up to {MAX_SIMULATIONS:,}")
        return FromNet(Parent.find_teacher(name, game), strength.nodes)
    if not is_engine(name):
        raise ConfigError(f"unknown teacher {name!r}: use a net's file, a run's folder, bundled, or a UCI engine")
    _require_engine_game(game, "an engine as --teacher")
    return FromEngine(EnginePlayer(name, replace(strength, nodes=strength.nodes or USUAL_ENGINE_NODES)))


def _require_engine_game(game: Game, what: str) -> None:
    if not profile_of(game).has_uci_engines:
        games = " and ".join(games_where(lambda profile: profile.has_uci_engines))
        raise ConfigError(f"{what} is for {games} only: give {game.name} a net as --teacher")
