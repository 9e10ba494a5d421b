"""Finding an opponent by name, and each game's usual test."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import which

import chess.engine

from azasync.arena.players import NetPlayer, Player, SimplePlayer, random_move
from azasync.arena.uci_player import EnginePlayer, find_stockfish
from azasync.errors import ConfigError
from azasync.games.chess import alpha_beta as chess_baseline
from azasync.games.connect4 import alpha_beta as connect4
from azasync.games.game import Game
from azasync.games.profiles import profile_of
from azasync.games.tictactoe import solver
from azasync.nets.finding import BUNDLED, load_net
from azasync.support.machine import usable_cores

USUAL_ELO, USUAL_SECONDS = 1500, 0.5
#: For each game that has one: the search, its usual depth, and the greatest that ends in reasonable time.
MINIMAX = {"connect4": (connect4.alpha_beta_move, 8, 14), "chess": (chess_baseline.alpha_beta_move, 3, 6)}


@dataclass(frozen=True)
class Strength:
    """How well an opponent plays. None leaves a setting at its default."""

    elo: int | None = None
    time_per_move: float | None = None
    nodes: int | None = None
    depth: int | None = None

    def allow_only(self, opponent: str, *settings: str) -> None:
        """Refuse a setting that this opponent would ignore, or that makes no sense."""
        for name, value in vars(self).items():
            if value is not None and name not in settings:
                raise ConfigError(f"--{name.replace('_', '-')} has no effect on the opponent {opponent}")
            if value is not None and not 0 < value < 2**31:
                raise ConfigError(f"--{name.replace('_', '-')} must be above 0 and below 2^31, not {value}")


def usual_opponent(game: Game) -> str:
    """The name of the opponent that a game's nets are measured against."""
    return profile_of(game).opponent


def make_opponent(name: str, game: Game, strength: Strength, simulations: int | None, device: str) -> Player:
    """`name` is random, solver, minimax, stockfish, a net or a UCI engine. A net gets `simulations`."""
    if name == "random":
        strength.allow_only(name)
        return SimplePlayer("random moves", random_move)
    if name in ("solver", "perfect_solver"):
        _require(game, name, "tictactoe")
        strength.allow_only(name)
        return SimplePlayer("the perfect solver", solver.perfect_move)
    if name == "minimax":
        return _minimax(game, strength)
    if name == "stockfish":
        _require(game, name, "chess")
        is_limited = strength.nodes or strength.depth
        return _engine(find_stockfish(), strength, None if is_limited else USUAL_ELO)
    if name == BUNDLED or Path(name).is_dir() or name.endswith(".safetensors"):
        strength.allow_only(name)
        return NetPlayer(load_net(name, game), simulations, name, device)
    if not (Path(name).exists() or which(name)):
        raise ConfigError(
            f"unknown opponent {name!r}: use stockfish, minimax, solver, random, a net or an engine's path"
        )
    _require(game, name, "chess")
    return _engine(name, strength, None)


def _minimax(game: Game, strength: Strength) -> Player:
    _require(game, "minimax", *MINIMAX)
    strength.allow_only("minimax", "depth")
    move, usual, deepest = MINIMAX[game.name]
    if (depth := strength.depth or usual) > deepest:
        raise ConfigError(f"minimax searches {game.name} to a depth of at most {deepest}")
    return SimplePlayer("alpha-beta", partial(move, depth), f"depth {depth}", 2 * usable_cores())


def _engine(path: str, strength: Strength, usual_elo: int | None) -> Player:
    strength.allow_only(path, *vars(strength))
    seconds = strength.time_per_move or (None if strength.nodes or strength.depth else USUAL_SECONDS)
    limit = chess.engine.Limit(time=seconds, nodes=strength.nodes, depth=strength.depth)
    return EnginePlayer(path, limit, strength.elo or usual_elo)


def _require(game: Game, opponent: str, *games: str) -> None:
    if game.name not in games:
        raise ConfigError(f"{opponent} plays only {' and '.join(games)}: try --opponent {usual_opponent(game)}")
