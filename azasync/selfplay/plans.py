"""What is settled before a game of self-play begins: where it starts, and how hard it is played.

A net knows only what its games have reached. From the first position alone, they would leave most of the game unseen.
"""

from typing import NamedTuple

import numpy as np

from azasync.batch import State
from azasync.config import FORK, SURPRISE, SelfPlayConfig
from azasync.errors import ConfigError, GameError
from azasync.games.game import Game
from azasync.games.position import Position
from azasync.selfplay.examples import GameRecord

NUMBERS_PER_RANK = 2**40  # On many machines, each rank numbers its games from a multiple of this.
PLAYED_OUT_SHARE = 0.25  # Of decided games. Without them, the net would never learn to finish a game.
FORK_TRIES = 4  # A fork takes the worst of a few moves that are drawn at random.


class Plan(NamedTuple):
    """One game, before its first search."""

    number: int
    start: State | None  # If it is not the game's first position.
    opening_actions: list[int]  # From there. They are not learnt from.
    state: State  # After them.
    simulations: int
    is_ending: bool  # See `StartKind`.
    may_resign: bool
    seed: int  # Of its searches' noise.
    mover: int  # In `state`.
    rewards: float  # Those of its mover, in the opening.
    rng: np.random.Generator  # For the moves of chance.


def plan_game(game: Game, config: SelfPlayConfig, number: int, previous: GameRecord | None = None) -> Plan:
    """The game with this number. It may branch off the `previous` one of its player."""
    kind, rng = _choose_kind(config, number)
    may_resign = config.decided_value < 1 and game.traits.is_provable and rng.random() > PLAYED_OUT_SHARE
    start, actions, is_ending = None, [], False
    if previous and kind in (FORK, SURPRISE):
        ply = previous.surprise if kind == SURPRISE else int(rng.integers(previous.examples.size))
        start, is_ending = previous.start, previous.is_ending
        actions = list(previous.actions[: len(previous.actions) - previous.examples.size + ply])
        opening = Position.start(game, previous.examples.states[ply])
        if kind == FORK:
            opening = _after_disliked_move(opening, previous.examples.actions[ply].tolist(), rng)
    elif own := game.start_kinds().get(kind):
        opening = Position.start(game, own.random_state(rng))
        if opening.result is not None:
            raise GameError(f"{type(game).__name__}.start_kinds: a start of the kind {kind!r} is a finished game")
        start, is_ending = opening.state, own.is_ending
    else:
        opening = Position.new_game(game, rng).play_randomly(int(rng.integers(config.random_plies + 1)), rng)
        start = opening.history()[0].state if game.traits.has_random_start else None
    actions += [position.last_action for position in opening.history()[1:]]
    simulations = config.simulations_after(number % NUMBERS_PER_RANK)
    seed = int(rng.integers(2**62))
    mover = len(actions) % 2 if game.traits.alternates else opening.mover
    may_resign &= not is_ending
    return Plan(
        number, start, actions, opening.state, simulations, is_ending, may_resign, seed, mover, opening.rewards, rng
    )


def branches_off(config: SelfPlayConfig, number: int) -> bool:
    """Whether the plan of the game with this number depends on the previous game."""
    return _choose_kind(config, number)[0] in (FORK, SURPRISE)


def check_starts(game: Game, config: SelfPlayConfig) -> None:
    """Raise `ConfigError` if the config names a kind of start that the game does not have."""
    known = [FORK, SURPRISE] * game.traits.is_provable + list(game.start_kinds())
    for kind in config.start_shares:
        if kind not in known:
            raise ConfigError(f"{game.name} has no starts of the kind {kind!r}: it has {', '.join(known) or 'none'}")


def _choose_kind(config: SelfPlayConfig, number: int) -> tuple[str, np.random.Generator]:
    """The name of a game's kind of start, or "" for the usual one, and the generator for the rest of its plan."""
    rng = np.random.default_rng([config.seed, number])
    games_before = number % NUMBERS_PER_RANK
    ramp = min(games_before / config.starts_ramp_games, 1) if config.starts_ramp_games else 1
    draw = rng.random()
    for kind, share in config.start_shares.items():
        draw -= ramp * share
        if draw < 0:
            return kind, rng
    return "", rng


def _after_disliked_move(position: Position, best_first: list[int], rng: np.random.Generator) -> Position:
    """The position after a move that the search's policy ranked low, unless that would end the game."""
    tried = rng.choice(position.legal_actions, FORK_TRIES).tolist()
    child = position.play(max(tried, key=lambda action: [*best_first, action].index(action)))
    return child if child.result is None else position
