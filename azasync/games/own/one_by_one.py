"""The batch form of a game that is written one position at a time.

Kernels check no bounds, so all that such a game returns is checked here.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from azasync.batch import DRAW, LARGEST_REWARD, LOSS, NO_ACTION, ONGOING, ROW, WIN, Array, Batch, State, Wave
from azasync.errors import AzasyncError, GameError
from azasync.games.contract import Contract
from azasync.games.own.faults import explain, raised_by
from azasync.games.traits import SEARCHED_SEEDS

PROBABILITY_TOLERANCE = 1e-4  # By which the outcomes of chance may miss a sum of 1.


def encode_each(game: Contract, states: Array) -> Array:
    """`Game.planes`. Raises `GameError` if `encode` raises, or breaks the contract."""
    with _reporting_errors(game, "encode"):
        shape = game.plane_shape
        each = [np.array(game.encode(state)) for state in states]  # Copies, as `encode` may fill one array again.
        for index, encoded in enumerate(each):
            if encoded.shape != shape:
                raise _breach(game, f"encode must always return the shape {shape}, not {encoded.shape}", states[index])
        planes = np.array(each, np.float32)
    if not np.isfinite(planes).all():
        first = np.argwhere(~np.isfinite(planes))[0, 0]
        raise _breach(game, "encode must return finite numbers", states[first])
    return planes


def step_each(game: Contract, wave: Wave) -> Batch:
    """`Game.step`. Raises `GameError` if a method of the game raises, or breaks the contract."""
    states = wave[:, 1:].copy()
    traits, most_moves = game.traits, game.max_moves
    is_classic = traits.is_classic
    rows = []
    moves: list[int] = []
    probabilities: list[float] = []  # Of all outcomes of chance, end to end.
    with _reporting_errors(game, "step"):
        for state, action in zip(states, wave[:, 0].tolist(), strict=True):
            reward, is_kept = 0.0, False
            if action != NO_ACTION:
                child = np.asarray(game.apply(state, action) if is_classic else game.apply_or_sample(state, action))
                if child.shape != state.shape:
                    raise _breach(game, f"apply must return the shape {state.shape}, not {child.shape}", state)
                if not is_classic:
                    reward, is_kept = _reward(game, state, action), keeps_turn(game, state, child)
                state[:] = child
            result = game.terminal_value(state)
            is_chance = result is None and traits.has_chance and game.is_chance_turn(state)
            legal: Collection[int] = ()
            if is_chance:
                legal = chances = chances_in(game, state)
                probabilities.extend(chances.values())
            elif result is None:
                legal = game.legal_actions(state)
                if not 0 < len(legal) <= most_moves:
                    problem = f"legal_actions gave {len(legal)} actions in a game that is not over"
                    raise _breach(game, f"{problem} (a pass is an action)", state)
            elif wanted := problem_with_result(game, result):
                raise _breach(game, f"terminal_value must return None, {wanted}", state)
            elif traits.has_scores:
                reward += traits.value_of(result) if is_kept else -traits.value_of(result)
                result = DRAW
            outcome = ONGOING if result is None else result
            clock = max(game.reversible_plies(state), 0)
            rows.append((game.key(state), clock, outcome, len(moves), len(legal), 0.0, 0.0, reward, is_kept, is_chance))
            moves.extend(legal)
        batch = Batch(states, np.array(rows, ROW), np.array(moves, np.int16), np.zeros(len(moves), np.float32))
        is_outcome = np.repeat(batch.rows["is_chance"], batch.rows["move_count"])
        batch.logits[is_outcome] = np.log(probabilities)
        if len(wrong := np.flatnonzero(((batch.moves < 0) | (batch.moves >= game.num_actions)) & ~is_outcome)):
            problem = f"legal_actions must give numbers from 0 to num_actions - 1, not {moves[wrong[0]]}"
            raise _breach(game, problem, states[batch.move_owners()[wrong[0]]])
    return batch


def keeps_turn(game: Contract, state: State, child: State) -> bool:
    """Whether the side to move in `state` is also that of its `child`."""
    if not game.traits.names_mover:
        return game.traits.is_solo or bool(game.is_chance_turn(state))
    mover = game.player_to_move(child)
    if mover not in (0, 1):
        raise _breach(game, f"player_to_move must return 0 or 1, not {mover!r}", child)
    return bool(mover == game.player_to_move(state))


def chances_in(game: Contract, state: State) -> dict[int, float]:
    """The outcomes that a search looks at where chance moves, with their probabilities. Raises `GameError`."""
    if game.traits.samples_chance:
        return dict.fromkeys(range(SEARCHED_SEEDS), 1 / SEARCHED_SEEDS)
    given = game.chance_outcomes(state)
    if not isinstance(given, Mapping):
        raise _breach(game, "chance_outcomes must return a dict of outcomes and their probabilities", state)
    if problem := problem_with_chances(game, given):
        raise _breach(game, f"chance_outcomes {problem}", state)
    return {outcome: probability for outcome, probability in given.items() if probability}


def problem_with_chances(game: Contract, chances: Mapping[int, float]) -> str | None:
    """In words, why these are not outcomes with their probabilities. None if they are."""
    if not all(outcome in range(game.num_outcomes) for outcome in chances):
        return f"must give outcomes from 0 to num_outcomes - 1, which is {game.num_outcomes - 1}"
    if not (abs(sum(chances.values()) - 1) < PROBABILITY_TOLERANCE and min(chances.values()) >= 0):
        return f"must give probabilities, none negative, that add up to 1, not to {sum(chances.values()):g}"
    return None


def problem_with_result(game: Contract, result: float) -> str | None:
    """In words, what a finished game's result must be and is not. None if it is sound."""
    if bounds := game.traits.value_range:
        return None if bounds[0] <= result <= bounds[1] else f"or a number in the value_range {bounds}, not {result}"
    remedy = " (for other results, declare a value_range)"
    return None if result in (LOSS, DRAW, WIN) else f"-1, 0 or 1, not {result!r}{remedy}"


def _reward(game: Contract, state: State, action: int) -> float:
    """A move's reward, as a value."""
    reward = game.move_reward(state, action) / game.traits.score_per_value
    if not game.has_exact_range:
        reward = min(max(reward, -LARGEST_REWARD), LARGEST_REWARD)
    if not abs(reward) <= LARGEST_REWARD:
        raise _breach(game, "move_reward must return a number that the value_range has room for", state)
    return reward


def _breach(game: Contract, problem: str, state: State) -> GameError:
    return GameError(f"{type(game).__name__}.{problem}, in the state {state.tolist()}")


@contextmanager
def _reporting_errors(game: Contract, method: str) -> Iterator[None]:
    """Raise any error as an `AzasyncError`. `method` is blamed if the traceback shows no other."""
    try:
        yield
    except AzasyncError:
        raise
    except Exception as error:
        raise explain(error) or raised_by(f"{type(game).__name__}.{method}", error) from error
