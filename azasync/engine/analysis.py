"""What a search found, as plain data."""

from dataclasses import dataclass, replace

from azasync.batch import Array
from azasync.engine.net_output import final_value
from azasync.games.position import Position
from azasync.games.traits import Traits
from azasync.search.kernels.arrays import MATE
from azasync.search.tree import Tree


@dataclass(slots=True)  # A frozen one takes five times as long to make, and a search makes one for each move.
class MoveAnalysis:
    """What a search found about one move. Its value and mate are for the player who makes it."""

    action: int
    prior: float  # What the net alone thinks of it.
    visits: int
    value: float | None  # From -1 to 1; None if the move was not tried.
    mate: int | None  # Moves to a proven win or, if negative, to a proven loss.
    line: list[int]  # This action, and the best play after it.
    draw: float = 0.0  # The chance of a draw. With a net that gives one number, only those that the search has reached.
    score: float | None = None  # In a game with scores: the final one to expect, in its own units.

    @property
    def chances(self) -> tuple[float, float, float]:
        """Of a win, a draw and a loss."""
        value = self.value or 0.0
        return (1 - self.draw + value) / 2, self.draw, (1 - self.draw - value) / 2


@dataclass(frozen=True)
class Analysis:
    """What a search found about a position. When the game is over, there are no moves."""

    moves: list[MoveAnalysis]  # Best first.
    value: float  # For the mover, after the search.
    net_value: float  # Before it.
    simulations: int
    score: float | None = None  # As in `MoveAnalysis`.

    @classmethod
    def of_result(cls, position: Position) -> "Analysis":
        """Of a game that is over."""
        assert position.result is not None
        value = final_value(position)
        return cls([], value, value, 0, position.result if position.game.traits.has_scores else None)

    def with_scores(self, traits: Traits, rewards: float) -> "Analysis":
        """With each value as a final score too, for a mover who has had these rewards."""

        def score(value: float | None) -> float | None:
            return None if value is None else rewards + traits.score_of(value)

        moves = [replace(move, score=score(move.value)) for move in self.moves]
        return replace(self, moves=moves, score=score(self.value))

    @property
    def best(self) -> MoveAnalysis | None:
        """The move to play, or None when the game is over."""
        return self.moves[0] if self.moves else None


def read_tree(tree: Tree, net_value: float, net_logits: Array, most_moves: int | None = None) -> Analysis:
    """Report on the `most_moves` best moves of a tree's root: by default all.

    `net_logits` are by action. The tree's own priors will not do, since the settings of play have changed them.
    """
    stats, lines = tree.move_stats(tree.ranking()[:most_moves], net_logits)
    moves = []
    for place, (action, prior, visits, proof, length, q, draw) in enumerate(stats.tolist()):
        if visits:
            line = lines[place, :length].tolist()
            moves.append(MoveAnalysis(action, prior, visits, q, _moves_to_mate(proof), line, draw))
        else:
            moves.append(MoveAnalysis(action, prior, 0, None, None, [action]))
    value = net_value if moves[0].value is None else moves[0].value
    return Analysis(moves, value, net_value, tree.visits)


def _moves_to_mate(proof: int) -> int | None:
    if not proof:
        return None
    moves = (MATE - abs(proof) + 1) // 2
    return moves if proof > 0 else -moves
