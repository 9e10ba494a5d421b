"""One game of self-play, as a coroutine. Hundreds run at once and share an inference queue."""

from typing import NamedTuple

import numpy as np

from azasync.batch import NO_ACTION, Expand, wave_of
from azasync.config import Config
from azasync.games.game import Game
from azasync.games.position import Position, extend_keys, game_result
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


class SelfPlay:
    """Plays the games of one shard."""

    def __init__(self, game: Game, config: Config, expand: Expand) -> None:
        self.game, self.config, self.expand = game, config, expand
        self.start = Position.start(game)
        self.search = self_play_search(game, config)
        self._searching, self._past_simulations = set[Tree](), 0

    @property
    def simulations(self) -> int:
        """How many have been run, in finished searches and in running ones."""
        return self._past_simulations + sum(tree.visits for tree in self._searching)

    def new_tree(self) -> Tree:
        """A tree that is large enough for any move's search."""
        config = self.config
        is_parent = config.first_play == "parent"
        settings = SearchSettings(c_puct=config.c_puct, first_play_is_parent=is_parent, mate_proofs=config.mate_proofs)
        return Tree(settings, len(self.start.state), self.game.max_moves, nodes=config.num_simulations + 1)

    async def play(self, number: int, tree: Tree) -> GameRecord:
        """Play one game. What happens in it depends only on the net, the seed and its number."""
        config, rng = self.config, np.random.default_rng([self.config.seed, number])
        opening = self.start.play_randomly(int(rng.integers(config.random_plies + 1)), rng)
        state, first_ply = opening.state, len(opening.history()) - 1
        record = Examples.blank(config.max_plies, len(state), config.policy_top_k)
        action, keys, search_values = NO_ACTION, tuple[int, ...](), list[float]()
        while True:
            answer = batch, index = await self.expand(wave_of(state, action))
            state, (key, clock, outcome, *_) = batch.states[index], batch.rows.item(index)
            keys, ply = extend_keys(keys, key, clock), len(search_values)
            if (result := game_result(outcome, keys)) is not None or ply == config.max_plies:
                break
            tree.set_root(answer, keys)
            self._searching.add(tree)
            action, policy, value = await self.search.choose(tree, self.expand, rng, first_ply + ply)
            self._searching.remove(tree)
            self._past_simulations += tree.visits
            record.states[ply] = state
            store_policy(tree.arrays.edges, policy, record.actions[ply], record.weights[ply])
            search_values.append(value)

        last_movers_result = search_values[-1] if result is None else -result
        record.values[:ply] = value_targets(search_values, last_movers_result, config.td_lambda, config.discount)
        first_players_result = result and result * (-1) ** (first_ply + ply)
        return GameRecord(number, record.pick(np.arange(ply)), first_players_result)


def self_play_search(game: Game, config: Config) -> PuctSelfPlay | GumbelSelfPlay:
    """The search that `config` asks for."""
    if config.search == "gumbel":
        candidates = min(config.gumbel_candidates, game.max_moves)
        return GumbelSelfPlay(config.num_simulations, candidates, config.gumbel_value_scale)
    noise = config.dirichlet_alpha, config.dirichlet_weight
    return PuctSelfPlay(config.num_simulations, *noise, config.temperature_threshold, config.mate_proofs)
