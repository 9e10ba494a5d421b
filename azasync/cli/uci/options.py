"""The settings that a GUI can change."""

from dataclasses import dataclass, field

from azasync.errors import ConfigError
from azasync.support.machine import total_memory

#: Each number's default, least and greatest value.
SPINS = {"Hash": (128, 1, 32_768), "MultiPV": (1, 1, 256), "Move Overhead": (20, 0, 10_000), "Threads": (1, 1, 1)}


@dataclass
class Options:
    """`net` is a net's file, a run's folder, or "bundled"."""

    net: str
    numbers: dict[str, int] = field(default_factory=lambda: {name: spin[0] for name, spin in SPINS.items()})

    def declarations(self) -> list[str]:
        """The lines that answer `uci`."""
        spins = [
            "option name {} type spin default {} min {} max {}".format(name, *each) for name, each in SPINS.items()
        ]
        return [
            f"option name Net type string default {self.net}",
            *spins,
            "option name Ponder type check default false",
        ]

    def set(self, words: list[str]) -> None:
        """Carry out `setoption name NAME value VALUE`."""
        name, _, value = (part.strip() for part in f"{' '.join(words[1:])} ".partition(" value "))
        spin = next((known for known in SPINS if known.lower() == name.lower()), None)
        if name.lower() == "net":
            self.net = "bundled" if value in ("", "<empty>") else value.strip('"')
        elif spin:
            _, least, greatest = SPINS[spin]
            if spin == "Hash":
                greatest = int(min(greatest, total_memory() / 2**20))
            if not (value.isdecimal() and len(value) < 10 and least <= int(value) <= greatest):
                raise ConfigError(f"{spin} must be from {least} to {greatest}, so it stays {self.numbers[spin]}")
            self.numbers[spin] = int(value)
        elif name.lower() != "ponder":  # That only tells us that the GUI may send `go ponder`.
            raise ConfigError(f"there is no option {name[:40]}")
