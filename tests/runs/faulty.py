"""Games that go wrong in a shard. They are in a module of their own so that shards can import them."""

import os
import signal
from pathlib import Path

from azasync.games.tictactoe import TicTacToe


class Faulty(TicTacToe):
    """Sends `number` to the first shard that plays a late move or, without `once`, to every one."""

    name = "faulty"

    def __init__(self, number, once):
        self.trainer, self.number, self.once = os.getpid(), number, once

    def apply(self, state, action):
        if os.getpid() != self.trainer and abs(state).sum() == 7 and not (self.once and Path("struck").exists()):
            Path("struck").touch()
            os.kill(os.getpid(), getattr(signal, self.number))
        return super().apply(state, action)
