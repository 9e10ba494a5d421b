"""OpenSpiel's MCTS in Python, on its chess in C++. Its C++ search takes no net from Python."""

import numpy as np
import pyspiel
from open_spiel.python.algorithms.mcts import Evaluator, MCTSBot, SearchNode

from peers.common import NO_NET, SIMULATIONS, WITH_RESNET, searches_a_second, single_position_net, start_fens

NETS = NO_NET, WITH_RESNET


class NetEvaluator(Evaluator):
    """The bot wants a leaf's value at once and its priors at the next visit. One forward pass serves both."""

    def __init__(self, net: str) -> None:
        self.forward, self.weights = single_position_net(net), dict[str, np.ndarray]()

    def evaluate(self, state: pyspiel.State) -> list[float]:
        self.weights[state.history_str()], value = self.forward(state.observation_tensor)
        return [value, -value]

    def prior(self, state: pyspiel.State) -> list[tuple[int, float]]:
        actions = state.legal_actions()
        weights = self.weights[state.history_str()].take(actions, mode="wrap")  # Castling has two actions more.
        return list(zip(actions, (weights / weights.sum()).tolist(), strict=True))


def speed(net: str, _batch: int) -> float:
    game, evaluator = pyspiel.load_game("chess"), NetEvaluator(net)
    bot = MCTSBot(game, 1.5, SIMULATIONS, evaluator, solve=False, child_selection_fn=SearchNode.puct_value)

    def search(state: pyspiel.State) -> None:
        evaluator.weights.clear()
        bot.mcts_search(state)

    return SIMULATIONS * searches_a_second(search, [game.new_initial_state(fen) for fen in start_fens()])
