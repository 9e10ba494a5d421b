"""How a game departs from the classic kind: two players, strict turns, no chance, and a win, a draw or a loss."""

from typing import NamedTuple

MAX_VALUE = 10**9  # No `value_range` reaches further from zero.
#: Where a game samples its chance, an outcome is a seed. A search tries those below this, and a real game never.
SEARCHED_SEEDS = 32
SEEDS = 2**31


class Traits(NamedTuple):
    """Which of the optional parts of the contract a game uses."""

    is_solo: bool = False
    names_mover: bool = False  # Whether it has `player_to_move`.
    has_chance: bool = False
    samples_chance: bool = False  # Whether it draws its outcomes, and does not list them.
    has_rewards: bool = False
    has_random_start: bool = False
    value_range: tuple[float, float] | None = None

    @property
    def has_scores(self) -> bool:
        """Whether its results are numbers, and not just wins, draws and losses."""
        return self.value_range is not None

    @property
    def alternates(self) -> bool:
        """Whether every move passes the turn."""
        return not (self.is_solo or self.names_mover or self.has_chance)

    @property
    def is_provable(self) -> bool:
        """Whether a search can prove a win or a loss."""
        return not (self.has_scores or self.has_chance)

    @property
    def is_classic(self) -> bool:
        """Whether its moves and its results are those of the classic kind."""
        return self.alternates and self.is_provable

    # Nets and searches work with *values* from -1 to 1, which stand for the ends of the game's own range of *scores*.

    @property
    def score_per_value(self) -> float:
        """What a value of 1 more is worth in the game's own units."""
        low, high = self.value_range or (-1, 1)
        return (high - low) / 2

    def value_of(self, score: float) -> float:
        """A score as a value."""
        low, high = self.value_range or (-1, 1)
        return (score - (low + high) / 2) / self.score_per_value

    def score_of(self, value: float) -> float:
        """The reverse of `value_of`."""
        return (value - self.value_of(0)) * self.score_per_value


CLASSIC = Traits()
