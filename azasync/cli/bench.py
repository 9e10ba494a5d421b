"""`azasync bench`."""

import json

from azasync.cli.terminal.console import say
from azasync.config import Config
from azasync.games.game import Game
from azasync.nets.devices import use_threads
from azasync.nets.finding import load_net
from azasync.nets.net import Net, random_net
from azasync.presets import Recipe
from azasync.runs.machine.advice import what_suits
from azasync.runs.machine.bench import node_signature, resident_speed, simulations_per_second
from azasync.runs.settings import describe, settings_for
from azasync.support.machine import run


def net_to_measure(game: Game, recipe: Recipe, checkpoint: str | None) -> tuple[Net, Config]:
    """The checkpoint's net, or else one with the seed's random weights, and the settings that suit it."""
    _, config = settings_for(game, recipe)
    if checkpoint:
        net = load_net(checkpoint, game)
        config = config.model_copy(update=net.architecture.model_dump())
    else:
        net = random_net(game, config.architecture, config.seed)
    use_threads(config.num_workers)
    return net, config


def print_speed(net: Net, config: Config, seconds: float, as_json: bool) -> None:
    """Print how many simulations a second self-play runs."""
    say(f"Self-play of {net.game.name} for {seconds:g} s: {describe(config)}")
    if config.self_play == "resident":
        _print_resident_speed(*run(resident_speed(net, config, seconds)), as_json)
        return
    speed = round(run(simulations_per_second(net, config, seconds)))
    result = {"simulations_per_second": speed, "workers": config.num_workers, "net": net.architecture.describe()}
    print(json.dumps(result) if as_json else f"{speed:,} simulations a second")
    if not as_json:
        for line in what_suits(net.game, lambda other: speed if other == config else _speed(net.game, other, seconds)):
            say(line)


def _print_resident_speed(speed: float, shares: dict[str, float], as_json: bool) -> None:
    if as_json:
        rounded = {part: round(share, 3) for part, share in shares.items()}
        print(json.dumps({"simulations_per_second": round(speed), "time": rounded}))
        return
    print(f"{speed:,.0f} simulations a second")
    for part, share in shares.items():
        print(f"{share:5.0%} {part}")


def _speed(game: Game, config: Config, seconds: float) -> int:
    say(f"To compare: {describe(config)}")
    return round(run(simulations_per_second(random_net(game, config.architecture, config.seed), config, seconds)))


def print_signature(net: Net, config: Config, as_json: bool) -> None:
    """Print a count that changes when the rules, the net or self-play's search do."""
    nodes = run(node_signature(net, config))
    print(json.dumps({"signature": nodes}) if as_json else f"Signature: {nodes} nodes")
