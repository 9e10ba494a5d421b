"""What a GUI is told of a search: the `info` lines, and the best move."""

from dataclasses import dataclass, replace

from azasync.cli.uci.limits import depth_of
from azasync.cli.uci.tablebase import Rank
from azasync.engine.analysis import Analysis, MoveAnalysis
from azasync.games.chess.notation import to_board, to_move
from azasync.games.chess.pawns import PawnScale
from azasync.games.position import Position


@dataclass(frozen=True)
class Reporter:
    """Words the searches of one position."""

    position: Position
    scale: PawnScale
    is_chess960: bool  # Then castling is always the king's move to its rook.
    shows_chances: bool
    ranks: dict[int, Rank]  # By action, if endgame tables know the position.

    def by_tables(self, analysis: Analysis, lines: int) -> Analysis:
        """The best `lines` moves by their ranks. A mate that the search has proven comes before any other win."""

        def key(move: MoveAnalysis) -> tuple[int, bool, int]:
            rank, is_mate = self.ranks[move.action], (move.mate or 0) > 0
            return rank.wdl, is_mate, 0 if is_mate else rank.urgency

        return replace(analysis, moves=sorted(analysis.moves, key=key, reverse=True)[:lines])

    def info_lines(self, analysis: Analysis, nodes: int, seconds: float, fill: float) -> list[str]:
        """A line for each move, after `nodes` new simulations that left the share `fill` of the tree used.

        The move to play comes first, and the others by score. None shows more than it: its lead would rest on luck.
        """
        speed = nodes / max(seconds, 1e-3)
        work = f"nodes {nodes} nps {speed:.0f} hashfull {min(int(1000 * fill), 1000)} time {1000 * seconds:.0f}"
        best, *others = analysis.moves
        others.sort(key=lambda move: -self._value(move, analysis))  # Mates keep their order.
        ceiling = self._value(best, analysis)
        lines = []
        for rank, move in enumerate([best, *others], 1):
            depths = f"depth {depth_of(nodes)} seldepth {len(move.line)}"
            score = self._score(move, min(self._value(move, analysis), ceiling))
            lines.append(f"info {depths} multipv {rank} score {score} {work} pv {' '.join(self._names(move.line))}")
        return lines

    def best_move(self, analysis: Analysis) -> str:
        """What follows `bestmove`: the first move of `analysis`, and the reply that it expects."""
        return " ponder ".join(self._names(analysis.moves[0].line[:2]))

    def _value(self, move: MoveAnalysis, analysis: Analysis) -> float:
        if self.ranks and not move.mate:
            return self.ranks[move.action].result
        return analysis.net_value if move.value is None else move.value

    def _score(self, move: MoveAnalysis, value: float) -> str:
        score = f"mate {move.mate}" if move.mate else f"cp {self.scale.centipawns(value, self.position.state)}"
        if not self.shows_chances:
            return score
        draw = 1 - abs(value) if self.ranks else min(move.draw, 1 - abs(value))
        wins, losses = int(500 * (1 - draw + value)), int(500 * (1 - draw - value))
        return f"{score} wdl {wins} {1000 - wins - losses} {losses}"

    def _names(self, line: list[int]) -> list[str]:
        if not self.is_chess960:
            return self.position.names(line)
        names, position = [], self.position
        for action in line:
            names.append(to_board(position.state).uci(to_move(position.state, action), chess960=True))
            position = position.play_on(action)
        return names
