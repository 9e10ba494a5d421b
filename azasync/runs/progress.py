"""How a run stands, as numbers and in words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from azasync.runs.store.samples import Sample
from azasync.support.text import counted, duration

_SELF_PLAY = {
    "simulations_per_second": "{:,.0f} simulations/s",
    "game_length": "{:.0f} plies a game",
    "draws": "{:.0%} drawn",
    "mean_score": "mean score {:,.6g}",
}
_LEARNING = {"policy_loss": "policy loss {:.3f}", "value_loss": "value loss {:.3f}"}
_EVALUATION = {"score": "evaluation {:.0%}", "mean_score": "evaluation {:,.6g}"}
_HELD_OUT = {"move_accuracy": "{:.1%} of held-out moves right"}


@dataclass(frozen=True)
class Progress:
    """How a run stands. The counters cover all its calls."""

    budget_used: float  # Of this call, from 0 to 1.
    seconds: float
    games: int
    positions: int
    steps: int
    rounds: int
    figures: Mapping[str, float]  # The latest of each in the journal's rounds: losses, speeds and results.
    evaluation: Mapping[str, float]  # The latest match's counts and score; empty before the first.
    newest_game: Sample | None
    held_out: Mapping[str, float] = field(default_factory=dict)  # In pretraining, the latest accuracy.

    def __str__(self) -> str:
        return "; ".join(self.lines())

    def lines(self) -> list[str]:
        """The same in words."""
        counts = ", ".join(
            [counted(self.games, "game"), counted(self.positions, "position"), counted(self.steps, "step")]
        )
        self_play = _phrases(_SELF_PLAY, self.figures)
        learning = _phrases(_LEARNING, self.figures) + _phrases(_EVALUATION, self.evaluation)
        learning += _phrases(_HELD_OUT, self.held_out)
        heading = f"{duration(self.seconds)}, round {self.rounds:,}: {counts}"
        return [heading, *(", ".join(phrases) for phrases in (self_play, learning) if phrases)]


Listener = Callable[[Progress], None]


def _phrases(patterns: Mapping[str, str], figures: Mapping[str, float]) -> list[str]:
    return [pattern.format(figures[name]) for name, pattern in patterns.items() if name in figures]
