"""`azasync eval` for a game with one player."""

import json
from functools import partial

from azasync.arena.match import Match, MatchGame
from azasync.arena.players.mcts import MAX_PLAYOUTS
from azasync.arena.players.player import NetPlayer
from azasync.arena.solo import MeanScore, baselines_for
from azasync.cli.evaluate import describe_player, play_until_stopped
from azasync.cli.terminal.console import say
from azasync.cli.terminal.display import Display
from azasync.errors import ConfigError
from azasync.support.machine import run
from azasync.support.text import counted


def evaluate_solo(match: Match, opponent: str | None, playouts: int | None, as_json: bool) -> int:
    """Play the net's games, and then those of both baselines, or of the one that is named. Returns the exit status."""
    assert isinstance(match.first, NetPlayer)
    baselines = baselines_for(match, min(match.first.simulations, MAX_PLAYOUTS) if playouts is None else playouts)
    if opponent not in (None, *baselines):
        raise ConfigError(
            f"a game for one player has no opponent: its net is measured beside {' and '.join(baselines)}"
        )
    matches = {"net": match} | {name: each for name, each in baselines.items() if opponent in (None, name)}

    def show(display: Display, each: Match, _game: MatchGame) -> None:
        display.show(len(each.finished) / each.games, f"{describe_player(each.first)}: {MeanScore.of(each)}")

    async def play_all(display: Display) -> None:
        for each in matches.values():
            await each.play(partial(show, display, each))

    try:
        with Display() as display:
            status = run(play_until_stopped(play_all(display)))
    finally:
        _print({name: each for name, each in matches.items() if each.finished}, as_json)
    if status:
        say("Stopped before all games were played.")
    return status


def _print(matches: dict[str, Match], as_json: bool) -> None:
    rows = {}
    for name, match in matches.items():
        score, games = MeanScore.of(match), len(match.finished)
        interval = {"mean_score_low": score.mean - score.margin, "mean_score_high": score.mean + score.margin}
        rows[name] = {"player": describe_player(match.first), "games": games, "mean_score": score.mean, **interval}
        if not as_json:
            print(f"{describe_player(match.first)}: {score} in {counted(games, 'game')}", flush=True)
    if as_json and rows:
        print(json.dumps(rows.pop("net") | rows))
