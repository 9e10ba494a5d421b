"""`azasync analyse`."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from azasync.arena.players import NetPlayer
from azasync.cli.console import say
from azasync.cli.nets import ChosenNet
from azasync.engine.analysis import Analysis, MoveAnalysis
from azasync.errors import AzasyncError, NotationError
from azasync.games.game import Game
from azasync.games.records import Record, parse_record, read_records
from azasync.support.machine import run
from azasync.support.text import printable

FILE_SUFFIXES = (".pgn", ".epd", ".fen", ".txt")
SHOWN_PLIES = 8


def analyse_command(chosen: ChosenNet, text: str, simulations: int | None, top: int, as_json: bool) -> int:
    """Print each position's analysis. Returns the exit status: 1 if any record was bad."""
    records = _records(chosen.net.game, text)
    return run(_analyse_all(chosen, records, simulations, top, as_json))


def _records(game: Game, text: str) -> Iterable[Record | NotationError]:
    if os.path.exists(text) or text.lower().endswith(FILE_SUFFIXES):
        return read_records(game, Path(text))
    return [parse_record(game, text.strip())]


async def _analyse_all(
    chosen: ChosenNet, records: Iterable[Record | NotationError], simulations: int | None, top: int, as_json: bool
) -> int:
    net, verdicts, bad = chosen.net, list[bool | None](), 0
    async with NetPlayer(net, simulations, device=chosen.device) as player:
        searcher = player.new_searcher()
        for record in records:
            if isinstance(record, NotationError):
                say(f"error: {printable(str(record))}")
                bad += 1
                continue
            analysis = await searcher.analyse(record.position, player.simulations, top)
            verdicts.append(record.is_solved_by(analysis.best.action if analysis.best else None))
            print((_as_json if as_json else _as_table)(record, analysis, verdicts[-1]), flush=True)
    if not (verdicts or bad):
        raise AzasyncError("the file holds no position")
    if tests := len(verdicts) - verdicts.count(None):
        solved = verdicts.count(True)
        (say if as_json else print)(f"Solved {solved} of {tests} ({solved / tests:.1%})")
    if bad:
        say(f"{bad} of the file's records could not be read")
    return int(bad > 0)


def _as_json(record: Record, analysis: Analysis, is_solved: bool | None) -> str:
    position, best = record.position, analysis.best

    def summary(move: MoveAnalysis) -> dict[str, object]:
        name, value = position.game.action_name(position.state, move.action), move.value and round(move.value, 4)
        return {"move": name, "prior": round(move.prior, 4), "visits": move.visits, "value": value, "mate": move.mate}

    line = position.names(best.line) if best else []
    row = {
        "position": position.game.position_name(position),
        "best": line[0] if line else None,
        "value": round(analysis.value, 4),
        "mate": best.mate if best else None,
        "pv": line,
        "outcome": position.ending,
        "net_value": round(analysis.net_value, 4),
        "simulations": analysis.simulations,
        "moves": [summary(move) for move in analysis.moves],
    }
    extras = {"id": record.name or None, "solved": is_solved}
    return json.dumps(row | {key: value for key, value in extras.items() if value is not None})


def _as_table(record: Record, analysis: Analysis, is_solved: bool | None) -> str:
    position = record.position
    name = position.game.position_name(position) or "The start"
    lines = [printable(" ".join(filter(None, [record.place and f"{record.place}:", record.name, name])))]
    if not analysis.best:
        return f"{lines[0]}\nThe game is over: {position.ending}\n"
    lines.append(
        f"For {position.game.sides[position.mover]}, the net alone says {analysis.net_value:+.2f};"
        f" after {analysis.simulations:,} simulations, {_value(analysis.best)}"
    )
    lines.append(f"  {'move':<8}{'prior':>7}{'visits':>10}{'value':>13}  line")
    for move in analysis.moves:
        first, *rest = position.names(move.line[:SHOWN_PLIES], for_people=True)
        lines.append(f"  {first:<8}{move.prior:>7.1%}{move.visits:>10,}{_value(move):>13}  {' '.join(rest)}".rstrip())
    if is_solved is not None:
        wanted = [position.game.action_label(position.state, action) for action in record.best or record.avoid]
        lines.append(
            "Solved" if is_solved else f"Not solved: {'play' if record.best else 'avoid'} {' or '.join(wanted)}"
        )
    return "\n".join(lines) + "\n"


def _value(move: MoveAnalysis) -> str:
    if move.mate:
        return f"{'wins' if move.mate > 0 else 'loses'} in {abs(move.mate)}"
    return "untried" if move.value is None else f"{move.value:+.2f}"
