"""Games that go wrong. They are in a module of their own so that shards and commands can import them."""

import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from tests.nim import STICKS, Nim
from tests.plain_tictactoe import TicTacToe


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


class ReusesItsArray(Nim):
    planes_out = np.zeros((1, 1, STICKS + 1), np.float32)

    def encode(self, state):
        self.planes_out[:] = super().encode(state)
        return self.planes_out


class Misere(Nim):
    def __init__(self, last_wins=True, *extras, note=None, **options):
        self.last_wins, self.given = last_wins, (extras, note, options)

    def terminal_value(self, state):
        return (-1 if self.last_wins else 1) if state[0] == 0 else None


class CannotBePickled(Nim):
    def __init__(self):
        self.rule = lambda state: state
        self.lock = threading.Lock()  # Nor can it be copied.


class CannotBeUnpickled(Nim):
    def __init__(self):
        self.home = os.getpid()

    def __setstate__(self, state):
        if state["home"] != os.getpid():
            raise EOFError("the table is short")


class FailsLate(Nim):
    """Passes `check_game`. Its method `failing` goes wrong once it has been called `after` times."""

    failing, after, calls = "apply", 0, 0

    def count(self, method):
        if method == self.failing:
            self.calls += 1
            if self.calls > self.after:
                self.fail()

    def fail(self):
        raise EOFError("the table is short")

    def apply(self, state, action):
        self.count("apply")
        return super().apply(state, action)

    def encode(self, state):
        self.count("encode")
        return super().encode(state)

    def action_label(self, state, action):
        self.count("action_label")
        return super().action_label(state, action)


class RaisesEof(FailsLate):
    after = 500


class RaisesInItsNotation(FailsLate):
    failing = "action_label"


class NeverReturns(FailsLate):
    after = 2_000

    def fail(self):
        Path("stuck").touch()
        while True:
            time.sleep(0.01)


class CannotBeInterrupted(NeverReturns):
    def fail(self):
        while True:
            with suppress(BaseException):
                super().fail()
