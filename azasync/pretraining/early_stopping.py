"""Early stopping for `pretrain`: go through a user's games for as long as the held-out ones gain from it."""

import numpy as np

from azasync.nets.net import Net
from azasync.pretraining.held_out import MOST_POSITIONS, HeldOut, measure
from azasync.runs.run import Run
from azasync.selfplay.examples import Examples
from azasync.support.storage import Arrays, below

PATIENCE = 100  # Steps with no gain before it stops, and at least a quarter of the steps so far.
LEAST_GAIN = 0.001  # In the loss on the moves that were played.


class EarlyStopping:
    """Keeps the best net at the end of a pass in `run.best`, which is saved with every checkpoint."""

    def __init__(self, run: Run, held_out: HeldOut) -> None:
        self._run = run
        self._held_out = held_out

    async def is_gaining(self) -> bool:
        """Call this at the end of a pass. If there is no more to gain, the learner goes back to its best."""
        run = self._run
        if not run.best or await self._gain() > LEAST_GAIN:
            examples = self._held_out_examples()
            run.best = {f"learner/{name}": array for name, array in run.learner.state().items()}
            run.best["steps"] = np.array([run.learner.steps])
            if examples:
                run.best |= {f"held_out/{name}": array for name, array in examples._asdict().items()}
            return True
        if run.learner.steps - run.best["steps"][0] < max(PATIENCE, run.learner.steps // 4):
            return True
        self._go_back()
        run.best = {}
        return False

    async def keep_the_better(self) -> None:
        """Call this at the end of a call, so that the net that it leaves is no worse than the best."""
        if self._run.best and await self._gain() < 0:
            self._go_back()

    def _go_back(self) -> None:
        self._run.learner.restore(below("learner", self._run.best), self._run.learner.steps)

    async def _gain(self) -> float:
        """By how much the learner's net has a lower loss than the best."""
        run = self._run
        best = Net(run.game, run.config.architecture, below("learner/average", run.best))
        return await self._loss_of(best) - await self._loss_of(run.learner.published_net())

    def _held_out_examples(self) -> Examples | None:
        """A call that starts in the middle of a pass may not have met all the held-out games of the call before."""
        stored: Arrays = below("held_out", self._run.best)
        known = [each for each in (self._held_out.examples, Examples(**stored) if stored else None) if each]
        return max(known, key=lambda examples: examples.size, default=None)

    async def _loss_of(self, net: Net) -> float:
        """Without held-out games, those that it learns must do."""
        examples = self._held_out_examples() or self._run.replay.ring.newest(MOST_POSITIONS)
        return (await measure(net.game, examples, net.evaluator(self._run.config.device)))["move_loss"]
