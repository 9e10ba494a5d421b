"""Choosing the net for a command, and telling the user about it."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from azasync.cli.terminal.console import say
from azasync.games.profiles import DEFAULT_GAME, profile_of
from azasync.games.registry import train_command
from azasync.nets.devices import pick_device
from azasync.nets.finding import BUNDLED_FOLDER, NET_FILE, find_net
from azasync.nets.net import Net, read_net
from azasync.support.text import counted, duration, printable


@dataclass(frozen=True)
class ChosenNet:
    """A net, what to call it, and where to run it."""

    net: Net
    name: str
    device: str


def choose_net(game_name: str | None, checkpoint: str | None, device: str | None) -> ChosenNet:
    """Load the net that the flags mean, and say which it is. Raises `AzasyncError` if that fails."""
    path = find_net(checkpoint, game_name or DEFAULT_GAME)
    net = read_net(path, game_name)
    run = path.parent if path.name == NET_FILE else None
    name = "bundled" if path.parent == BUNDLED_FOLDER else str(run or path)
    chosen = ChosenNet(net, name, pick_device(device or "auto", net.architecture))
    say(f"Net: {printable(name)} ({describe_net(net)}), on {chosen.device}")
    advise_if_barely_trained(net, run)
    return chosen


def describe_net(net: Net) -> str:
    """What it is, how long it trained, and what it owes to anything but its own self-play."""
    training = f"trained for {duration(net.provenance.seconds)} on {counted(net.provenance.games, 'game')}"
    summary = f"{net.game.name}, {net.architecture.describe()}, {training}"
    return "; ".join([summary, *map(printable, net.provenance.origins)])


def advise_if_barely_trained(net: Net, run: Path | None) -> None:
    """Say that a net is weak, and what to do about it."""
    game = net.game.name
    if net.provenance.positions + net.provenance.inherited_positions >= profile_of(net.game).barely_trained:
        return
    where = "" if run in (None, Path("runs", game)) else f" --run {shlex.quote(str(run))}"
    command = f"{train_command(net.game)}{where} --minutes 5"
    say(f"This net is barely trained, so it plays badly. To train it on: {command}")
    if (BUNDLED_FOLDER / f"{game}.safetensors").exists():
        say("Or use the net that comes with azasync: add --checkpoint bundled to eval, play or analyse")
