import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import azasync
from azasync.config import Config
from azasync.games.position import Position
from azasync.nets.net import Provenance
from azasync.pretraining.teachers import EngineTeacher
from azasync.runs.store.checkpoints import CheckpointStore
from tests.helpers import CHESS, CONNECT4, needs_stockfish, open_run, processes, random_net, same_weights, wait_until
from tests.pretraining.test_recorded_games import random_games

TINY_RESNET = "--set", "net=resnet", "--set", "n_blocks=1", "--set", "n_channels=16", "--set", "batch_size=64"
SHORT_GAMES = "--workers", 1, "--set", "max_plies=6", "--set", "num_simulations=4", "--set", "concurrent_games=4"


def save_net_that_is_not_zero(path):
    net = random_net(CONNECT4)
    provenance = Provenance(positions=1_000, outside_sources=("people.pgn",))
    azasync.Net(net.game, net.architecture, net.weights, provenance).save(path)


def favourite_moves(net, positions):
    return np.array([azasync.search_position(position, net, simulations=1).best.action for position in positions])


def test_the_bundled_sparse_net_teaches_a_resnet_which_stays_zero(cli):
    quick = "--workers", 1, "--set", "warmup_steps=0", "--set", "weight_averaging=0", "--set", "pretrain_reuse=20"
    status, out, _ = cli("pretrain", "tictactoe", "--teacher", "bundled", "--games", 300, *TINY_RESNET, *quick)
    assert status == 0 and "taught by the bundled net" in out and "not zero" not in out
    pupil = azasync.load_net("runs/pretrained-tictactoe")
    assert pupil.provenance.games == 300
    first_weights = azasync.load_net("runs/pretrained-tictactoe/nets/00000000.safetensors")
    teacher, rng = azasync.load_net("bundled", "tictactoe"), np.random.default_rng(0)
    positions = [Position.start(pupil.game).play_randomly(4, rng) for _ in range(100)]
    taught, learnt, untaught = (favourite_moves(net, positions) for net in (teacher, pupil, first_weights))
    assert np.mean(untaught == taught) < 0.3 < 0.6 < np.mean(learnt == taught)


def test_self_play_after_pretraining_raises_the_learning_rate_anew_over_all_its_calls(cli):
    cli("pretrain", "tictactoe", "--teacher", "bundled", "--games", 200, "--run", "run", *TINY_RESNET, "--workers", 1)
    taught_steps = azasync.load_net("run").provenance.steps
    for _ in range(2):
        assert cli("train", "tictactoe", "--run", "run", "--games", 20, "--workers", 1).status == 0
    learner = open_run("run").learner
    assert 0 < taught_steps == learner.taught_steps < learner.steps


def test_a_pupil_with_history_planes_gets_the_teachers_targets_with_its_own_states(cli):
    command = "pretrain", "chess", "--teacher", "bundled", "--games", 3, *TINY_RESNET, *SHORT_GAMES
    assert cli(*command, "--run", "plain").status == 0
    assert cli(*command, "--run", "history", "--set", "encoding=history").status == 0
    plain, history = azasync.load_replay("plain"), azasync.load_replay("history")
    assert np.array_equal(plain.policy, history.policy) and np.array_equal(plain.value, history.value)
    assert history.planes.shape[1] > 100 and np.array_equal(plain.planes[:, :12], history.planes[:, :12])


@needs_stockfish
def test_an_engine_teaches_and_is_named_in_the_net(cli):
    status, out, _ = cli("pretrain", "chess", "--teacher", "stockfish", "--nodes", 1, "--games", 3, *SHORT_GAMES)
    assert status == 0 and "not zero: learnt from Stockfish" in out
    assert open_run("runs/pretrained-chess").positions == 18


async def test_an_engines_values_are_for_each_positions_mover():
    async def white_is_better(position, _):
        return position.legal_actions[0], -0.5 if position.mover else 0.5

    teacher = EngineTeacher(None, CHESS, Config(max_plies=5, td_lambda=0.5), 0)
    for number in range(4):
        examples = (await teacher._play(white_is_better, number)).examples
        is_blacks = [CHESS.position_name(Position.start(CHESS, state)).split()[1] == "b" for state in examples.states]
        assert examples.values.tolist() == np.where(is_blacks, -0.5, 0.5).tolist()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess", "--teacher", "nobody"], "unknown teacher"),
        (["chess", "--teacher", "connect4.safetensors"], "the net plays connect4"),
        (["chess", "--teacher", "bundled", "--option", "Hash=1"], "no --option"),
        (["connect4", "--teacher", "stockfish"], "for chess only"),
        (["connect4", "--pgn", "games.pgn"], "for chess only"),
    ],
)
def test_a_wrong_teacher_gets_one_line_and_leaves_no_run(cli, arguments, cause):
    random_net(CONNECT4).save("connect4.safetensors")
    status, _, err = cli("pretrain", *arguments)
    assert status == 1 and cause in err and err.count("\n") == 1 and not Path("runs").exists()


def test_a_run_starts_from_a_nets_weights_and_only_a_new_run_does(cli):
    command = "train", "connect4", "--from", "bundled", "--games", 2, *SHORT_GAMES
    status, out, _ = cli(*command)
    assert status == 0 and "started from the bundled net" in out
    first_weights = azasync.load_net("runs/connect4/nets/00000000.safetensors").weights
    assert same_weights(first_weights, azasync.load_net("bundled", "connect4").weights)
    status, _, err = cli(*command)  # As after a kill.
    assert status == 0 and "barely trained" not in err and "warning" not in err and open_run("runs/connect4").games == 4

    random_net(CONNECT4).save("other.safetensors")
    status, _, err = cli("train", "connect4", "--from", "other.safetensors")
    assert status == 1 and "did not start from other.safetensors" in err


@pytest.mark.parametrize("flags", [["--set", "hidden_units=7"], ["--config", "classic"]])
def test_a_run_cannot_start_from_a_net_of_another_design(cli, flags):
    status, _, err = cli("train", "connect4", "--from", "bundled", *flags)
    assert status == 1 and "pretrain --teacher" in err and not Path("runs").exists()


@pytest.mark.parametrize("how", [["train", "connect4", "--from"], ["pretrain", "connect4", "--teacher"]])
def test_what_descends_from_a_net_that_is_not_zero_says_so_wherever_it_is_named(cli, how):
    save_net_that_is_not_zero("parent.safetensors")
    assert cli(*how, "parent.safetensors", "--run", "child", "--games", 2, *SHORT_GAMES).status == 0
    assert cli("train", "connect4", "--from", "child", "--run", "grandchild", "--games", 1, *SHORT_GAMES).status == 0
    assert azasync.load_net("grandchild").provenance.outside_sources == ("people.pgn",)
    match = "--games", 2, "--simulations", 1
    assert "not zero" in cli("eval", "--checkpoint", "grandchild", "--opponent", "random", *match).out
    assert "not zero" in cli("eval", "--game", "connect4", "--opponent", "grandchild", *match).out
    assert "not zero" in cli("analyse", "44", "--checkpoint", "grandchild", "--simulations", 1).err


@pytest.mark.slow
def test_pretraining_goes_on_after_kills_and_signals_and_reads_each_game_once():
    Path("games.pgn").write_text("".join(random_games(300, plies=60)) * 20)
    saves_often = (
        "import azasync.runs.monitor as m; m.CHECKPOINT_SECONDS = 0; from azasync.cli.main import main; main()"
    )
    command = [sys.executable, "-c", saves_often, "pretrain", "chess", "--pgn", "games.pgn", "--workers", "2"]

    def saved_games():
        checkpoint = CheckpointStore(Path("runs/pretrained-chess/checkpoints")).load()
        return checkpoint.manifest.provenance.games if checkpoint else 0

    for number in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        before = saved_games()
        trainer = subprocess.Popen(command)
        wait_until(lambda: saved_games() > before)  # noqa: B023
        children = ",".join(str(pid) for pid, parent in processes("-A") if parent == trainer.pid)
        trainer.send_signal(number)
        assert trainer.wait() == (-number if number == signal.SIGKILL else 0)
        wait_until(lambda: not processes("-p", children), seconds=10)  # noqa: B023
    assert saved_games() < 5_880
    subprocess.run(command, check=True)
    assert saved_games() == 5_880  # One in fifty is held out.
