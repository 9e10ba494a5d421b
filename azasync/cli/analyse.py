"""`azasync analyse`: searches each position, and prints a table or a line of JSON for it."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console

from azasync.arena.players.player import NetPlayer
from azasync.cli.nets import ChosenNet
from azasync.cli.terminal.boards import draw, has_colour
from azasync.cli.terminal.console import say
from azasync.engine.analysis import Analysis, MoveAnalysis
from azasync.engine.pawn_scale import pawn_scale
from azasync.errors import AzasyncError, NotationError
from azasync.games.chess.pawns import PawnScale
from azasync.games.game import Game
from azasync.games.pictures.drawing import draws_itself
from azasync.games.position import Position
from azasync.games.records import FileWideError, Record, parse_record, read_records
from azasync.nets.devices import limit_torch
from azasync.support.machine import run
from azasync.support.text import PACKED_SUFFIXES, counted, printable

FILE_SUFFIXES = (".pgn", ".epd", ".fen", ".csv", ".txt", *PACKED_SUFFIXES)
SHOWN_PLIES = 8


def analyse_command(
    chosen: ChosenNet, text: str, simulations: int | None, threads: int, top: int, as_json: bool
) -> int:
    """Analyse the position or the file that `text` gives. Returns the exit status: 1 if any record was bad."""
    records = _records(chosen.net.game, text)
    return run(_analyse_all(chosen, records, simulations, threads, top, as_json))


def _records(game: Game, text: str) -> Iterable[Record | NotationError]:
    if os.path.exists(text) or text.lower().endswith(FILE_SUFFIXES):
        return read_records(game, Path(text))
    return [parse_record(game, text.strip())]


async def _analyse_all(
    chosen: ChosenNet,
    records: Iterable[Record | NotationError],
    simulations: int | None,
    threads: int,
    top: int,
    as_json: bool,
) -> int:
    describe = _as_json if as_json else _as_table
    verdicts: list[bool | None] = []  # Whether each position was solved.
    bad_records = 0
    has_told_file_wide = False
    async with NetPlayer(chosen.net, simulations, device=chosen.device) as player:
        searcher = player.new_searcher()
        limit_torch(threads)
        searcher.use_threads(chosen.net, chosen.device, threads)
        scale = await pawn_scale(chosen.net, chosen.device)
        for record in records:
            if isinstance(record, Record) and record.position.chances:
                record = NotationError(f"{record.place or 'the position'}: {record.position.chance_in_words()}")
            if isinstance(record, NotationError):
                bad_records += 1
                is_file_wide = isinstance(record, FileWideError)
                if not (is_file_wide and has_told_file_wide):
                    say(f"error: {printable(str(record))}")
                has_told_file_wide |= is_file_wide
                continue
            analysis = await searcher.analyse(record.position, player.simulations, top)
            best = analysis.best
            is_solved = record.is_solved_by(best.action, best.mate) if best else record.is_solved_by(None)
            verdicts.append(is_solved)
            if draws_itself(record.position.game) and not as_json:
                _print_board(record.position)
            print(describe(record, analysis, is_solved, scale), flush=True)
    _print_totals(verdicts, bad_records, as_json)
    return 1 if bad_records else 0


def _print_board(position: Position) -> None:
    console = Console(highlight=False)
    console.print(*draw(position, 0, has_colour(console)), sep="\n", soft_wrap=True)


def _print_totals(verdicts: list[bool | None], bad_records: int, as_json: bool) -> None:
    if not (verdicts or bad_records):
        raise AzasyncError("the file holds no position")
    if tests := len(verdicts) - verdicts.count(None):
        solved = verdicts.count(True)
        show = say if as_json else print  # With JSON, stdout holds nothing else.
        show(f"Solved {solved} of {tests} ({solved / tests:.1%})")
    if verdicts and bad_records:
        say(f"{bad_records} of the file's records could not be read")


def _as_json(record: Record, analysis: Analysis, is_solved: bool | None, scale: PawnScale | None) -> str:
    position = record.position
    best = analysis.best

    def in_own_units(value: float | None) -> dict[str, object]:
        if (traits := position.game.traits).has_scores:
            return {"score": None if value is None else position.rewards + traits.score_of(value)}
        return {"centipawns": None if value is None else scale.centipawns(value, position.state)} if scale else {}

    def summary(move: MoveAnalysis) -> dict[str, object]:
        name = position.game.action_name(position.state, move.action)
        value = None if move.value is None else round(move.value, 4)
        row = {"move": name, "prior": round(move.prior, 4), "visits": move.visits, "value": value, "mate": move.mate}
        return row | in_own_units(move.value)

    line = position.names(best.line) if best else []
    row = {
        "position": position.game.position_name(position),
        "best": line[0] if line else None,
        "value": round(analysis.value, 4),
        **in_own_units(analysis.value if best or analysis.score is not None else None),
        "mate": best.mate if best else None,
        "pv": line,
        "outcome": position.ending,
        "net_value": round(analysis.net_value, 4),
        "simulations": analysis.simulations,
        "moves": [summary(move) for move in analysis.moves],
    }
    if record.name:
        row["id"] = record.name
    if is_solved is not None:
        row["solved"] = is_solved
    return json.dumps(row)


def _as_table(record: Record, analysis: Analysis, is_solved: bool | None, scale: PawnScale | None) -> str:
    position = record.position
    place = f"{record.place}:" if record.place else ""
    name = position.game.position_name(position) or "The start"
    title = printable(" ".join(part for part in (place, record.name, name) if part))
    if not analysis.best:
        ending = position.ending if analysis.score is None else f"the score is {analysis.score:,g}"
        return f"{title}\nThe game is over: {ending}\n"

    lines = [title, *table_lines(position, analysis, scale)]
    if is_solved is not None:
        lines.append("Solved" if is_solved else f"Not solved: {_solution(record)}")
    return "\n".join(lines) + "\n"


def table_lines(position: Position, analysis: Analysis, scale: PawnScale | None) -> list[str]:
    """What a search has found: each move's prior, visits, worth and best line."""
    traits = position.game.traits
    unit = "pawns" if scale else "score" if traits.has_scores else "value"

    def shown(value: float) -> str:
        if traits.has_scores:
            return f"{position.rewards + traits.score_of(value):,.6g}"
        return f"{scale.centipawns(value, position.state) / 100 if scale else value:+z.2f}"

    def worth(move: MoveAnalysis) -> str:
        return _mate(move.mate) if move.mate else "untried" if move.value is None else shown(move.value)

    lines = [
        f"For {position.game.sides[position.mover]}, the net alone says {shown(analysis.net_value)};"
        f" after {counted(analysis.simulations, 'simulation')}, {worth(analysis.moves[0])}",
        f"  {'move':<8}{'prior':>7}{'visits':>10}{unit:>13}  line",
    ]
    for move in analysis.moves:
        first, *rest = position.names(move.line[:SHOWN_PLIES], for_people=True)
        lines.append(f"  {first:<8}{move.prior:>7.1%}{move.visits:>10,}{worth(move):>13}  {' '.join(rest)}".rstrip())
    return lines


def _solution(record: Record) -> str:
    position = record.position
    moves = [position.game.action_label(position.state, action) for action in record.best or record.avoid]
    if record.mate and not moves:
        return f"{position.game.sides[position.mover]} {_mate(record.mate)}"
    return f"{'play' if record.best else 'avoid'} {' or '.join(moves)}"


def _mate(moves: int) -> str:
    return f"{'wins' if moves > 0 else 'loses'} in {abs(moves)}"
