"""The review of one chess game as text: its moves, a graph, and a summary for each player."""

import math
from collections.abc import Mapping, Sequence

from azasync.games.chess.notation import to_board
from azasync.review.judgements import SHOWN_PLIES, Estimate, MoveReview
from azasync.review.reasons import reason_for
from azasync.review.summary import PHASES, GradedMove, PlayerSummary, summaries_of

SIGNS = {None: "", "inaccuracy": "?!", "mistake": "?", "blunder": "??"}
PLURALS = ("inaccuracies", "mistakes", "blunders")
GRAPH_ROWS = 4  # On each side of the axis.
GRAPH_COLUMNS = 72
LONGEST_NAME = 22


def report_lines(reviews: Sequence[MoveReview], players: tuple[str, str]) -> list[str]:
    """The report on a game's moves, which are in the order of play."""
    if not reviews:
        return ["The game has no moves."]
    return [
        "Values are in pawns, for White.",
        "",
        f"{'':7}{'played':<10}{'value':>6}  {'best':<8}{'value':>6}",
        *map(_move_line, reviews),
        "",
        *graph_lines(reviews),
        "",
        *_table([(name[:LONGEST_NAME], each) for name, each in zip(players, summaries_of(reviews), strict=True)]),
    ]


def _move_line(review: MoveReview) -> str:
    position = review.before
    played = position.game.action_label(position.state, review.action) + SIGNS[review.judgement]
    line = position.names(review.best_line[:SHOWN_PLIES], for_people=True)
    number = f"{_move_number(review):>3}{'...' if position.mover else '.'}"
    text = f"{number:<7}{played:<10}{_value(review, review.estimate):>6}"
    if line:
        text += f"  {line[0]:<8}{_value(review, review.best_estimate):>6}"
    if review.judgement:
        text += f"  {review.judgement}: {reason_for(review)}; better: {' '.join(line)}"
    return text


def _move_number(review: MoveReview) -> int:
    return to_board(review.before.state).fullmove_number


def _value(review: MoveReview, estimate: Estimate) -> str:
    if estimate.mate is None:
        return f"{(review.centipawns(estimate) or 0) / 100:+z.2f}"
    return f"#{estimate.mate}" if estimate.mate else "mate"


def graph_lines(reviews: Sequence[MoveReview]) -> list[str]:
    """Bars of the value, up where White is ahead and down where Black is. In a long game, plies share a column."""
    plies_per_column = math.ceil(len(reviews) / GRAPH_COLUMNS)
    columns = [reviews[start : start + plies_per_column] for start in range(0, len(reviews), plies_per_column)]
    heights = [GRAPH_ROWS * column[-1].lead(column[-1].estimate) for column in columns]  # In rows.
    above = ["".join(_block(height - row, "▄") for height in heights) for row in reversed(range(GRAPH_ROWS))]
    below = ["".join(_block(-height - row, "▀") for height in heights) for row in range(GRAPH_ROWS)]
    axis = "".join("?" if any(review.judgement == "blunder" for review in column) else "─" for column in columns)
    numbers = "".join(f"{_move_number(column[0]):<10}" for column in columns[::10])
    gap = [""] * (GRAPH_ROWS - 1)
    labels = ["White", *gap, "0", *gap, "Black", "move"]
    rows = [*above, axis, *below, numbers]
    return [f"{label:>5} {row}".rstrip() for label, row in zip(labels, rows, strict=True)]


def _block(share: float, half_block: str) -> str:
    """The character for a cell that a bar fills to this share, or beyond."""
    if share < 0.25:
        return " "
    return half_block if share < 0.75 else "█"


def lines_by_phase(moves_by_player: Mapping[str, Sequence[GradedMove]]) -> list[str]:
    """Each player's summary over many games, and under it one for each phase. Who moved most comes first."""
    rows = []
    for name, moves in sorted(moves_by_player.items(), key=lambda player: -len(player[1])):
        rows.append((name[:LONGEST_NAME], PlayerSummary.of(moves)))
        for number, phase in enumerate(PHASES):
            if its_moves := [move for move in moves if move.phase == number]:
                rows.append((f"  {phase}", PlayerSummary.of(its_moves)))
    return _table(rows)


def _table(rows: Sequence[tuple[str, PlayerSummary]]) -> list[str]:
    width = max((len(name) for name, _ in rows), default=0)
    heads = [*PLURALS, "    best moves", "mean loss", "accuracy"]
    lines = ["  ".join([" " * width, *heads])]
    for name, summary in rows:
        cells = [*summary.judgements.values(), f"{summary.best_moves} of {summary.moves}", f"{summary.mean_loss:.1f}"]
        cells.append("" if summary.accuracy is None else f"{summary.accuracy:.0f}%")
        aligned = [f"{cell:>{len(head)}}" for cell, head in zip(cells, heads, strict=True)]
        lines.append("  ".join([name.ljust(width), *aligned]))
    return lines
