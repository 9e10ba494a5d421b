"""From the trajectory of a finished game to the examples that the net learns from."""

import math

import numpy as np

from azasync.batch import Array
from azasync.config import TargetConfig
from azasync.games.traits import CLASSIC, Traits
from azasync.selfplay.examples import Examples, GameRecord, lambda_returns
from azasync.selfplay.plans import Plan
from azasync.selfplay.trajectory import Trajectory


def record_of(
    plan: Plan, trajectory: Trajectory, result: int | None, is_resigned: bool, config: TargetConfig, traits: Traits
) -> GameRecord:
    """`result` is for the side to move at the end, or None if the game was not played out."""
    count = int(trajectory.header["plies"][0])
    plies = searched = trajectory.plies[:count]
    positions = trajectory.states[:count].copy(), trajectory.actions[:count].copy(), trajectory.weights[:count].copy()
    examples = Examples(*positions, *value_targets(plies, result, lambda_of(plan, config), config.discount, traits))
    inner = _tree_examples(trajectory, config, traits) if config.tree_example_visits else None
    if traits.has_chance:
        is_chance = plies["is_chance"]
        before_chance = examples.pick(np.flatnonzero(is_chance))
        inner = before_chance if inner is None else Examples.join([inner, before_chance])
        examples, searched = examples.pick(np.flatnonzero(~is_chance)), plies[~is_chance]

    first_players_result, score = _first_players_result(plan, plies, result, is_resigned, traits)
    return GameRecord(
        plan.number,
        examples,
        first_players_result,
        actions=[*plan.opening_actions, *plies["action"].tolist()],
        tree_examples=inner,
        start=plan.start,
        surprise=int(np.abs(searched["value"] - searched["net_value"]).argmax()),
        is_resigned=is_resigned,
        is_ending=plan.is_ending,
        score=score,
    )


def _tree_examples(trajectory: Trajectory, config: TargetConfig, traits: Traits) -> Examples:
    count, zero = int(trajectory.header["inner_nodes"][0]), traits.value_of(0)
    examples = Examples.blank(count, trajectory.states.shape[1], config.policy_top_k)
    examples.states[:] = trajectory.inner_states[:count]
    examples.values[:] = (zero + config.discount * (trajectory.inner_values[:count, 0] - zero)).clip(-1, 1)
    examples.draws[:] = 1 - config.discount * (1 - trajectory.inner_values[:count, 1])
    return examples


def _first_players_result(
    plan: Plan, plies: Array, result: int | None, is_resigned: bool, traits: Traits
) -> tuple[int | None, float | None]:
    """The `result` and the `score` of the game's record."""
    if not traits.has_scores:
        passes = len(plies) - (0 if traits.alternates else int(plies["keeps_turn"].sum()))
        if is_resigned:
            result = int(np.sign(plies["value"][-1])) * (1 if plies["keeps_turn"][-1] else -1)
        return result and (-result if (plan.mover + passes) % 2 else result), None
    # For each ply: 1 if the first player is to move, else -1.
    signs = np.cumprod([-1 if plan.mover else 1, *np.where(plies["keeps_turn"][:-1], 1, -1)])
    values = float(signs @ plies["reward"].astype(np.float64))
    gained = values * traits.score_per_value if result is None else traits.score_of(values)
    score = round(signs[0] * plan.rewards + gained, _decimals(traits))
    winner = 0 if traits.is_solo else int(np.sign(score))
    return None if result is None else winner, float(score)


def _decimals(traits: Traits) -> int:
    """How many decimals of a score are left right, after its rewards have been values in 32 bits."""
    return 6 - math.ceil(math.log10(traits.score_per_value))


def lambda_of(plan: Plan, config: TargetConfig) -> float:
    """How much of each ply's target comes from what follows it."""
    return max(config.td_lambda, config.ending_lambda) if plan.is_ending else config.td_lambda


def value_targets(
    plies: Array, result: int | None, td_lambda: float, discount: float, traits: Traits = CLASSIC
) -> tuple[Array, Array]:
    """The value of each ply for its mover, and its chance of a draw. Without a result, the last search stands in."""
    values, decisive = plies["value"].tolist(), (1 - plies["draw"]).tolist()
    # What the discount takes goes to the draw.
    decisive_returns = lambda_returns(decisive, decisive[-1] if result is None else abs(result), td_lambda, discount)
    draws = 1 - np.array(decisive_returns, np.float32)
    if traits.is_classic:  # The next ply is the opponent's, so its value counts the other way.
        returns = lambda_returns(values, values[-1] if result is None else -result, td_lambda, -discount)
        return np.array(returns, np.float32), draws
    steps = np.where(plies["keeps_turn"], discount, -discount)
    gains = plies["reward"] - plies["luck"] + (1 - discount) * traits.value_of(0)
    returns = lambda_returns(
        values, values[-1] if result is None else last_moves_value(plies, result), td_lambda, steps, gains
    )
    return np.array(returns, np.float32).clip(-1, 1), draws


def last_moves_value(plies: Array, result: int) -> float:
    """What the move that ended a game was worth to its mover, less any luck."""
    return float(plies["reward"][-1] - plies["luck"][-1] + (result if plies["keeps_turn"][-1] else -result))
