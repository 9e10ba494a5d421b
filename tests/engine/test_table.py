import pytest

from azasync.engine.levels import Level
from azasync.engine.table import Table
from tests.helpers import TICTACTOE, random_net


def table_at(moves, human):
    return Table(random_net(TICTACTOE), Level(200), TICTACTOE.parse_position(moves), human)


@pytest.mark.parametrize(("human", "result"), [(0, -1), (1, 1)])
def test_resigning_gives_the_other_side_the_game(human, result):
    table = table_at("", human)
    table.has_resigned = True
    assert (table.result, table.verdict, table.is_nets_turn) == (result, "You lose: you resigned.", False)


async def test_the_net_takes_a_win_and_undo_goes_back_to_before_the_mistake():
    table = table_at("142", human=1)
    assert await table.hint() == 2
    table.play(8)
    await table.reply()
    assert (table.position.last_action, table.result, table.verdict) == (2, 1, "You lose.")
    table.undo()
    assert table.position is table.start and not table.can_undo


async def test_undo_takes_back_only_the_persons_own_moves():
    table = table_at("", human=1)
    await table.reply()
    first_reply = table.position
    table.undo()
    assert table.position is first_reply and not table.can_undo
    table.play(first_reply.legal_actions[0])
    table.undo()  # Before the net has answered.
    assert table.position is first_reply
