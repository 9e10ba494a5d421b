"""Whether kernels are being compiled, so that the page can say why it is slow the first time."""

from numba.core import event


class _Compilations(event.Listener):  # type: ignore[misc]
    """Counts those that have started and not ended."""

    running = 0

    def on_start(self, _event: event.Event) -> None:
        self.running += 1

    def on_end(self, _event: event.Event) -> None:
        self.running -= 1


_COMPILATIONS = _Compilations()
event.register("numba:compile", _COMPILATIONS)


def is_compiling() -> bool:
    """Whether any thread is compiling a kernel."""
    return _COMPILATIONS.running > 0
