import asyncio

import pytest

from azasync.errors import AzasyncError
from azasync.nets.function import FunctionEvaluator
from azasync.search import textbook
from azasync.search.gumbel import GumbelSelfPlay
from azasync.search.settings import SearchSettings
from azasync.web.tracing.gumbel import TracedGumbel
from azasync.web.tracing.puct import MAX_SIMULATIONS, TracedSearch
from tests.helpers import CHESS, CONNECT4, TICTACTOE, Uniform, arbitrary, rooted_tree


@pytest.mark.parametrize(("game", "start"), [(TICTACTOE, "152"), (CONNECT4, "4455"), (CHESS, "")])
async def test_each_traced_simulation_is_the_textbooks(game, start, monkeypatch):
    position, eval_fn, chosen, select = game.parse_position(start), arbitrary(game), [], textbook.select
    monkeypatch.setattr(textbook, "select", lambda *arguments: chosen.append(select(*arguments)) or chosen[-1])
    search = TracedSearch(position, FunctionEvaluator(game, eval_fn), SearchSettings(c_puct=1.1))
    root = textbook.textbook_search(game, position.state, eval_fn, 0)
    await search.grow_to(0)
    for count in range(1, 80):
        expected_first = max(search.moves(), key=lambda move: move.score)
        chosen.clear()
        value = textbook.simulate(game, position.state, root, eval_fn, 1.1)
        await search.grow_to(count)
        path = search.last.path
        assert [move.action for move in path] == chosen and path[0] == expected_first
        assert search.last.value * (-1) ** (len(path) - 1) == pytest.approx(value)
        end = position
        for action in chosen:
            end = end.play(action)
        assert search.last.leaf == ("new" if end.result is None else "finished")


async def test_a_search_that_was_cancelled_goes_on_as_if_it_was_not():
    position, evaluator = CONNECT4.parse_position(""), FunctionEvaluator(CONNECT4, arbitrary(CONNECT4))
    whole, broken = TracedSearch(position, evaluator), TracedSearch(position, evaluator)
    task = asyncio.create_task(broken.grow_to(200))
    while broken.simulations < 50:
        await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert broken.simulations < 200
    await broken.grow_to(200)
    await whole.grow_to(200)
    assert (broken.moves(), broken.last) == (whole.moves(), whole.last)


async def test_a_finished_game_and_too_many_simulations_are_refused():
    with pytest.raises(AzasyncError, match="over"):
        TracedSearch(TICTACTOE.parse_position("14253"), Uniform())
    with pytest.raises(AzasyncError, match="from 0 to"):
        await TracedSearch(TICTACTOE.parse_position(""), Uniform()).grow_to(MAX_SIMULATIONS + 1)


async def test_a_traced_gumbel_search_is_self_plays():
    position, eval_fn = CHESS.parse_position(""), arbitrary(CHESS)
    search = TracedGumbel(
        position, FunctionEvaluator(CHESS, eval_fn), simulations=32, candidates=16, c_scale=0.1, seed=3
    )
    for count in range(33):
        await search.grow_to(count)
    async with rooted_tree(position, SearchSettings(), eval_fn) as (tree, expand):
        choice = await GumbelSelfPlay(32, 16, 0.1, seed=3).choose(tree, expand, 0)
    assert [move.visits for move in search.moves()] == tree.edges()["visits"].tolist()
    assert [each.target for each in search.candidates()] == pytest.approx(choice.policy / choice.policy.sum())
    assert [len(left) for left in search.chosen_by] == [20, 16, 8, 4]
    assert {each.action for each in search.chosen_by[1][:8]} == {each.action for each in search.chosen_by[2]}
