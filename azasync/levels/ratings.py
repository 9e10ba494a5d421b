"""The measured ratings of the levels, which `bin/rate_levels.py` stores. It imports no net, so it loads at once."""

from pathlib import Path

import pydantic

from azasync.search.settings import SearchSettings

RATINGS_FILE = Path(__file__).with_name("ratings.json")


class RatedLevel(pydantic.BaseModel, frozen=True):
    """A named level, with its rating and that rating's 95% interval."""

    name: str
    effort: float  # See `Level.of_effort`.
    elo: int
    low: int
    high: int


class Ratings(pydantic.BaseModel, frozen=True):
    """The levels, weakest first, as they were measured with one net."""

    weights: str  # That net's `digest`.
    search: SearchSettings  # The settings that it played with.
    levels: tuple[RatedLevel, ...]


RATINGS = Ratings.model_validate_json(RATINGS_FILE.read_text(encoding="utf-8"))
LOWEST_ELO, HIGHEST_ELO = RATINGS.levels[0].elo, RATINGS.levels[-1].elo
# Any rating between these may be asked for, and gets the nearest level. They stay when the levels are rated again.
LOWEST_ASKED, HIGHEST_ASKED = 500, 3000


def nearest_rating(elo: int) -> int:
    """The nearest rating that a level has."""
    return min(max(elo, LOWEST_ELO), HIGHEST_ELO)
