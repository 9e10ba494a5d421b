"""That each game is really learnt from zero. These take from a minute to hours."""

import pytest

import azasync
from azasync import Position, play_match, search_position
from azasync.nets.devices import present_gpu
from tests.helpers import needs_stockfish, random_net

pytestmark = pytest.mark.slow
needs_gpu = pytest.mark.skipif(not present_gpu(), reason="there is no GPU")


def lost_lines(net, side, position):
    """Every game in which the net, playing `side` with 50 simulations, loses."""
    if position.result is not None:
        return [position.game.position_name(position)] if position.result and position.mover == side else []
    actions = [search_position(position, net, 50).best.action] if position.mover == side else position.legal_actions
    return [line for action in actions for line in lost_lines(net, side, position.play(action))]


@pytest.mark.parametrize("preset", ["tictactoe", "tictactoe-classic"])
def test_tictactoe_never_loses(preset):
    net = azasync.train("tictactoe", config=preset)
    assert play_match(net, "solver", games=200, simulations=50).losses == 0
    assert [lost_lines(net, side, Position.start(net.game)) for side in (0, 1)] == [[], []]


def test_connect4_beats_alpha_beta():
    net = azasync.train("connect4")
    assert play_match(net, "minimax", depth=8, games=100, simulations=10_000).wins >= 80


@needs_stockfish
@pytest.mark.parametrize(
    ("preset", "minutes"),
    [("chess", 10), pytest.param("chess-classic", None, marks=[pytest.mark.gpu, needs_gpu])],
)
def test_chess_holds_stockfish_1500_with_200_simulations(preset, minutes):
    net = azasync.train("chess", config=preset, minutes=minutes)
    assert play_match(net, "stockfish", elo=1500, time_per_move=0.5, games=100, simulations=200).score >= 0.5


@pytest.mark.parametrize(
    ("game", "preset", "settings", "minutes"),
    [("othello:Othello", None, {}, 5), ("chess", "chess-gpu", {"n_blocks": 2, "n_channels": 32}, 30)],
)
def test_a_net_beats_its_own_untrained_weights(game, preset, settings, minutes):
    net = azasync.train(game, config=preset, settings={**settings, "inference": "central"}, minutes=minutes)
    untrained = random_net(net.game, net.architecture, seed=42)
    assert play_match(net, untrained, games=100, simulations=50).score >= 0.85


@pytest.mark.gpu
@needs_gpu
@needs_stockfish
def test_ten_minutes_on_a_gpu_learn_chess_and_the_run_goes_on_on_a_cpu():
    net = azasync.train("chess", config="chess-gpu", minutes=10)
    print(play_match(net, "stockfish", elo=1500, games=20, simulations=800))
    assert play_match(net, random_net(net.game, net.architecture, seed=42), games=100, simulations=50).score >= 0.85
    settings = {"device": "cpu", "max_plies": 4}
    assert (
        azasync.train("chess", config="chess-gpu", games=2, settings=settings).provenance.steps > net.provenance.steps
    )
