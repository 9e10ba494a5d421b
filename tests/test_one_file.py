"""`docs/examples/alphazero.py`."""

import ast
import asyncio
import itertools
import random
import sys

import alphazero
import numpy as np
import pytest
import torch

import azasync
from tests.helpers import ROOT, arbitrary


def test_it_imports_only_torch_numpy_and_the_standard_library():
    nodes = ast.walk(ast.parse((ROOT / "docs/examples/alphazero.py").read_text()))
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    packages = {(getattr(node, "module", None) or node.names[0].name).partition(".")[0] for node in imports}
    assert packages - sys.stdlib_module_names == {"numpy", "torch"}


def seed_all(seed):
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def engine_state(name, s):
    if name == "tictactoe":
        return np.array(s.cells)
    bits = [7 * (cell % 7) + 5 - cell // 7 for cell in range(42)]
    return np.array(
        [sum(1 << bit for bit, stone in zip(bits, s.cells, strict=True) if stone == side) for side in (1, -1)]
    )


@pytest.mark.parametrize(
    ("name", "moves"), [("tictactoe", ""), ("tictactoe", "152"), ("connect4", "4"), ("connect4", "445566")]
)
async def test_its_search_has_the_engines_visits(name, moves):
    game, engines = alphazero.GAMES[name], azasync.load_game(name)
    s, eval_fn = game.start, arbitrary(engines)
    for move in moves:
        s = game.play(s, int(move) - 1)

    async def evaluate(s):
        return eval_fn(engine_state(name, s))

    expected = azasync.search_position(engines.parse_position(moves), eval_fn, 300)
    visits = await alphazero.search(game, s, evaluate, 300)
    assert {a: visits[a] for a in game.legal_actions(s)} == {move.action: move.visits for move in expected.moves}


async def test_a_round_is_played_in_batches_and_learnt_from(monkeypatch, capsys):
    monkeypatch.setattr(alphazero, "GAMES_A_ROUND", 16)
    sizes, encode, game = [], alphazero.Game.encode, alphazero.GAMES["tictactoe"]
    seed_all(0)
    first_net = alphazero.Net(game)
    monkeypatch.setattr(alphazero.Game, "encode", lambda self, given: sizes.append(len(given)) or encode(self, given))
    losses, step = [], alphazero.gradient_step
    monkeypatch.setattr(alphazero, "gradient_step", lambda *given: losses.append(step(*given)) or losses[-1])
    seed_all(0)
    net = await alphazero.train(game, minutes=0.001)
    assert sizes[0] == 16 and alphazero.BATCH_SIZE in sizes and "value loss" in capsys.readouterr().out
    assert (results := await alphazero.match(game, net, games=20, playouts=1))[1] > results[-1]
    assert losses and not any(map(torch.equal, net.parameters(), first_net.parameters()))


async def test_gradient_steps_fit_the_examples_of_a_game():
    seed_all(0)
    game = alphazero.GAMES["tictactoe"]
    net = alphazero.Net(game)
    examples = await alphazero.self_play(game, alphazero.BatchingQueue(game, net))
    optimizer = torch.optim.AdamW(net.parameters(), lr=alphazero.LEARNING_RATE)
    first, *_, last = (alphazero.gradient_step(game, net, optimizer, examples) for _ in range(50))
    assert last[0] < 0.05 and last[1] < first[1]


async def test_three_games_a_round_are_learnt_from_and_an_error_in_the_net_ends_training(monkeypatch, capsys):
    monkeypatch.setattr(alphazero, "GAMES_A_ROUND", 3)
    await alphazero.train(alphazero.GAMES["tictactoe"], minutes=0.001)
    assert "value loss" in capsys.readouterr().out
    monkeypatch.setattr(alphazero.Net, "forward", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        await asyncio.wait_for(alphazero.train(alphazero.GAMES["tictactoe"], minutes=0.001), 60)


async def test_a_person_can_play_it_and_a_wrong_move_is_asked_for_again(monkeypatch, capsys):
    typed = itertools.chain(["10", "x"], itertools.cycle("123456789"))
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    seed_all(0)
    game = alphazero.GAMES["tictactoe"]
    await alphazero.play_a_person(game, alphazero.Net(game))
    lines = capsys.readouterr().out.splitlines()
    assert lines[3:6] == ["X . .", ". . .", ". . ."] and lines[-1] in ("You lose.", "A draw.")


async def lines_lost(game, queue, s, is_nets_turn):
    if s.result is not None:
        return int(is_nets_turn and s.result < 0)
    actions = [(await alphazero.search(game, s, queue.evaluate)).argmax()] if is_nets_turn else game.legal_actions(s)
    return sum([await lines_lost(game, queue, game.play(s, a), not is_nets_turn) for a in actions])


@pytest.mark.slow
async def test_it_learns_never_to_lose_at_tictactoe():
    game = alphazero.GAMES["tictactoe"]
    queue = alphazero.BatchingQueue(game, await alphazero.main("tictactoe"))
    assert [await lines_lost(game, queue, game.start, begins) for begins in (True, False)] == [0, 0]


@pytest.mark.slow
async def test_it_learns_to_beat_random_playouts_at_connect4(capsys):
    net = await alphazero.main("connect4")
    own_score = float(capsys.readouterr().out.split()[-1].rstrip("%"))

    def eval_fn(state):
        bits = [7 * (cell % 7) + 5 - cell // 7 for cell in range(42)]
        s = alphazero.Position(tuple((int(state[0]) >> bit & 1) - (int(state[1]) >> bit & 1) for bit in bits), None)
        logits, v = net(alphazero.GAMES["connect4"].encode([s]))
        return logits[0].softmax(0).tolist(), v.item()

    against_uct = azasync.play_match(
        eval_fn, "mcts", game="connect4", nodes=100, simulations=alphazero.SIMULATIONS, games=200
    )
    print(own_score, against_uct)
    assert own_score >= 80 and against_uct.score >= 0.8
