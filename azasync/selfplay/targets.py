"""From the trajectory of a finished game to the examples that the net learns from."""

import numpy as np

from azasync.batch import Array
from azasync.config import TargetConfig
from azasync.selfplay.examples import Examples, GameRecord, lambda_returns
from azasync.selfplay.plans import Plan
from azasync.selfplay.trajectory import Trajectory


def record_of(
    plan: Plan, trajectory: Trajectory, result: int | None, is_resigned: bool, config: TargetConfig
) -> GameRecord:
    """`result` is for the side to move at the end, or None if the game was not played out."""
    count, inner_count = int(trajectory.header["plies"][0]), int(trajectory.header["inner_nodes"][0])
    plies = trajectory.plies[:count]
    positions = trajectory.states[:count].copy(), trajectory.actions[:count].copy(), trajectory.weights[:count].copy()
    examples = Examples(*positions, *value_targets(plies, result, lambda_of(plan, config), config.discount))

    inner = Examples.blank(inner_count, trajectory.states.shape[1], config.policy_top_k)
    inner.states[:] = trajectory.inner_states[:inner_count]
    inner.values[:] = config.discount * trajectory.inner_values[:inner_count, 0]
    inner.draws[:] = 1 - config.discount * (1 - trajectory.inner_values[:inner_count, 1])

    actions = [*plan.opening_actions, *plies["action"].tolist()]
    if is_resigned:
        result = -1 if plies["value"][-1] > 0 else 1
    first_players_result = -result if result and len(actions) % 2 else result
    surprise = int(np.abs(plies["value"] - plies["net_value"]).argmax())
    tree_examples = inner if config.tree_example_visits else None
    return GameRecord(
        plan.number,
        examples,
        first_players_result,
        actions,
        tree_examples,
        plan.start,
        surprise,
        is_resigned,
        plan.is_ending,
    )


def lambda_of(plan: Plan, config: TargetConfig) -> float:
    """How much of each ply's target comes from what follows it."""
    return max(config.td_lambda, config.ending_lambda) if plan.is_ending else config.td_lambda


def value_targets(plies: Array, result: int | None, td_lambda: float, discount: float) -> tuple[Array, Array]:
    """The value of each ply for its mover, and its chance of a draw. Without a result, the last search stands in."""
    values, decisive = plies["value"].tolist(), (1 - plies["draw"]).tolist()
    last_value, last_decisive = (values[-1], decisive[-1]) if result is None else (-result, abs(result))
    # The next ply is the opponent's, so its value counts the other way. What the discount takes goes to the draw.
    value_returns = lambda_returns(values, last_value, td_lambda, -discount)
    decisive_returns = lambda_returns(decisive, last_decisive, td_lambda, discount)
    return np.array(value_returns, np.float32), 1 - np.array(decisive_returns, np.float32)
