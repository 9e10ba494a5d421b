"""The tunable constants of the search, in one record. A net's file carries those that it plays with."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from azasync.games.traits import CLASSIC, Traits

MAX_WAVE = 64  # The most leaves that a tree can have in flight.


class SearchSettings(BaseModel):
    """How a search chooses what to look at. The defaults are the paper's search."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    c_puct: float = Field(1.5, gt=0, le=100)
    """The weight of exploration in PUCT."""
    c_puct_growth: float = Field(0.0, ge=0, le=10)
    """That weight grows by this share for each factor of e by which a position's visits pass 200."""
    variance_weight: float = Field(0.0, ge=0, le=1)
    """How far exploration follows the spread of a position's results, so that sharp positions are searched wider."""
    policy_temperature: float = Field(1.0, ge=0.1, le=100)
    """The net's logits are divided by this. Above 1, that flattens the priors."""
    temperature_slope: float = Field(0.0, gt=-1, lt=1)
    """The temperature is multiplied by 1 + this times the position's value. Who is ahead has more good moves."""
    history_weight: float = Field(0.0, ge=0, le=100)
    """How much a move's results elsewhere in the tree add to its logit."""
    first_play_is_parent: bool = False
    """Whether an untried move is worth its position's value, less the reduction. Otherwise it is worth a draw."""
    first_play_reduction: float = Field(0.15, ge=-2, le=2)
    """What is taken off the position's value, for a move that has not been tried."""
    tried_prior_reduction: float = Field(0.0, ge=0, le=2)
    """This is taken off as well, times the square root of the summed priors of the moves that have been tried."""
    value_margin: float | None = Field(None, ge=0, le=100)
    """The best move has the highest value, less this over the square root of its visits. With None, the most visits."""
    mate_proofs: bool = False
    """Whether forced wins and losses are proven, and carried up the tree."""
    least_spread: float = Field(0.0, ge=0, le=2)
    """Above 0, values are measured against their spread among a position's moves, or this if it is more."""
    transpositions: bool = False
    """Whether move orders that reach the same position share its node."""
    values_across_depths: bool = False
    """Whether a new node starts from its position's mean value at another depth. Needs `transpositions`."""
    root_share: float = Field(0.0, ge=0, le=1)
    """The share of simulations that is spread evenly over the root's moves, so that a tiny prior hides no mate."""
    sharp_share_after: int = Field(20_000, ge=0, le=10**12)
    """Past this many visits, a second `root_share` goes to the root's sharp moves, to follow a sacrifice to its end."""
    mate_check_after: int = Field(100, ge=0)
    """From this many simulations on, a search for play tries every line of four plies. Needs `mate_proofs`."""
    defence_check_after: int = Field(50_000, ge=0)
    """After this many, it tries every line for a loss in three moves after its best move. Needs `mate_proofs`."""
    max_wave: int = Field(40, ge=1, le=MAX_WAVE)
    """The most leaves that a search for play sends to the net at once. More are a little faster, and play worse."""
    visits_per_leaf: int = Field(32, ge=1)
    """A wave gains a leaf for each this many visits, since its leaves are chosen without each other's results."""
    virtual_loss: float = Field(0.35, ge=0, le=2)
    """What a simulation in flight takes off its moves' values. With 0, a wave crowds into one line."""

    def for_game(self, traits: Traits) -> Self:
        """With scores or chance nothing is proven, a reward belongs to one path, and a value of 0 means nothing."""
        if traits.is_provable:
            return self
        off = {"mate_proofs": False, "transpositions": False, "values_across_depths": False, "history_weight": 0.0}
        no_reduction = {} if self.first_play_is_parent else {"first_play_is_parent": True, "first_play_reduction": 0.0}
        return self.model_copy(update={**off, **no_reduction, "least_spread": least_spread(traits)})


def least_spread(traits: Traits) -> float:
    """Scores have no natural unit. A chance of winning has, and to scale up its gaps would end exploration."""
    return 0.0 if traits.is_provable else 1e-4 if traits.has_scores else 0.5


def settings_for_play(training: Mapping[str, Any], traits: Traits = CLASSIC) -> SearchSettings:
    """The settings that suit a net that was trained with the config `training`, until they are tuned."""
    if not traits.is_provable:  # The best value decides, since a reward or an average is often sure after few visits.
        return SearchSettings(
            first_play_is_parent=True, policy_temperature=1.5, root_share=1 / 4, value_margin=0.0
        ).for_game(traits)
    common: dict[str, Any] = {
        "first_play_is_parent": True,
        "mate_proofs": True,
        "transpositions": True,
        "root_share": 1 / 12,
    }
    if training.get("search") == "gumbel":
        # Gumbel search teaches very sharp priors. A long search softens them, and then needs less exploration.
        return SearchSettings(
            c_puct=0.86,
            c_puct_growth=0.25,
            variance_weight=0.9,
            policy_temperature=2.25,
            temperature_slope=0.38,
            history_weight=4.0,
            first_play_reduction=0.05,
            tried_prior_reduction=0.08,
            value_margin=0.8,
            virtual_loss=0.5,
            values_across_depths=True,
            **common,
        )
    return SearchSettings(c_puct=training.get("c_puct", 1.5), **common)
