"""One game of self-play, as a coroutine. Hundreds run at once and share an inference queue."""

from typing import NamedTuple

import numpy as np

from azasync.batch import Answer, Expand, Row, State, wave_of
from azasync.config import SearchConfig, SelfPlayConfig
from azasync.games.game import Game
from azasync.games.position import extend_keys, game_result
from azasync.search.gumbel import GumbelSelfPlay
from azasync.search.puct import PuctSelfPlay
from azasync.search.settings import SearchSettings
from azasync.search.tree import Choice, Tree
from azasync.selfplay.chance import move_by_chance
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.plans import Plan, plan_game
from azasync.selfplay.targets import record_of
from azasync.selfplay.trajectory import Trajectory, blank_trajectory, record_chance, record_search
from azasync.support.jit import direct

SelfPlaySearch = PuctSelfPlay | GumbelSelfPlay
_record_search = direct(record_search)


class Turn(NamedTuple):
    """A position of the game, with the net's answer for it."""

    answer: Answer
    state: State
    row: Row
    keys: tuple[int, ...]  # Of the positions that could still recur.
    result: int | None  # For the mover; None while the game goes on.


def _turn_of(answer: Answer, earlier_keys: tuple[int, ...]) -> Turn:
    batch, index = answer
    row = batch.row(index)
    keys = extend_keys(earlier_keys, row.key, row.clock)
    return Turn(answer, batch.states[index], row, keys, game_result(row.outcome, keys))


class SelfPlay:
    """Plays the games of one shard."""

    def __init__(self, game: Game, config: SelfPlayConfig, expand: Expand) -> None:
        self.game = game
        self.config = config
        self.expand = expand
        self._state_width = len(game.initial_state())
        self._searching: set[Tree] = set()
        self._past_simulations = 0

    async def play(self, number: int, tree: Tree, previous: GameRecord | None = None) -> GameRecord:
        """Play one game. What happens in it depends only on the net, the seed, its number and the `previous` one."""
        plan = plan_game(self.game, self.config, number, previous)
        return record_of(plan, *await self.play_out(plan, tree), self.config, self.game.traits)

    async def play_out(self, plan: Plan, tree: Tree) -> tuple[Trajectory, int | None, bool]:
        """Search, note, move, until the game ends. Returns the trajectory, the result, and whether it was resigned."""
        search = self_play_search(self.game, self.config, plan)
        trajectory = blank_trajectory(self.config, self._state_width)
        turn = _turn_of(await self.expand(wave_of(plan.state)), ())
        for ply in range(self.config.max_plies):
            if turn.row.is_chance:
                move, is_decided = await move_by_chance(self.game, turn.answer, self.expand, plan.rng), False
                record_chance(trajectory, turn.state, turn.row, move)
                turn = _turn_of(move.answer, turn.keys)
            else:
                tree.set_root(turn.answer, turn.keys)
                choice = await self.choose(search, tree, len(plan.opening_actions) + ply)
                action, is_decided = _record_search(trajectory, tree.arrays, *choice, turn.row.clock, turn.row.value)
                turn = _turn_of(await self.expand(wave_of(turn.state, action)), turn.keys)
            if turn.row.reward or turn.row.keeps_turn:
                trajectory.plies["reward"][ply], trajectory.plies["keeps_turn"][ply] = (
                    turn.row.reward,
                    turn.row.keeps_turn,
                )
            if turn.result is not None:
                return trajectory, turn.result, False
            if is_decided and plan.may_resign:
                return trajectory, None, True
        return trajectory, None, False

    async def choose(self, search: SelfPlaySearch, tree: Tree, ply: int) -> Choice:
        """Search one position. Its simulations count while it runs."""
        self._searching.add(tree)
        choice = await search.choose(tree, self.expand, ply)
        self._searching.remove(tree)
        self._past_simulations += tree.visits
        return choice

    @property
    def simulations(self) -> int:
        """How many simulations have been run, in finished searches and in running ones."""
        return self._past_simulations + sum(tree.visits for tree in self._searching)


def self_play_settings(config: SearchConfig) -> SearchSettings:
    """How self-play's searches choose below the root."""
    return SearchSettings(
        c_puct=config.c_puct,
        policy_temperature=config.policy_temperature,
        first_play_is_parent=config.first_play == "parent",
        mate_proofs=config.mate_proofs,
    )


def new_tree(game: Game, config: SelfPlayConfig) -> Tree:
    """A tree with the settings of self-play, and room for any move's search."""
    settings = self_play_settings(config).for_game(game.traits)
    return Tree(settings, len(game.initial_state()), game.max_moves, nodes=config.most_simulations + 1)


def most_candidates(game: Game, wanted: int) -> int:
    """Gumbel search plans its rounds for no more moves than a player can ever have."""
    return min(wanted, game.max_moves, game.num_actions)


def self_play_search(game: Game, config: SelfPlayConfig, plan: Plan) -> SelfPlaySearch:
    """The kind of search that `config` asks for."""
    if config.search == "gumbel":
        candidates = most_candidates(game, config.gumbel_candidates)
        return GumbelSelfPlay(plan.simulations, candidates, config.gumbel_value_scale, plan.seed)
    noise = config.dirichlet_alpha, config.dirichlet_weight
    rng = np.random.default_rng(plan.seed)
    return PuctSelfPlay(plan.simulations, *noise, config.temperature_threshold, config.mate_proofs, rng)
