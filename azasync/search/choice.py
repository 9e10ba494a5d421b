"""What a self-play search hands back."""

from typing import NamedTuple

from azasync.batch import Array


class Choice(NamedTuple):
    """The move to play, and what the net should learn from the search."""

    action: int
    policy: Array  # [moves] A weight for each of the root's edges: the target for the net's priors.
    value: float  # For the mover.
