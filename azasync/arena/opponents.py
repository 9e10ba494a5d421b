"""Finding an opponent by its name."""

from functools import partial
from pathlib import Path

from azasync.arena.players.mcts import MCTS, MctsPlayer
from azasync.arena.players.player import Player, SimplePlayer
from azasync.arena.players.programs import STOCKFISH, is_engine
from azasync.arena.players.strength import Strength
from azasync.arena.players.uci import EnginePlayer
from azasync.baselines.moves import random_move
from azasync.baselines.registry import BASELINES, Baseline
from azasync.engine.clock import TimeControl
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.games.profiles import games_where, profile_of
from azasync.nets.finding import BUNDLED
from azasync.support.machine import usable_cores

RANDOM = "random"


def is_built_in(name: str) -> bool:
    """Whether `name` means an opponent by itself, whatever files there are."""
    return name in (RANDOM, MCTS, STOCKFISH, BUNDLED, *BASELINES)


def names_a_net(name: str) -> bool:
    """Whether `name` is a net's file, a run's folder or "bundled". Opponents' own names come before a folder's."""
    return name == BUNDLED or (not is_built_in(name) and (name.endswith(".safetensors") or Path(name).is_dir()))


def opponent_named(name: str, game: Game, strength: Strength, clock: TimeControl | None = None) -> Player:
    """The opponent that is not a net: "random", "mcts", one of the game's baselines, or an outside engine.

    Raises `AzasyncError` if there is none of that name for `game`, or if it would ignore a setting.
    """
    profile = profile_of(game)
    baselines = BASELINES.get(name, {})
    if name in (RANDOM, MCTS) or game.name in baselines:
        if clock:
            raise ConfigError(f"{name} cannot play on a clock: --clock needs a net or a UCI engine as the opponent")
        if baselines:
            return _baseline_player(name, baselines[game.name], game, strength)
        if name == MCTS:
            strength.allow_only(name, "nodes")
            return MctsPlayer(game, strength.nodes)
        strength.allow_only(name)
        return SimplePlayer("random moves", random_move)

    its_games = list(baselines)
    if not its_games:
        if not is_engine(name):
            known = "stockfish, minimax, solver, mcts, random, a net, or an engine's name or path"
            raise ConfigError(f"unknown opponent {name!r}: use {known}")
        if profile.has_uci_engines:
            return EnginePlayer(name, strength, clock)
        its_games = games_where(lambda other: other.has_uci_engines)
    raise ConfigError(f"{name} plays only {' and '.join(its_games)}: try --opponent {profile.opponent}")


def _baseline_player(name: str, baseline: Baseline, game: Game, strength: Strength) -> Player:
    if baseline.usual_depth:
        strength.allow_only(name, "depth")
        depth = int(strength.depth or baseline.usual_depth)
        if not 1 <= depth <= baseline.max_depth:
            raise ConfigError(f"{name} searches {game.name} to a depth of at most {baseline.max_depth}")
        player = SimplePlayer(baseline.title, partial(baseline.move, depth), f"depth {depth}", 2 * usable_cores())
    else:
        strength.allow_only(name)
        player = SimplePlayer(baseline.title, baseline.move)
    player.is_perfect = baseline.is_perfect
    return player
