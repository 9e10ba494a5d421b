"""The settings that a GUI can change."""

from dataclasses import dataclass, field
from typing import NamedTuple

from azasync.engine.clock import MOVE_OVERHEAD, TREE_MEGABYTES
from azasync.errors import ConfigError
from azasync.support.machine import total_memory


class Spin(NamedTuple):
    """An option that is a whole number."""

    default: int
    least: int
    greatest: int


SPINS = {
    "Hash": Spin(TREE_MEGABYTES, 1, 32_768),
    "MultiPV": Spin(1, 1, 256),
    "Move Overhead": Spin(round(1000 * MOVE_OVERHEAD), 0, 10_000),
    "Threads": Spin(1, 1, 1),
}


@dataclass
class Options:
    """The options' present values. `net` is a net's file, a run's folder, or "bundled"."""

    net: str
    numbers: dict[str, int] = field(default_factory=lambda: {name: spin.default for name, spin in SPINS.items()})

    def declarations(self) -> list[str]:
        """The lines that answer `uci`."""
        lines = [f"option name Net type string default {self.net}"]
        for name, spin in SPINS.items():
            lines.append(f"option name {name} type spin default {spin.default} min {spin.least} max {spin.greatest}")
        return [*lines, "option name Ponder type check default false"]

    def set(self, words: list[str]) -> None:
        """Carry out `setoption name NAME value VALUE`. Raises `ConfigError` for an unknown name or a bad value."""
        name, _, value = f"{' '.join(words[1:])} ".partition(" value ")
        name, value = name.strip(), value.strip()
        spins = {known.lower(): known for known in SPINS}
        if name.lower() == "net":
            self.net = "bundled" if value in ("", "<empty>") else value.strip('"')
        elif name.lower() in spins:
            self._set_number(spins[name.lower()], value)
        elif name.lower() != "ponder":  # That only tells us that the GUI may send `go ponder`.
            raise ConfigError(f"there is no option {name[:40]}")

    def _set_number(self, name: str, value: str) -> None:
        _, least, greatest = SPINS[name]
        if name == "Hash":
            greatest = int(min(greatest, total_memory() / 2**20))
        if not (value.isdecimal() and len(value) < 10 and least <= int(value) <= greatest):
            raise ConfigError(f"{name} must be from {least} to {greatest}, so it stays {self.numbers[name]}")
        self.numbers[name] = int(value)
