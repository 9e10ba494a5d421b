"""The `info` lines that tell a GUI what a search has found."""

from azasync.cli.uci.limits import depth_of
from azasync.engine.analysis import Analysis, MoveAnalysis
from azasync.games.chess.files.pgn_review import centipawns
from azasync.games.position import Position


def info_lines(position: Position, analysis: Analysis, nodes: int, seconds: float, fill: float) -> list[str]:
    """A line for each move of `analysis`, after `nodes` new simulations that left the share `fill` of the tree used."""
    speed = nodes / max(seconds, 1e-3)
    work = f"nodes {nodes} nps {speed:.0f} hashfull {min(int(1000 * fill), 1000)} time {1000 * seconds:.0f}"
    lines = []
    for rank, move in enumerate(analysis.moves, 1):
        depths = f"depth {depth_of(nodes)} seldepth {len(move.line)}"
        best_play = " ".join(position.names(move.line))
        lines.append(f"info {depths} multipv {rank} score {_score(move, analysis)} {work} pv {best_play}")
    return lines


def _score(move: MoveAnalysis, analysis: Analysis) -> str:
    if move.mate:
        return f"mate {move.mate}"
    value = analysis.net_value if move.value is None else move.value
    return f"cp {centipawns(value)}"
