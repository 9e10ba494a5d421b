"""Finding an opponent by its name."""

from pathlib import Path

from azasync.arena.mcts_player import MCTS, MctsPlayer
from azasync.arena.players import Player, SimplePlayer
from azasync.arena.programs import STOCKFISH, is_engine
from azasync.arena.strength import Strength
from azasync.arena.uci_player import EnginePlayer
from azasync.engine.clock import TimeControl
from azasync.errors import ConfigError
from azasync.games.baselines import Baseline, random_move
from azasync.games.game import Game
from azasync.games.profiles import games_where, profile_of
from azasync.nets.finding import BUNDLED
from azasync.support.machine import usable_cores

RANDOM = "random"


def names_a_net(name: str) -> bool:
    """Whether `name` is a net's file, a run's folder or "bundled". Opponents' own names come before a folder's."""
    if name in (RANDOM, MCTS, STOCKFISH) or games_where(lambda profile: name in profile.baselines):
        return False
    return name == BUNDLED or name.endswith(".safetensors") or Path(name).is_dir()


def opponent_named(name: str, game: Game, strength: Strength, clock: TimeControl | None = None) -> Player:
    """The opponent that is not a net: "random", "mcts", one of the game's baselines, or an outside engine.

    Raises `AzasyncError` if there is none of that name for `game`, or if it would ignore a setting.
    """
    profile = profile_of(game)
    if name in (RANDOM, MCTS) or name in profile.baselines:
        if clock:
            raise ConfigError(f"{name} cannot play on a clock: --clock needs a net or a UCI engine as the opponent")
        if name in profile.baselines:
            return _baseline_player(name, profile.baselines[name], game, strength)
        if name == MCTS:
            strength.allow_only(name, "nodes")
            return MctsPlayer(game, strength.nodes)
        strength.allow_only(name)
        return SimplePlayer("random moves", random_move)

    its_games = games_where(lambda other: name in other.baselines)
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
        player = SimplePlayer(baseline.title, baseline.move_function(depth), f"depth {depth}", 2 * usable_cores())
    else:
        strength.allow_only(name)
        player = SimplePlayer(baseline.title, baseline.move_function())
    player.is_perfect = baseline.is_perfect
    return player
