"""Playing a match from Python."""

from collections.abc import Mapping
from typing import Any

from azasync.api.arguments import checked_game, is_function, optional, require_net_or_function
from azasync.arena.players.strength import Strength
from azasync.arena.score import Score
from azasync.arena.setup import set_up_match
from azasync.batch import EvalFn
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.games.own.faults import plain_errors
from azasync.nets.function import FunctionNet
from azasync.nets.net import Net
from azasync.support.checks import number, path_text, require, whole_number
from azasync.support.machine import run as run_loop


@plain_errors()
def play_match(
    net: Net | EvalFn,
    opponent: Net | EvalFn | str | None = None,
    *,
    game: Game | str | None = None,
    games: int = 100,
    simulations: int | None = None,
    elo: int | None = None,
    time_per_move: float | None = None,
    nodes: int | None = None,
    depth: int | None = None,
    seed: int = 0,
    device: str = "auto",
    clock: str | None = None,
    options: Mapping[str, object] | None = None,
) -> Score:
    """Do what `azasync eval` does, and return the net's score. `options` are an outside engine's, by name.

    Either player may be a function, as in `search_position`. It gets the states of `game`: by default, the net's.
    """
    require_net_or_function("net", net)
    functions_game = _game_for_functions(game, net, opponent)
    if not isinstance(net, Net):
        net = FunctionNet(functions_game, net)
    if is_function(opponent):
        opponent = FunctionNet(functions_game, opponent)
    elif not isinstance(opponent, Net):
        opponent = optional(path_text, "opponent", opponent)
    if net.game.traits.is_solo:
        raise ConfigError(f"{net.game.name} is for one player, so it has no matches: use azasync.solve")
    given = {"elo": elo, "time_per_move": time_per_move, "nodes": nodes, "depth": depth}
    limits: dict[str, Any] = {name: optional(number, name, limit) for name, limit in given.items()}
    optional(whole_number, "depth", limits["depth"])
    match = set_up_match(
        net,
        opponent,
        games=whole_number("games", games),
        simulations=optional(whole_number, "simulations", simulations),
        clock=clock,
        strength=Strength(**limits, options={} if options is None else options),
        seed=whole_number("seed", seed),
        device=device,
    )
    return run_loop(match.play())


def _game_for_functions(given: Game | str | None, net: object, opponent: object) -> Game:
    if given is not None:
        require(is_function(net) or is_function(opponent), "game", "left out unless a player is a function", given)
        return checked_game(given)
    for player in net, opponent:
        if isinstance(player, Net):
            return player.game
    raise ConfigError('a function does not say what it plays: give game, as in game="connect4"')
