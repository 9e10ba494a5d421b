"""How often to go through a user's games: for as long as the held-out ones gain from it."""

from azasync.nets.net import Net
from azasync.runs.run import Run
from azasync.support.storage import Arrays
from azasync.teaching.held_out import MOST_POSITIONS, HeldOut, measure

FEWEST_STEPS = 100  # Between two comparisons, and at least a quarter of the steps so far.
LEAST_GAIN = 0.001  # In the loss on the moves that were played.


class Passes:
    """Compares the net at the end of a pass with the best before it."""

    def __init__(self, run: Run, held_out: HeldOut) -> None:
        self._run = run
        self._held_out = held_out
        self._best: tuple[Net, Arrays] | None = None  # With the learner's state.

    async def is_gaining(self) -> bool:
        """If not, the learner goes back to its best. Without held-out games, those that it learns must do."""
        run = self._run
        if self._best:
            best, state = self._best
            if run.learner.steps - best.provenance.steps < max(FEWEST_STEPS, run.learner.steps // 4):
                return True
            if await self._loss_of(run.publish()) > await self._loss_of(best) - LEAST_GAIN:
                run.learner.restore(state, run.learner.steps)
                return False
        self._best = run.publish(), run.learner.state()
        return True

    async def _loss_of(self, net: Net) -> float:
        examples = self._held_out.examples or self._run.replay.ring.newest(MOST_POSITIONS)
        return (await measure(net.game, examples, net.evaluator(self._run.config.device)))["move_loss"]
