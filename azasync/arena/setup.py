"""The one place where a match is put together: its players, its openings and its clock."""

import math
import pickle
import sys
from contextlib import suppress
from numbers import Integral
from pathlib import Path

from azasync.arena.match import Match, check_game_count
from azasync.arena.openings import random_openings, read_openings
from azasync.arena.opponents import RANDOM, names_a_net, opponent_named
from azasync.arena.players.player import NetPlayer, Player
from azasync.arena.players.strength import Strength
from azasync.arena.players.timed import TimedNetPlayer
from azasync.arena.players.translated import in_game
from azasync.arena.players.uci import EnginePlayer
from azasync.engine.clock import TimeControl
from azasync.engine.searcher import simulations_for
from azasync.errors import AzasyncError, ConfigError
from azasync.games.game import Game
from azasync.games.profiles import profile_of
from azasync.nets.devices import pick_device
from azasync.nets.finding import find_net
from azasync.nets.net import Net, read_net
from azasync.support.machine import usable_cores

USUAL_GAMES = 100
SIMULATIONS_A_WORKER = 10_000  # Times the plies of a game: some seconds of work.
GAMES_AGAINST_PERFECT_PLAY = 200  # There the question is whether any game at all is lost.


def set_up_match(
    net: Net,
    opponent: Net | str | Path | None = None,
    *,
    games: int | None = None,
    simulations: int | None = None,
    clock: TimeControl | str | None = None,
    strength: Strength | None = None,
    openings: Path | None = None,
    seed: int = 0,
    device: str = "auto",
    name: str = "azasync",
    fewest_plies: int = 0,
    workers: int | None = 1,
) -> Match:
    """A match of `net`, which is called `name`, that is ready to be played.

    The arguments are the flags of `azasync eval`, and None stands for a flag's default. Random openings have at
    least `fewest_plies`. Raises `AzasyncError` if the opponent or the openings cannot be had, or if a
    setting is out of range or would have no effect.
    """
    if not isinstance(net, Net):
        raise ConfigError(f"a match needs a net, such as `load_net` returns, not {net!r}")
    if not isinstance(seed, Integral) or seed < 0:
        raise ConfigError(f"the seed is a whole number from 0, not {seed!r}")
    if clock is not None and simulations is not None:
        raise ConfigError("--simulations has no effect with --clock, which decides how long both sides think")
    game = net.game
    strength = strength or Strength()
    time_control = None if clock is None else TimeControl.parse(str(clock))

    def net_player(its_net: Net, its_name: str) -> Player:
        its_device = pick_device(device, its_net.architecture)
        if time_control:
            return TimedNetPlayer(its_net, time_control, its_name, its_device)
        return NetPlayer(its_net, simulations, its_name, its_device)

    if game.traits.is_solo:
        if opponent or clock or strength != Strength():
            raise ConfigError(f"{game.name} is for one player, so it has no opponent and no clock")
        opponent = RANDOM
    opponent_name = "net" if isinstance(opponent, Net) else str(opponent or profile_of(game).opponent)
    if isinstance(opponent, Net) or names_a_net(opponent_name):
        other_net = opponent if isinstance(opponent, Net) else load_opponent(opponent_name, game)
        strength.allow_only(opponent_name)
        # Both get the same search. The smaller of their usual ones is the one that both can afford.
        simulations = min(simulations_for(net, simulations), simulations_for(other_net, simulations))
        second = in_game(game, net_player(other_net, opponent_name), other_net.game)
    else:
        second = opponent_named(opponent_name, game, strength, time_control)

    if games is None:
        games = GAMES_AGAINST_PERFECT_PLAY if second.is_perfect else USUAL_GAMES
    pairs = math.ceil(check_game_count(games) / game.num_players)
    starts = read_openings(game, openings, pairs) if openings else random_openings(game, pairs, seed, fewest_plies)
    match = Match(net_player(net, name), second, starts, games, seed, time_control)
    match.workers = _workers_for(match, workers)
    return match


def _workers_for(match: Match, wanted: int | None) -> int:
    """With None, one for each core, if the match is long enough to pay for starting them."""
    first, second = match.first, match.second
    is_timed = match.clock or (isinstance(second, EnginePlayer) and second.strength.time_per_move)
    if wanted == 1 or is_timed or not isinstance(first, NetPlayer) or first.net.architecture.kind.is_dense:
        return 1  # A clock needs a quiet machine, and torch has threads of its own.
    if type(first.net.game).__module__ == "__main__" or sys.platform == "win32":
        return 1
    try:
        pickle.dumps(match)
    except Exception:  # A game or a player of the user's may hold anything.
        return 1
    return wanted or max(min(usable_cores(), match.games * first.simulations // SIMULATIONS_A_WORKER), 1)


def load_opponent(name: str, game: Game) -> Net:
    """A net for `game`, which its file may be unable to make again, or else for the game that the file names."""
    path = find_net(name, game.name)
    with suppress(AzasyncError):  # Any other fault of the file's comes again below.
        return read_net(path, game)
    return read_net(path)
