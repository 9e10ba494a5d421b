"""One game of self-play, as a coroutine. Hundreds run at once and share an inference queue."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from azasync.batch import NO_ACTION, Expand, State, wave_of
from azasync.config import Config
from azasync.games.game import Game
from azasync.games.position import Position, extend_keys, game_result
from azasync.search.choice import Choice
from azasync.search.gumbel import GumbelSelfPlay
from azasync.search.puct import PuctSelfPlay
from azasync.search.settings import SearchSettings
from azasync.search.tree import Tree
from azasync.selfplay.examples import Examples, store_policy, value_targets


class GameRecord(NamedTuple):
    """A finished game."""

    number: int
    examples: Examples
    result: int | None  # For the first player; None if the game was cut off.
    actions: Sequence[int] = ()  # From the game's first position on, random opening moves included.


class SelfPlay:
    """Plays the games of one shard."""

    def __init__(self, game: Game, config: Config, expand: Expand) -> None:
        self.game = game
        self.config = config
        self.expand = expand
        self.start = Position.start(game)
        self.search = self_play_search(game, config)
        self._searching: set[Tree] = set()
        self._past_simulations = 0

    @property
    def simulations(self) -> int:
        """How many simulations have been run, in finished searches and in running ones."""
        return self._past_simulations + sum(tree.visits for tree in self._searching)

    def new_tree(self) -> Tree:
        """A tree that is large enough for any move's search."""
        config = self.config
        is_parent = config.first_play == "parent"
        settings = SearchSettings(c_puct=config.c_puct, first_play_is_parent=is_parent, mate_proofs=config.mate_proofs)
        return Tree(settings, len(self.start.state), self.game.max_moves, nodes=config.num_simulations + 1)

    async def play(self, number: int, tree: Tree) -> GameRecord:
        """Play one game. What happens in it depends only on the net, the seed and its number."""
        config = self.config
        rng = np.random.default_rng([config.seed, number])
        opening = self.start.play_randomly(int(rng.integers(config.random_plies + 1)), rng)
        actions = [position.last_action for position in opening.history()[1:]]
        notes = GameNotes(config, len(opening.state))
        state, action, keys = opening.state, NO_ACTION, tuple[int, ...]()
        while True:
            answer = await self.expand(wave_of(state, action))
            batch, index = answer
            state = batch.states[index]
            row = batch.row(index)
            keys = extend_keys(keys, row.key, row.clock)
            result = game_result(row.outcome, keys)
            if result is not None or notes.plies == config.max_plies:
                break
            tree.set_root(answer, keys)
            choice = await self._choose(tree, rng, len(actions))
            notes.add(state, tree, choice)
            action = choice.action
            actions.append(action)

        is_first_players_turn = len(actions) % 2 == 0
        first_players_result = result if result is None or is_first_players_turn else -result
        return GameRecord(number, notes.examples(result), first_players_result, actions)

    async def _choose(self, tree: Tree, rng: np.random.Generator, ply: int) -> Choice:
        self._searching.add(tree)
        choice = await self.search.choose(tree, self.expand, rng, ply)
        self._searching.remove(tree)
        self._past_simulations += tree.visits
        return choice


class GameNotes:
    """What the searches of one game found. They become examples once the game's result is known."""

    def __init__(self, config: Config, state_width: int) -> None:
        self._config = config
        self._rows = Examples.blank(config.max_plies, state_width, config.policy_top_k)
        self._search_values: list[float] = []

    @property
    def plies(self) -> int:
        """How many positions have been searched."""
        return len(self._search_values)

    def add(self, state: State, tree: Tree, choice: Choice) -> None:
        """Note a position, with the policy and the value that its search gave."""
        ply = self.plies
        self._rows.states[ply] = state
        store_policy(tree.arrays.edges, choice.policy, self._rows.actions[ply], self._rows.weights[ply])
        self._search_values.append(choice.value)

    def examples(self, result: int | None) -> Examples:
        """One example for each position. `result` is for the side to move at the end, or None after a cut-off."""
        config = self._config
        last_movers_result = self._search_values[-1] if result is None else -result
        examples = self._rows.pick(np.arange(self.plies))
        examples.values[:] = value_targets(self._search_values, last_movers_result, config.td_lambda, config.discount)
        return examples


def self_play_search(game: Game, config: Config) -> PuctSelfPlay | GumbelSelfPlay:
    """The search that `config` asks for."""
    if config.search == "gumbel":
        candidates = min(config.gumbel_candidates, game.max_moves)
        return GumbelSelfPlay(config.num_simulations, candidates, config.gumbel_value_scale)
    noise = config.dirichlet_alpha, config.dirichlet_weight
    return PuctSelfPlay(config.num_simulations, *noise, config.temperature_threshold, config.mate_proofs)
