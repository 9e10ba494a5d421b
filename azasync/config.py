"""Every setting of a run. The defaults are classic AlphaZero; `configs/` holds the presets.

The settings are grouped by the part of the program that reads them, and that part asks for its own group only.
`Config` inherits from all the groups, so a config file is one flat list of keys.
"""

import re
from typing import Literal

from pydantic import BaseModel, Field, field_validator
from pydantic_core import PydanticCustomError

from azasync.nets.architecture import Architecture

MAX_SIMULATIONS = 100_000  # For a move of self-play.
FORK, SURPRISE = "fork", "surprise"  # The kinds of start that every game has.
_SHARE = re.compile(r"(\w+)[ :=]+(\d*\.?\d+)")


class _Group(BaseModel):
    model_config = Architecture.model_config


class _Seeded(_Group):
    seed: int = Field(42, ge=0, lt=2**63)
    """The seed of all random numbers."""


class SearchConfig(_Group):
    """The Monte Carlo tree search (MCTS) that picks each move of self-play."""

    search: Literal["puct", "gumbel"] = "puct"
    """The kind of MCTS: the paper's PUCT, or Gumbel search, which needs far fewer simulations."""
    num_simulations: int = Field(50, ge=1, le=MAX_SIMULATIONS)
    """Simulations for each move, at the start of a run."""
    games_per_simulation: int = Field(0, ge=0)
    """A move gets one more simulation after each this many games of self-play; 0 for no growth."""
    max_simulations: int = Field(1_000, ge=1, le=MAX_SIMULATIONS)
    """The most simulations a move that `games_per_simulation` can lead to."""
    c_puct: float = Field(1.5, gt=0, le=100)
    """PUCT's exploration constant. The higher, the more the search tries moves with few visits."""
    policy_temperature: float = Field(1.0, ge=0.1, le=100)
    """Self-play divides the net's logits by this. Above 1, that flattens the priors."""
    first_play: Literal["draw", "parent"] = "draw"
    """First play urgency (FPU), the value of an unvisited move: a draw, or a little less than its parent's value."""
    mate_proofs: bool = False
    """Whether the search proves forced wins and losses, as MCTS-Solver does."""
    dirichlet_alpha: float = Field(1.0, ge=0.001, le=100)
    """The shape of the Dirichlet noise on the root's priors. The lower, the more it falls on a few moves."""
    dirichlet_weight: float = Field(0.25, ge=0, le=1)
    """The share of Dirichlet noise in the root's priors."""
    temperature_threshold: int = Field(15, ge=0)
    """For this many plies, moves are sampled in proportion to their visits. After them the most visited is played."""
    gumbel_candidates: int = Field(16, ge=2, le=64)
    """How many of the root's moves Gumbel search samples and compares."""
    gumbel_value_scale: float = Field(0.75, gt=0, le=10)
    """The weight of values against priors in Gumbel search."""

    @property
    def most_simulations(self) -> int:
        """The most simulations that a move of self-play ever gets."""
        return max(self.max_simulations, self.num_simulations) if self.games_per_simulation else self.num_simulations

    def simulations_after(self, games: int) -> int:
        """The simulations a move once a run has played that many games. A better net is worth a longer search."""
        growth = games // self.games_per_simulation if self.games_per_simulation else 0
        return min(self.num_simulations + growth, self.most_simulations)


class TargetConfig(_Group):
    """How a finished game becomes training examples."""

    tree_example_visits: int = Field(0, ge=0, le=100_000)
    """A node of a search tree with this many visits becomes a training example for the value head; 0 for none."""
    td_lambda: float = Field(1.0, ge=0, le=1)
    """The lambda of TD(lambda). With 1 the value target is the game's result. Less mixes in later searches' values."""
    ending_lambda: float = Field(0.98, ge=0, le=1)
    """The least `td_lambda` for a game that starts from an endgame, where a draw's result may be 100 plies away."""
    discount: float = Field(1.0, gt=0, le=1)
    """A value target is multiplied by this for each ply back, so that a quick win is worth more than a slow one."""
    policy_top_k: int = Field(32, ge=1, le=1024)
    """A policy target is stored as this many of its likeliest moves."""


class SelfPlayConfig(_Seeded, TargetConfig, SearchConfig):
    """One game of self-play, from where it starts to its training examples."""

    random_plies: int = Field(0, ge=0, le=200)
    """A game starts with up to this many random moves, which are not learnt from."""
    starts: str = ""
    """Shares of games that begin from another position, as in `fork 0.1, surprise 0.1`. Chess adds `ending` and
    `shuffled`."""
    starts_ramp_games: int = Field(0, ge=0)
    """The shares in `starts` rise from zero over this many games. A new net has enough to learn from the usual
    start."""
    max_plies: int = Field(512, ge=1, le=10_000)
    """A game that reaches this many plies is stopped, and the value of its last search stands for its result."""
    decided_value: float = Field(1.0, gt=0, le=1)
    """Resignation threshold: four searches in a row beyond it end the game. One game in four never resigns; 1 for
    none."""

    @field_validator("starts")
    @classmethod
    def _check_starts(cls, starts: str) -> str:
        if _SHARE.sub("", starts).strip(", ") or sum(float(share) for _, share in _SHARE.findall(starts)) > 1:
            raise PydanticCustomError("starts", "give kinds and shares that add up to at most 1, as in 'fork 0.1'")
        return starts

    @property
    def start_shares(self) -> dict[str, float]:
        """The share of games that has each kind of start."""
        return {kind: float(share) for kind, share in _SHARE.findall(self.starts)}


class _BatchConfig(_Seeded):
    """The size of a gradient step."""

    batch_size: int = Field(64, ge=2, le=65_536)
    """Positions of games in a batch. Up to twice as many examples from search trees are added to it."""
    batches_per_step: int = Field(1, ge=0, le=256)
    """Batches that a gradient step averages, each in its own thread; 0 for enough to keep up with self-play."""

    @property
    def positions_per_step(self) -> int:
        """Positions of games that one rank's gradient step covers."""
        return self.batch_size * max(self.batches_per_step, 1)


class ReplayConfig(_BatchConfig, TargetConfig):
    """The replay buffer, which stores examples and samples batches from them."""

    replay_buffer_capacity: int = Field(50_000, ge=1, le=1_000_000_000)
    """Examples that the replay buffer holds, from games and from search trees. The oldest are dropped first."""
    window_share: float = Field(1.0, gt=0, le=1)
    """Batches are sampled from the newest positions only: 20,000, plus this share of all that were ever played."""


class LossConfig(_Group):
    """The loss that a gradient step lowers."""

    value_loss: Literal["squared", "cross_entropy"] = "squared"
    """The value head's loss: the paper's squared error, or cross-entropy."""
    value_weight: float = Field(1.0, ge=0, le=100)
    """The weight of the value loss beside the policy loss."""
    tree_example_share: float = Field(0.5, gt=0, lt=1)
    """The largest share of the value loss that examples from search trees make up."""


class OptimizerConfig(_Group):
    """The optimiser, its learning rate's schedule, and the average of the weights."""

    optimizer: Literal["adamw", "sgd"] = "adamw"
    """AdamW, or the paper's stochastic gradient descent (SGD) with a momentum of 0.9, which needs a higher rate."""
    learning_rate: float = Field(1e-3, gt=0, le=1)
    """The optimiser's learning rate."""
    warmup_steps: int = Field(0, ge=0)
    """Steps in which the learning rate rises from zero, at the start of a run."""
    slowdown_steps: int = Field(0, ge=0)
    """The learning rate is divided by `sqrt(1 + steps / slowdown_steps)`; 0 for a constant rate."""
    decay_share: float = Field(0.0, ge=0, le=1)
    """In this last share of a call's time or games, the learning rate falls to a twentieth."""
    weight_decay: float = Field(1e-4, ge=0, le=1)
    """How hard each step pulls the weights towards zero. With SGD, this is the paper's L2 penalty."""
    strong_decay_steps: int = Field(0, ge=0)
    """Before this step, weight decay is stronger: it falls with the learning rate, by `slowdown_steps`."""
    weight_averaging: float = Field(0.0, ge=0, lt=1)
    """The net that plays is an exponential moving average (EMA) of the trained weights, with this decay; 0 for none."""
    averaging_share: float = Field(0.0, ge=0, le=1)
    """The EMA's window is at least this share of the gradient steps so far, so it lengthens as the run goes on."""


class LearnerConfig(OptimizerConfig, LossConfig, _BatchConfig, Architecture):
    """The learner: its net, its loss, its optimiser and its device."""

    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where the net runs and learns."""
    inference: Literal["auto", "shards", "central"] = "auto"
    """Where the net evaluates positions: in each self-play process (`shards`), or in the main one (`central`), for a
    GPU."""

    @property
    def architecture(self) -> Architecture:
        """The settings that shape the net."""
        return Architecture(**self.model_dump(include=set(Architecture.model_fields)))


class Config(LearnerConfig, ReplayConfig, SelfPlayConfig):
    """All settings. An iteration is one round: self-play, then learning."""

    # Rounds.
    games_per_iteration: int = Field(100, ge=0, le=1_000_000)
    """Games in a round. With 0, a round ends after `positions_per_iteration`, and unfinished games go on in the
    next."""
    positions_per_iteration: int = Field(8_000, ge=1, le=10_000_000)
    """New positions in a round, if `games_per_iteration` is 0."""
    min_buffer_size: int = Field(5_000, ge=0)
    """Positions that self-play must have made before the first gradient step."""
    training_steps_per_iteration: int = Field(500, ge=0, le=10_000_000)
    """Gradient steps in a round. With 0, `sample_reuse` decides."""
    sample_reuse: float = Field(3.0, gt=0, le=1_000)
    """How many times a position is trained on, on average. It sets the gradient steps in a round."""
    overlap: bool = False
    """Whether self-play goes on during learning. Its games then come from a net that is one round older."""

    # Widening the net.
    positions_per_unit: int = Field(0, ge=0)
    """The first layer doubles when the run has played this many positions for each of its units; 0 for
    never."""
    max_hidden_units: int = Field(512, ge=1, le=8192)
    """The widest first layer that `positions_per_unit` can lead to."""

    # Pretraining.
    pretrain_reuse: float = Field(2.0, gt=0, le=1_000)
    """How many times `pretrain` trains on a position, on average."""
    pretrain_window: int = Field(500_000, ge=1, le=1_000_000_000)
    """`pretrain` samples from this many of the newest positions, and keeps no others."""

    # How long to train.
    num_iterations: int = Field(50, ge=0)
    """Rounds to train for, if neither minutes, games nor iterations are asked for; 0 for no limit."""
    minutes: float = Field(0.0, ge=0)
    """Minutes to train for, if neither minutes, games nor iterations are asked for; 0 for no limit."""

    # Evaluation during training.
    eval_interval: int = Field(5, ge=0)
    """Rounds between matches against the game's usual opponent; 0 for none."""
    eval_games: int = Field(100, ge=1, le=100_000)
    """Games in each evaluation match."""
    eval_seconds: float = Field(60.0, gt=0)
    """An evaluation match is stopped after this many seconds."""
    eval_stockfish_elo: int = Field(1500, ge=1, le=4_000)
    """Stockfish's Elo in the evaluation matches of chess."""

    # The machine.
    self_play: Literal["coroutines", "resident"] = "coroutines"
    """Where self-play runs: as coroutines on the CPU, or `resident`, wholly on the GPU."""
    num_workers: int = Field(0, ge=0, le=1024)
    """Self-play processes, or shards; 0 for one on each core that learning leaves. A preset's number is capped at the
    cores."""
    concurrent_games: int = Field(256, ge=1, le=65_536)
    """Games that each self-play worker plays at once. On a GPU, resident self-play raises this to fill it."""
    inference_batch_size: int = Field(256, ge=1, le=65_536)
    """The most positions in a forward pass."""
    log_dir: str = "runs"
    """Where run folders go."""
    checkpoint_dir: str = ""
    """Where checkpoints go, if not in the run's folder."""
