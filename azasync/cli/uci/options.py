"""The settings that a GUI can change."""

from dataclasses import dataclass, field
from typing import NamedTuple

from azasync.engine.clock import MOVE_OVERHEAD, TREE_MEGABYTES
from azasync.errors import ConfigError
from azasync.levels.ratings import HIGHEST_ASKED, HIGHEST_ELO, LOWEST_ASKED, LOWEST_ELO, nearest_rating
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
    "Threads": Spin(1, 1, 1_024),
    "UCI_Elo": Spin(1500, LOWEST_ASKED, HIGHEST_ASKED),
}
#: `Ponder` only tells us that the GUI may send `go ponder`.
CHECKS = ("UCI_LimitStrength", "Ponder", "UCI_Chess960", "UCI_ShowWDL")


@dataclass
class Options:
    """The options' present values. `net` is a net's file, a run's folder, or "bundled"."""

    net: str
    numbers: dict[str, int] = field(default_factory=lambda: {name: spin.default for name, spin in SPINS.items()})
    checks: dict[str, bool] = field(default_factory=lambda: dict.fromkeys(CHECKS, False))
    syzygy_path: str = ""

    def declarations(self) -> list[str]:
        """The lines that answer `uci`."""
        lines = [f"option name Net type string default {self.net}"]
        for name, spin in SPINS.items():
            lines.append(f"option name {name} type spin default {spin.default} min {spin.least} max {spin.greatest}")
        checks = [f"option name {name} type check default false" for name in CHECKS]
        return [*lines, *checks, "option name SyzygyPath type string default <empty>"]

    def set(self, words: list[str]) -> None:
        """Carry out `setoption name NAME value VALUE`. Raises `ConfigError` for an unknown name or a bad value."""
        name, _, value = f"{' '.join(words[1:])} ".partition(" value ")
        name, value = name.strip(), value.strip()
        spins = {known.lower(): known for known in SPINS}
        checks = {known.lower(): known for known in CHECKS}
        if name.lower() == "net":
            self.net = "bundled" if value in ("", "<empty>") else value.strip('"')
        elif name.lower() == "syzygypath":
            self.syzygy_path = "" if value == "<empty>" else value.strip('"')
        elif name.lower() in checks:
            self._set_check(checks[name.lower()], value)
        elif name.lower() == "uci_elo" and value.isdecimal() and len(value) < 10:
            self._set_elo(int(value))
        elif name.lower() in spins:
            self._set_number(spins[name.lower()], value)
        else:
            raise ConfigError(f"there is no option {name[:40]}")

    def _set_check(self, name: str, value: str) -> None:
        if value.lower() not in ("true", "false"):
            raise ConfigError(f"{name} must be true or false, so it stays {str(self.checks[name]).lower()}")
        self.checks[name] = value.lower() == "true"

    def _set_elo(self, wanted: int) -> None:
        """A rating that no level has gets the nearest. That is an error only outside the range that is declared."""
        elo = self.numbers["UCI_Elo"] = nearest_rating(wanted)
        if not LOWEST_ASKED <= wanted <= HIGHEST_ASKED:
            raise ConfigError(f"the levels are rated from {LOWEST_ELO} to {HIGHEST_ELO}, so UCI_Elo is {elo}")

    def _set_number(self, name: str, value: str) -> None:
        _, least, greatest = SPINS[name]
        if name == "Hash":
            greatest = int(min(greatest, total_memory() / 2**20))
        if not (value.isdecimal() and len(value) < 10 and least <= int(value) <= greatest):
            raise ConfigError(f"{name} must be from {least} to {greatest}, so it stays {self.numbers[name]}")
        self.numbers[name] = int(value)
