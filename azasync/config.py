"""Every setting of a run. The defaults are classic AlphaZero; `configs/` holds the presets."""

import re
from typing import Literal

from pydantic import Field, field_validator
from pydantic_core import PydanticCustomError

from azasync.nets.architecture import Architecture

MAX_SIMULATIONS = 100_000  # For a move of self-play.
FORK, SURPRISE = "fork", "surprise"  # The kinds of start that every game has.
_SHARE = re.compile(r"(\w+)[ :=]+(\d*\.?\d+)")


class Config(Architecture):
    """All settings. An iteration is one round: self-play, then learning."""

    # Search in self-play.
    search: Literal["puct", "gumbel"] = "puct"
    """The paper's search, or one that needs far fewer simulations."""
    num_simulations: int = Field(50, ge=1, le=MAX_SIMULATIONS)
    """Simulations for each move, at the start of a run."""
    games_per_simulation: int = Field(0, ge=0)
    """A move gets one more simulation for each this many games that the net has played; 0 for no growth."""
    max_simulations: int = Field(1_000, ge=1, le=MAX_SIMULATIONS)
    """That growth stops here."""
    c_puct: float = Field(1.5, gt=0, le=100)
    """How much the search explores."""
    policy_temperature: float = Field(1.0, ge=0.1, le=100)
    """Self-play divides the net's logits by this. Above 1, that flattens the priors."""
    first_play: Literal["draw", "parent"] = "draw"
    """What an untried move is taken to be worth: a draw, or a little less than its position."""
    mate_proofs: bool = False
    """Whether the search proves forced wins and losses."""
    dirichlet_alpha: float = Field(1.0, ge=0.001, le=100)
    """The lower, the more the noise at the root falls on a few moves."""
    dirichlet_weight: float = Field(0.25, ge=0, le=1)
    """The share of noise in the root's priors."""
    temperature_threshold: int = Field(15, ge=0)
    """Plies in which moves are drawn in proportion to their visits. After them the best is played."""
    gumbel_candidates: int = Field(16, ge=2, le=64)
    """Root moves that Gumbel search tries."""
    gumbel_value_scale: float = Field(0.75, gt=0, le=10)
    """The weight of values against priors in Gumbel search."""

    # Games.
    games_per_iteration: int = Field(100, ge=0, le=1_000_000)
    """Games in a round. With 0, `positions_per_iteration` ends a round and games carry over."""
    positions_per_iteration: int = Field(8_000, ge=1, le=10_000_000)
    """New positions in a round."""
    concurrent_games: int = Field(256, ge=1, le=65_536)
    """Games in flight in each shard. Resident self-play starts with so many."""
    random_plies: int = Field(0, ge=0, le=200)
    """A game starts with up to this many random moves, which are not learnt from."""
    starts: str = ""
    """Shares of games that start elsewhere, such as `fork 0.1, surprise 0.1`. Chess adds `ending` and `shuffled`."""
    starts_ramp_games: int = Field(0, ge=0)
    """Those shares rise from zero over so many games, since a young net has enough to learn from the usual start."""
    max_plies: int = Field(512, ge=1, le=10_000)
    """A game is cut off here, and scored by its last search."""
    decided_value: float = Field(1.0, gt=0, le=1)
    """Three games in four are resigned once four searches in a row are this sure of the winner; 1 for none."""

    # Targets and replay.
    tree_example_visits: int = Field(0, ge=0, le=100_000)
    """The value also learns from each position inside a search that has this many visits; 0 for none."""
    tree_example_share: float = Field(0.5, gt=0, lt=1)
    """The largest share of the value loss that those examples make up, however many they are."""
    td_lambda: float = Field(1.0, ge=0, le=1)
    """With 1 the value target is the game's result. Less mixes in the values of later searches."""
    ending_lambda: float = Field(0.98, ge=0, le=1)
    """The least `td_lambda` of a game that starts from an ending. A draw takes 100 plies, and must reach the start."""
    discount: float = Field(1.0, gt=0, le=1)
    """What a result is worth one ply earlier."""
    policy_top_k: int = Field(32, ge=1, le=1024)
    """How many moves of each policy target are stored."""
    replay_buffer_capacity: int = Field(50_000, ge=1, le=1_000_000_000)
    """Examples that replay holds: the games' positions, and those from inside searches. The oldest go first."""
    min_buffer_size: int = Field(5_000, ge=0)
    """Positions needed before learning starts."""
    window_share: float = Field(1.0, gt=0, le=1)
    """Learn from the newest 20,000 positions plus this share of all that were ever played."""

    # Learning.
    training_steps_per_iteration: int = Field(500, ge=0, le=10_000_000)
    """Gradient steps in a round. With 0, `sample_reuse` decides."""
    sample_reuse: float = Field(3.0, gt=0, le=1_000)
    """Positions sampled for each new one."""
    batch_size: int = Field(64, ge=2, le=65_536)
    """Positions of games in a gradient step. Up to twice as many examples from inside searches come on top."""
    learning_rate: float = Field(1e-3, gt=0, le=1)
    """AdamW's learning rate."""
    warmup_steps: int = Field(0, ge=0)
    """Steps in which the learning rate rises from zero, at the start of a run."""
    slowdown_steps: int = Field(0, ge=0)
    """The learning rate is divided by the square root of 1 + the net's steps over this number; 0 for no slowdown."""
    decay_share: float = Field(0.0, ge=0, le=1)
    """The last share of each call's budget, in which the learning rate falls to a twentieth."""
    weight_decay: float = Field(1e-4, ge=0, le=1)
    """AdamW's weight decay."""
    value_loss: Literal["squared", "cross_entropy"] = "squared"
    """How the value is compared with its target."""
    value_weight: float = Field(1.0, ge=0, le=100)
    """The weight of the value loss beside the policy loss."""
    weight_averaging: float = Field(0.0, ge=0, lt=1)
    """The published net is a moving average that keeps this share of itself at each step."""
    averaging_share: float = Field(0.0, ge=0, le=1)
    """That average reaches back over at least this share of the steps taken in self-play, so it grows longer."""
    positions_per_unit: int = Field(0, ge=0)
    """A sparse net's first layer doubles once the run has played so many positions for each unit; 0 for never."""
    max_hidden_units: int = Field(512, ge=1, le=8192)
    """That growth stops here."""
    overlap: bool = False
    """Play the next round while learning from this one, with a net that is one round older."""

    # Pretraining.
    pretrain_reuse: float = Field(2.0, gt=0, le=1_000)
    """Positions that `pretrain` samples for each new one."""
    pretrain_window: int = Field(500_000, ge=1, le=1_000_000_000)
    """`pretrain` samples from this many of the newest positions, and keeps no others."""

    # Budget, when the call gives none.
    num_iterations: int = Field(50, ge=0)
    """Rounds in a call that gives no budget; 0 for no limit."""
    minutes: float = Field(0.0, ge=0)
    """Minutes in a call that gives no budget; 0 for no limit."""

    # Evaluation during training.
    eval_interval: int = Field(5, ge=0)
    """Rounds between matches against the game's usual opponent; 0 for none."""
    eval_games: int = Field(100, ge=1, le=100_000)
    """Games in such a match."""
    eval_seconds: float = Field(60.0, gt=0)
    """The match is cut off after this long."""
    eval_stockfish_elo: int = Field(1500, ge=1, le=4_000)
    """Stockfish's strength in it."""

    # The machine.
    self_play: Literal["auto", "coroutines", "resident"] = "coroutines"
    """Whether games are coroutines on the CPU's cores, or live on the device. `auto` takes a CUDA card if it can."""
    num_workers: int = Field(0, ge=0, le=1024)
    """Self-play shards; 0 for one for each core that the learner leaves. A preset's number is capped at the cores."""
    batches_per_step: int = Field(1, ge=0, le=256)
    """Batches that a gradient step averages, each in a thread of its own; 0 for enough to keep up with the shards."""
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where the net runs and learns."""
    inference: Literal["auto", "shards", "central"] = "auto"
    """Whether each shard runs the net, as suits a CPU, or the main process does, as a GPU needs."""
    inference_batch_size: int = Field(256, ge=1, le=65_536)
    """The most positions in a forward pass."""
    seed: int = Field(42, ge=0, lt=2**63)
    """The source of all randomness."""
    log_dir: str = "runs"
    """Where run folders go."""
    checkpoint_dir: str = ""
    """Where checkpoints go, if not in the run's folder."""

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

    @property
    def positions_per_step(self) -> int:
        """Positions of games that one rank's gradient step covers."""
        return self.batch_size * max(self.batches_per_step, 1)

    @property
    def most_simulations(self) -> int:
        """The most simulations that a move of self-play ever gets."""
        return max(self.max_simulations, self.num_simulations) if self.games_per_simulation else self.num_simulations

    def simulations_after(self, games: int) -> int:
        """The simulations a move once a run has played that many games. A better net is worth a longer search."""
        growth = games // self.games_per_simulation if self.games_per_simulation else 0
        return min(self.num_simulations + growth, self.most_simulations)

    @property
    def architecture(self) -> Architecture:
        """The settings that shape the net."""
        return Architecture(**self.model_dump(include=set(Architecture.model_fields)))
