import numpy as np
import pytest

import azasync
from azasync import AzasyncError, Position
from azasync.games.own.openspiel import OpenSpielGame
from azasync.games.position import moves_made
from tests.helpers import QUICK, open_run

pyspiel = pytest.importorskip("pyspiel")

GAMES = ["breakthrough(rows=6,columns=6)", "mancala", "dots_and_boxes", "othello", "hex(board_size=5)"]


@pytest.mark.parametrize("name", GAMES)
def test_a_game_passes_its_check_trains_and_plays_in_the_terminal(name, cli):
    game = azasync.load_game(f"openspiel:{name}")
    azasync.check_game(game)
    assert azasync.train(f"openspiel:{name}", games=3, settings=QUICK, run="run").provenance.steps > 0
    start = Position.start(game)
    move = game.action_name(start.state, start.legal_actions[0])
    status, out, _ = cli("play", "--checkpoint", "run", "--simulations", 2, stdin=f"{move}\nquit\n")
    assert status == 0 and "azasync plays" in out and "not a legal move" not in out


@pytest.mark.parametrize("name", ["mancala", "dots_and_boxes"])
def test_extra_turns_keep_openspiels_movers_and_results(name):
    game, rng, extra_turns = azasync.load_game(f"openspiel:{name}"), np.random.default_rng(0), 0
    for _ in range(20):
        position, twin = Position.start(game), pyspiel.load_game(name).new_initial_state()
        while position.result is None:
            position = position.play(int(rng.choice(position.legal_actions)))
            extra_turns += position.mover == position.parent.mover
        for before, action in moves_made(position):
            assert (before.mover, before.legal_actions) == (twin.current_player(), twin.legal_actions())
            twin.apply_action(action)
        assert twin.is_terminal() and position.result == twin.returns()[position.mover]
    assert extra_turns > 10


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("backgammon", marks=pytest.mark.slow),
        "pig(winscore=12)",
        "2048(max_tile=16)",
        "catch",
        "cliff_walking",
    ],
)
def test_a_game_with_chance_or_one_player_keeps_openspiels_results_and_is_played_in_the_terminal(name, cli):
    game, rng = azasync.load_game(f"openspiel:{name}"), np.random.default_rng(0)
    position, twin = Position.new_game(game, rng), pyspiel.load_game(name).new_initial_state()
    while position.result is None:
        position = position.play(int(rng.choice(position.legal_actions))).past_chance(rng)
    for before, action in moves_made(position):
        assert bool(before.chances) == twin.is_chance_node() and (
            before.chances or before.mover == twin.current_player()
        )
        twin.apply_action(action)
    assert position.result == pytest.approx(twin.returns()[position.mover])
    assert azasync.train(game, games=2, settings=QUICK, run="run").provenance.steps > 0
    side = game.sides[1]
    status, out, _ = cli("play", "--checkpoint", "run", "--simulations", 1, "--as", side, stdin="hint\nresign\n")
    assert status == 0 and ("azasync plays" in out or "Hint: " in out)


def test_a_reward_beyond_openspiels_own_range_is_cut_to_fit(monkeypatch):
    game = azasync.load_game("openspiel:2048(max_tile=16)")
    position = Position.new_game(game, np.random.default_rng(0))
    monkeypatch.setattr(type(game), "move_reward", lambda *_: 1e6)
    wave = np.array([[position.legal_actions[0], *position.state]])
    assert game.step(wave).rows["reward"].tolist() == [2]


def test_several_workers_get_the_game_and_its_run_has_a_plain_name():
    azasync.train("openspiel:hex(board_size=3)", games=4, settings={**QUICK, "num_workers": 2})
    assert azasync.load_net("runs/hex-board_size-3").game.num_actions == 10


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("pig(players=3)", "3 players"),
        ("kuhn_poker", "do not see"),
        ("matrix_rps", "at once"),
        ("go(size=9)", "Unknown parameter"),
        ("gone", "has no game"),
    ],
)
def test_other_kinds_of_game_are_refused_with_the_reason(name, reason, capfd):
    with pytest.raises(AzasyncError, match=reason):
        azasync.load_game(f"openspiel:{name}")
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    "name", ["chess", "crazyhouse", "tic_tac_toe", "python_tic_tac_toe", "connect_four", "quoridor"]
)
def test_a_positions_name_is_read_back(name):
    game = azasync.load_game(f"openspiel:{name}")
    for seed in range(3):
        position = Position.start(game).play_randomly(150, np.random.default_rng(seed))
        assert np.array_equal(game.parse_position(game.position_name(position)).state, position.state)


def test_moves_that_differ_only_in_case_are_two_moves():
    game = OpenSpielGame("chess")
    position = game.parse_position("b3,d5,e3,d4,a3,c5,a4,c4")
    assert position.play("bxc4").last_action != position.play("Bxc4").last_action
    assert position.play("nF3").last_action == position.play("Nf3").last_action
    with pytest.raises(AzasyncError, match="may mean"):
        position.play("BXC4")


def test_a_game_is_over_only_when_openspiel_says_so():
    hex_game = azasync.load_game("openspiel:hex(board_size=3,swap=True)")
    position = hex_game.parse_position("b2 swap c2 b3 a2 c1 c3 b1 a3")
    assert position.ending is None and position.play("a1").result == -1
    position, rng = Position.start(OpenSpielGame("go")), np.random.default_rng(0)
    while position.result is None:
        position = position.play(int(rng.choice(position.legal_actions)))
    assert len(position.history()) > 400 and position.result != 0


def test_a_run_whose_states_had_room_for_fewer_moves_goes_on(monkeypatch):
    with monkeypatch.context() as format_3:
        format_3.setattr("azasync.games.own.openspiel.SPARE_MOVES", 0)
        azasync.train("openspiel:tic_tac_toe", games=4, settings=QUICK, run="run")
        before = open_run("run").replay.ring.newest(100)
    azasync.train("openspiel:tic_tac_toe", games=1, run="run", settings=QUICK)
    after = open_run("run").replay.ring.newest(100).states[: before.size]
    assert np.array_equal(after, np.pad(before.states, [(0, 0), (0, 1)]))
