"""One game of self-play, as a coroutine. Hundreds run at once and share an inference queue."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from azasync.batch import NO_ACTION, Expand, wave_of
from azasync.config import Config
from azasync.games.game import Game
from azasync.games.position import Position, extend_keys, game_result
from azasync.search.gumbel import GumbelSelfPlay
from azasync.search.puct import PuctSelfPlay
from azasync.search.settings import SearchSettings
from azasync.search.tree import Choice, Tree
from azasync.selfplay.examples import Examples
from azasync.selfplay.notes import GameNotes

NUMBERS_PER_RANK = 2**40  # On many machines, each rank numbers its games from a multiple of this.
PLAYED_OUT_SHARE = 0.25  # Of decided games. Without them, the net would never learn to finish a game.

SelfPlaySearch = PuctSelfPlay | GumbelSelfPlay


class GameRecord(NamedTuple):
    """A finished game."""

    number: int
    examples: Examples  # One for each position that was searched.
    result: int | None  # For the first player; None if the game was cut off.
    actions: Sequence[int] = ()  # From the game's first position on, random opening moves included.
    tree_examples: Examples | None = None  # From inside its searches.


def examples_of(games: Sequence[GameRecord]) -> Examples:
    """All examples of one or more games, from their positions and from inside their searches."""
    return Examples.join([part for game in games for part in (game.examples, game.tree_examples) if part is not None])


class SelfPlay:
    """Plays the games of one shard."""

    def __init__(self, game: Game, config: Config, expand: Expand) -> None:
        self.game = game
        self.config = config
        self.expand = expand
        self.start = Position.start(game)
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
        settings = SearchSettings(
            c_puct=config.c_puct,
            policy_temperature=config.policy_temperature,
            first_play_is_parent=is_parent,
            mate_proofs=config.mate_proofs,
        )
        return Tree(settings, len(self.start.state), self.game.max_moves, nodes=config.most_simulations + 1)

    async def play(self, number: int, tree: Tree) -> GameRecord:
        """Play one game. What happens in it depends only on the net, the seed and its number."""
        config = self.config
        rng = np.random.default_rng([config.seed, number])
        opening = self.start.play_randomly(int(rng.integers(config.random_plies + 1)), rng)
        actions = [position.last_action for position in opening.history()[1:]]
        search = self_play_search(self.game, config, config.simulations_after(number % NUMBERS_PER_RANK))
        may_end_early = config.decided_value < 1 and rng.random() > PLAYED_OUT_SHARE
        notes = GameNotes(config, len(opening.state))
        state, action, keys = opening.state, NO_ACTION, tuple[int, ...]()
        while True:
            answer = await self.expand(wave_of(state, action))
            batch, index = answer
            state = batch.states[index]
            row = batch.row(index)
            keys = extend_keys(keys, row.key, row.clock)
            result = game_result(row.outcome, keys)
            is_resigned = result is None and may_end_early and notes.is_decided
            if result is not None or is_resigned or notes.plies == config.max_plies:
                break
            tree.set_root(answer, keys)
            choice = await self._choose(search, tree, rng, len(actions))
            notes.add(state, tree, choice)
            action = choice.action
            actions.append(action)

        examples = notes.examples(result)  # After a resignation, the targets keep the last search's value.
        if is_resigned:
            result = notes.agreed_result
        is_first_players_turn = len(actions) % 2 == 0
        first_players_result = result if result is None or is_first_players_turn else -result
        return GameRecord(number, examples, first_players_result, actions, notes.tree_examples())

    async def _choose(self, search: SelfPlaySearch, tree: Tree, rng: np.random.Generator, ply: int) -> Choice:
        self._searching.add(tree)
        choice = await search.choose(tree, self.expand, rng, ply)
        self._searching.remove(tree)
        self._past_simulations += tree.visits
        return choice


def self_play_search(game: Game, config: Config, simulations: int) -> SelfPlaySearch:
    """The kind of search that `config` asks for."""
    if config.search == "gumbel":
        candidates = min(config.gumbel_candidates, game.max_moves)
        return GumbelSelfPlay(simulations, candidates, config.gumbel_value_scale)
    noise = config.dirichlet_alpha, config.dirichlet_weight
    return PuctSelfPlay(simulations, *noise, config.temperature_threshold, config.mate_proofs)
