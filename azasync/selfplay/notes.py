"""What the searches of one game found, and the examples that this becomes."""

import numpy as np

from azasync.batch import Array, State
from azasync.config import Config
from azasync.search.tree import Choice, Tree
from azasync.selfplay.examples import Examples, store_policy, value_targets
from azasync.selfplay.tree_examples import searched_positions

DECIDED_PLIES = 4


class GameNotes:
    """The positions of one game, each with its search's policy and value. Their targets need the game's result."""

    def __init__(self, config: Config, state_width: int) -> None:
        self._config = config
        self._rows = Examples.blank(config.max_plies, state_width, config.policy_top_k)
        self._search_values: list[float] = []
        self._inner_nodes: list[tuple[Array, Array]] = []

    @property
    def plies(self) -> int:
        """How many positions have been searched."""
        return len(self._search_values)

    @property
    def is_decided(self) -> bool:
        """Whether the last few searches, of both players, agree that one of them is past `decided_value`."""
        values = self._search_values[-DECIDED_PLIES:]
        if len(values) < DECIDED_PLIES or abs(values[-1]) <= self._config.decided_value:
            return False
        for_one_player = np.array(values) * (-1) ** np.arange(DECIDED_PLIES)
        return bool(max(for_one_player.min(), -for_one_player.max()) > self._config.decided_value)

    @property
    def agreed_result(self) -> int:
        """The result of a decided game, for the side to move after the last search."""
        return -1 if self._search_values[-1] > 0 else 1

    def add(self, state: State, tree: Tree, choice: Choice) -> None:
        """Note a position, and what its search found."""
        ply = self.plies
        self._rows.states[ply] = state
        store_policy(tree.arrays.edges, choice.policy, self._rows.actions[ply], self._rows.weights[ply])
        self._search_values.append(choice.value)
        if self._config.tree_example_visits:
            self._inner_nodes.append(searched_positions(tree, self._config.tree_example_visits))

    def examples(self, result: int | None) -> Examples:
        """One example for each position. `result` is for the side to move at the end, or None if not played out."""
        config = self._config
        last_movers_result = self._search_values[-1] if result is None else -result
        examples = self._rows.pick(np.arange(self.plies))
        examples.values[:] = value_targets(self._search_values, last_movers_result, config.td_lambda, config.discount)
        return examples

    def tree_examples(self) -> Examples | None:
        """The examples from inside the trees, which have no policy. None if the config asks for none."""
        if not self._inner_nodes:
            return None
        states, values = map(np.concatenate, zip(*self._inner_nodes, strict=True))
        examples = Examples.blank(len(values), states.shape[1], self._config.policy_top_k)
        return examples._replace(states=states, values=self._config.discount * values)
