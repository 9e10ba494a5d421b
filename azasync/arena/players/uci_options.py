"""The options that an outside engine plays with. UCI does not tell capitals apart, so names are kept in lower case."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from azasync.arena.players.strength import LIMITS, Strength
from azasync.engine.clock import TimeControl
from azasync.errors import ConfigError
from azasync.support.machine import usable_cores

USUAL_SECONDS = 0.5
USUAL_STOCKFISH_ELO = 1500
#: What an engine gets unless the user asks otherwise, where it has the option. Pondering is off too.
FAIR_OPTIONS = {"threads": 1, "ownbook": False}
STRENGTH_OPTIONS = {"skill level", "uci_limitstrength"}
_TRUTH = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


def with_defaults(strength: Strength, clock: TimeControl | None, is_stockfish: bool) -> Strength:
    """`strength` with the usual time and Elo filled in. Raises `ConfigError` if two settings contradict each other."""
    options = {name.lower(): value for name, value in strength.options.items()}
    elo = strength.elo
    if "uci_elo" in options:
        if elo:
            raise ConfigError("give --elo or --option UCI_Elo, not both")
        elo = _whole_number("UCI_Elo", options.pop("uci_elo"))
    is_limited = parse_truth("UCI_LimitStrength", options.get("uci_limitstrength", True))
    if elo and not is_limited:
        raise ConfigError("an Elo has no effect with UCI_LimitStrength=false")
    has_fixed_search = strength.nodes or strength.depth
    if is_stockfish and not (elo or has_fixed_search or options.keys() & STRENGTH_OPTIONS):
        elo = USUAL_STOCKFISH_ELO

    seconds = strength.time_per_move
    if clock:
        if any(getattr(strength, limit) for limit in LIMITS):
            raise ConfigError("give --clock, or limits for a move (--time-per-move, --nodes, --depth), not both")
    elif not (seconds or has_fixed_search):
        seconds = USUAL_SECONDS
    return replace(strength, elo=elo, time_per_move=seconds, options=options)


def ponders(options: Mapping[str, object]) -> bool:
    """Whether the engine is to think in its opponent's time."""
    return parse_truth("Ponder", options.get("ponder", False))


def concurrent_games_for(options: Mapping[str, object]) -> int:
    """How many games can run at once, so that each thread that thinks has a core."""
    threads = _whole_number("Threads", options.get("threads", 1))
    cores_per_table = threads + 1 if ponders(options) else threads
    return max(usable_cores() // cores_per_table, 1)


def values_to_set(options: Mapping[str, object], declared: Mapping[str, Any], engine: str) -> dict[str, Any]:
    """The fair options and the user's, checked against those that `engine` has `declared`.

    Raises `ConfigError` for an option that it lacks, or that a match must set itself.
    """
    values: dict[str, Any] = {name: value for name, value in FAIR_OPTIONS.items() if name in declared}
    for name, value in options.items():
        if name not in declared:
            raise ConfigError(f"{engine} has no option {name[:40]!r}: it has {', '.join(declared) or 'none'}")
        option = declared[name]
        if name == "ponder":  # It is asked for with each move.
            continue
        if option.is_managed():
            raise ConfigError(f"the option {option.name} cannot be changed in a match")
        values[name] = parse_truth(option.name, value) if option.type == "check" else value
    return values


def parse_truth(name: str, value: object) -> bool:
    """The value of an option that is on or off. Raises `ConfigError` if it is neither."""
    if str(value).lower() not in _TRUTH:
        raise ConfigError(f"the option {name} is true or false, not {value!r}")
    return _TRUTH[str(value).lower()]


def _whole_number(name: str, value: object) -> int:
    text = str(value)
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise ConfigError(f"the option {name} is a whole number above 0, not {text[:40]!r}")
    return int(text)
