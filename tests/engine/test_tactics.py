import pytest

from azasync import load_net, search_position
from azasync.games.chess.notation import to_board, to_move
from azasync.games.records import read_records
from tests.helpers import CHESS, public_data


def is_lost(board, moves):
    """Whether the side to move is mated now, or by force within `moves` of the other side's."""
    if board.is_checkmate() or not moves or board.is_stalemate():
        return board.is_checkmate()
    return all(any(is_lost(won, moves - 1) for won in children(reply, moves == 1)) for reply in children(board))


def children(board, only_checks=False):
    for move in list(board.legal_moves):
        if not only_checks or board.gives_check(move):
            child = board.copy(stack=False)
            child.push(move)
            yield child


@pytest.mark.slow
@pytest.mark.parametrize("moves", [1, 2])
def test_every_short_mate_is_found_at_its_distance_and_is_real(moves):
    net = load_net("bundled")
    for record in read_records(CHESS, public_data(f"tactics/mate{moves}.fen")):
        best, board = search_position(record.position, net, 100_000).best, to_board(record.position.state)
        assert best.mate == moves, record.place
        board.push(to_move(record.position.state, best.action))
        assert is_lost(board, moves - 1), record.place


def test_a_famous_sacrifice_is_found():
    position = CHESS.parse_position("4kb1r/p2n1ppp/4q3/4p1B1/4P3/1Q6/PPP2PPP/2KR4 w k - 1 16")
    best = search_position(position, load_net("bundled"), 30_000).best
    assert (best.mate, position.names(best.line, for_people=True)) == (2, ["Qb8+", "Nxb8", "Rd8#"])
