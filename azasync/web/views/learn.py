"""Learn: one position of a self-play game, from its search to its gradient."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import pydantic

from azasync.engine.net_output import NetOutput, net_output
from azasync.web.boards import Json, Message, describe, picture
from azasync.web.source import Source
from azasync.web.tracing.feature_words import active_features

if TYPE_CHECKING:
    from azasync.web.tracing.example import ExampleLearner, WorkedGame


class LearnRequest(Message, frozen=True):
    """Asks for one position, after a number of gradient steps on it."""

    net: str
    game: int = pydantic.Field(0, ge=0, le=10**9)
    ply: int | None = pydantic.Field(None, ge=0)  # With None, the one at which the search surprised the net most.
    other: int = pydantic.Field(0, ge=0)  # The ply of the position that is only watched.
    steps: int = pydantic.Field(0, ge=0, le=10_000)


class LearnView:
    """Keeps a tab's game and its copy of the net between requests."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._game: tuple[tuple[str, int], WorkedGame] | None = None
        self._pupil: tuple[int, ExampleLearner] | None = None

    async def answer(self, request: LearnRequest) -> AsyncIterator[Json]:
        """The example, and then what the steps have made of it. Raises `AzasyncError` for a bad net."""
        from azasync.web.tracing.example import (
            ExampleLearner,
            WorkedGame,
        )  # This loads torch, which no other view needs.

        key = request.net, request.game
        if not self._game or self._game[0] != key:
            self._game = key, await WorkedGame.play(self._source.net(request.net), request.game)
            self._pupil = None
        game = self._game[1]
        last = game.record.examples.size - 1
        ply, other = game.record.surprise if request.ply is None else min(request.ply, last), min(request.other, last)
        positions = game.positions[ply], game.positions[other]
        before = [await net_output(position, game.net.evaluator()) for position in positions]
        yield {"example": _describe_example(game, ply, before[0])}

        if not self._pupil or self._pupil[0] != ply or self._pupil[1].learner.steps > request.steps:
            self._pupil = ply, ExampleLearner(game, ply)
        pupil = self._pupil[1]
        await pupil.learn_until(request.steps)
        now, others_now = await pupil.opinions(*positions)
        watched = {
            "ply": other,
            "board": describe(positions[1]),
            "before": _opinion(before[1]),
            "now": _opinion(others_now),
        }
        yield {
            "learning": {
                "steps": request.steps,
                "losses": pupil.losses()._asdict(),
                "now": _opinion(now),
                "other": watched,
            }
        }


def _describe_example(game: "WorkedGame", ply: int, opinion: NetOutput) -> Json:
    example, position, config = game.example(ply), game.positions[ply], game.config
    weights = example.weights[0].astype(float)
    targets = {
        int(action): weight / weights.sum()
        for action, weight in zip(example.actions[0], weights, strict=True)
        if weight
    }
    moves = [
        {
            "action": action,
            "prior": opinion.priors[action],
            "visits": visits,
            "q": value_sum / visits if visits else None,
            "target": targets.get(action, 0.0),
        }
        for action, visits, value_sum in game.roots[ply][["action", "visits", "value_sum"]].tolist()
    ]
    end = {"result": game.record.result, "is_resigned": game.record.is_resigned, "ending": game.positions[-1].ending}
    return {
        "number": game.record.number,
        "ply": ply,
        "plies": game.record.examples.size,
        "board": describe(position),
        "moves": moves,
        "played": int(game.plies["action"][ply]),
        "netValue": opinion.value,
        "searchValue": float(game.plies["value"][ply]),
        "valueTarget": float(example.values[0]),
        "drawTarget": float(example.draws[0]) if config.knows_draws else None,
        "parts": {name: part._asdict() for name, part in game.value_parts(ply).items()},
        "end": {**end, **picture(game.positions[-1])},
        "features": active_features(game.net, position),
        "settings": config.model_dump(include={"search", "td_lambda", "discount", "value_loss", "value_weight"}),
    }


def _opinion(opinion: NetOutput) -> Json:
    return {"value": opinion.value, "priors": list(opinion.priors.items())}
