"""The history planes, against planes that are drawn from python-chess's move stack."""

import chess
import numpy as np
import pytest

import azasync
from azasync import AzasyncError, Position
from azasync.games.chess import ChessWithHistory
from azasync.games.chess.notation import to_action, to_game_board, to_move
from azasync.games.own.translation import carry_over
from azasync.inference.queue import InferenceQueue
from azasync.nets.architecture import Architecture
from azasync.runs.store.samples import read_samples
from azasync.search.kernels.arrays import ROOT
from azasync.search.puct import puct_search
from azasync.search.settings import SearchSettings
from azasync.support.storage import read_arrays
from tests.helpers import CHESS, QUICK, open_run, random_net, rooted_tree

GAME = ChessWithHistory()
SIZES = {"net": "resnet", "encoding": "history", "n_blocks": 1, "n_channels": 4}
NET = random_net(CHESS, Architecture(**SIZES))
STARTS = [
    chess.STARTING_FEN,
    "r3k2r/1p4p1/8/P1P4P/1p3p2/8/P3P1P1/R3K2R b KQkq - 7 30",  # Rights that a repeat can lose, and en passant.
    "4k3/1P6/8/2n5/5B2/8/6p1/R3K3 b - - 0 60",
]
SHUFFLE = "g1f3 g8f6 f3g1 f6g8"


def expected_planes(board):
    """The 100 planes that follow the 20 of a net without history."""
    board, mover = board.copy(), board.turn
    planes = np.zeros((8, 14, 8, 8), np.float32)
    for age in range(8):
        for square, piece in board.piece_map().items():
            row, column = divmod(square if mover == chess.WHITE else chess.square_mirror(square), 8)
            planes[age, piece.piece_type - 1 + 6 * (piece.color != mover), row, column] = 1
        planes[age, 12], planes[age, 13] = board.is_repetition(2), board.is_repetition(3)
        if not board.move_stack:
            break
        board.pop()
    return planes.reshape(-1, 8, 8)


def check_planes(planes, board):
    expected = expected_planes(board)
    assert np.array_equal(planes[:12], expected[:12])
    assert np.array_equal(planes[:20], CHESS.encode(CHESS.parse_position(board.fen()).state))
    assert np.array_equal(planes[20:], expected[12:])


def shuffling_move(board, rng):
    """Often the mover's last move, backwards."""
    if len(board.move_stack) > 1 and rng.random() < 0.6:
        last = board.move_stack[-2]
        if (back := chess.Move(last.to_square, last.from_square)) in board.legal_moves:
            return back
    moves = list(board.legal_moves)
    return moves[rng.integers(len(moves))]


@pytest.mark.parametrize("fen", STARTS)
def test_in_random_games_with_repeats_for_both_colours(fen):
    rng = np.random.default_rng(1)
    repeats = {chess.WHITE: 0, chess.BLACK: 0}
    for _ in range(2):
        board = chess.Board(fen)
        position = GAME.position_of(board)
        while len(board.move_stack) < 130 and not board.is_game_over() and board.halfmove_clock < 100:
            planes = GAME.encode(position.state)
            check_planes(planes, board)
            repeats[board.turn] += planes[20:22].all()
            move = shuffling_move(board, rng)
            position = position.play_on(to_action(position.state, move))
            board.push(move)
    assert min(repeats.values()) > 0


def test_a_repeat_is_seen_across_all_of_fifty_moves():
    board = chess.Board("k7/8/8/8/8/8/8/K6R w - - 0 1")
    rook = [f"{file}{rank}" for rank in range(1, 7) for file in ("hgfedcb" if rank % 2 else "bcdefgh")]
    for number, (source, target) in enumerate(zip(rook, [*rook[1:], "h1"], strict=True)):
        board.push_uci(source + target)
        board.push_uci("a7a8" if number % 2 else "a8a7")
    assert board.halfmove_clock == 84 and board.is_repetition(2)
    check_planes(GAME.encode(GAME.position_of(board).state), board)


@pytest.mark.parametrize("moves", ["a1a2 h8h7 a2a1 h7h8", "a1a2 h8h7 a2a1"])
async def test_at_the_root_and_deep_in_a_tree(moves):
    root = GAME.parse_position(f"7k/8/8/p1p1p1p1/P1P1P1P1/8/8/K7 w - - 0 1 moves {moves}")
    rng = np.random.default_rng(0)
    priors = rng.random(GAME.num_actions) ** 12  # So sharp that the tree grows deep.
    async with rooted_tree(root, SearchSettings(), lambda _: (priors, 0.0)) as (tree, expand):
        await puct_search(tree, expand, 300)
    waiting, depths, repeats = [(ROOT, to_game_board(root))], [], 0
    while waiting:
        node, board = waiting.pop()
        state = tree.arrays.states[node]
        check_planes(GAME.encode(state), board)
        depths.append(len(board.move_stack) - len(moves.split()))
        repeats += board.is_repetition(2)
        for edge in tree.edges(node)[tree.edges(node)["child"] > ROOT]:
            child = board.copy()
            child.push(to_move(state, edge["action"]))
            waiting.append((int(edge["child"]), child))
    assert max(depths) > 8 and repeats


@pytest.mark.parametrize("inference", ["shards", "central"])
def test_in_replay_after_a_run_is_continued(inference, tmp_path):
    settings = {**QUICK, **SIZES, "inference": inference, "random_plies": 0, "tree_example_visits": 0}
    azasync.train("chess", games=1, settings=settings, run="run")
    net = azasync.train("chess", games=1, settings={"num_workers": 1, "inference": inference}, run="run")
    assert net.architecture.encoding == "history" and net.provenance.steps
    games = [sample.end(GAME).history()[:-1] for sample in read_samples(tmp_path / "run/games.jsonl")]
    replay = azasync.load_replay("run")
    assert len(games) == 2 and len(open_run("run").replay) == len(replay.planes) == 24
    for planes, position in zip(replay.planes, [each for game in games for each in game], strict=True):
        check_planes(planes, to_game_board(position))


@pytest.fixture
def seen(monkeypatch):
    """The planes of each position that a net with history is asked about."""
    planes = []
    encode = ChessWithHistory.planes

    def spy(game, states):
        planes.extend(encode(game, states))
        return encode(game, states)

    monkeypatch.setattr(ChessWithHistory, "planes", spy)
    NET.save("net.safetensors")
    return planes


def saw(planes, moves):
    expected = expected_planes(to_game_board(CHESS.parse_position(f"startpos moves {moves}")))[12:]
    return any(np.array_equal(each[20:], expected) for each in planes)


def test_the_api_gives_the_net_the_history_of_a_plain_position(seen):
    position = azasync.load_game("chess").parse_position(f"startpos moves {SHUFFLE}")
    assert azasync.search_position(position, azasync.load_net("net.safetensors"), 2).best
    assert saw(seen, SHUFFLE)


def test_analyse_gives_the_net_the_history(seen, cli):
    arguments = f"startpos moves {SHUFFLE}", "--checkpoint", "net.safetensors", "--simulations", 2
    assert "1x4 ResNet with history" in cli("analyse", *arguments).err
    assert saw(seen, SHUFFLE)


async def test_uci_gives_the_net_the_history_even_if_the_net_comes_later(seen):
    from azasync.cli.uci.engine import Engine
    from azasync.cli.uci.limits import Go
    from azasync.cli.uci.options import Options

    options = Options("bundled")
    options.numbers["Hash"] = 1
    engine = Engine(options, send=lambda _: None)
    for net, moves in [("bundled", SHUFFLE), ("net.safetensors", f"{SHUFFLE} e2e4"), ("bundled", "e2e4")]:
        engine.set_position(["startpos", "moves", *moves.split()])
        options.net = net
        await engine.prepare()
        assert await engine.think(Go(["nodes", "4"]))
    await engine.close()
    assert saw(seen, f"{SHUFFLE} e2e4")


@pytest.mark.parametrize("is_first", [True, False])
def test_a_match_against_a_net_without_history(seen, is_first, monkeypatch):
    monkeypatch.setattr("azasync.arena.match.MAX_PLIES", 10)
    players = [NET, azasync.load_net("bundled", "chess")]
    assert azasync.play_match(*(players if is_first else players[::-1]), games=2, simulations=2).games == 2
    assert any(each[-14:-2].any() for each in seen)  # The oldest board.


def test_the_file_names_the_encoding_and_no_other_game():
    NET.save("net.safetensors")
    header, _ = read_arrays(azasync.nets.finding.find_net("net.safetensors", "chess"), "net")
    assert header["game"] == "chess" and "game_class" not in header and header["architecture"]["encoding"] == "history"
    assert azasync.load_net("net.safetensors", CHESS).game.plane_shape == (120, 8, 8)
    assert azasync.load_net("bundled", GAME).game.plane_shape == (20, 8, 8)


def test_a_position_is_carried_over_both_ways_with_its_past():
    plain = CHESS.parse_position(f"{STARTS[1]} moves a8b8 a1b1 b8a8")
    wide = carry_over(plain, GAME)
    check_planes(GAME.encode(wide.state), to_game_board(plain))
    assert np.array_equal(carry_over(wide, CHESS).state, plain.state) and wide.mover == plain.mover


async def test_a_state_without_history_is_never_taken_for_one_with():
    with pytest.raises(AzasyncError, match="a row of 91 integers"):
        Position.start(GAME, CHESS.initial_state())
    async with InferenceQueue(CHESS, NET.evaluator()) as queue:
        with pytest.raises(ValueError, match="states of its own game"):
            await queue.expand(azasync.batch.wave_of(CHESS.initial_state()))


def test_only_a_dense_net_for_chess_has_history():
    with pytest.raises(AzasyncError, match="'history' is unknown: a sparse net for chess reads"):
        azasync.train("chess", settings={"encoding": "history"})
    with pytest.raises(AzasyncError, match="'history' is unknown: a resnet net for connect4 reads planes"):
        azasync.train("connect4", config="classic", settings={"encoding": "history"})
