import pytest

from azasync.levels.human_game import HumanGame
from azasync.levels.level import Level
from tests.helpers import TICTACTOE, random_net


def game_at(moves, human):
    return HumanGame(random_net(TICTACTOE), Level(200), TICTACTOE.parse_position(moves), human)


@pytest.mark.parametrize(("human", "result"), [(0, -1), (1, 1)])
def test_resigning_gives_the_other_side_the_game(human, result):
    human_game = game_at("", human)
    human_game.has_resigned = True
    assert (human_game.result, human_game.verdict, human_game.is_nets_turn) == (
        result,
        "You lose: you resigned.",
        False,
    )


async def test_the_net_takes_a_win_and_undo_goes_back_to_before_the_mistake():
    human_game = game_at("142", human=1)
    assert await human_game.hint() == 2
    human_game.play(8)
    await human_game.reply()
    assert (human_game.position.last_action, human_game.result, human_game.verdict) == (2, 1, "You lose.")
    human_game.undo()
    assert human_game.position is human_game.start and not human_game.can_undo


async def test_undo_takes_back_only_the_persons_own_moves():
    human_game = game_at("", human=1)
    await human_game.reply()
    first_reply = human_game.position
    human_game.undo()
    assert human_game.position is first_reply and not human_game.can_undo
    human_game.play(first_reply.legal_actions[0])
    human_game.undo()  # Before the net has answered.
    assert human_game.position is first_reply
