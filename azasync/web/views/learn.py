"""Learn: one position of a self-play game, from its search to its gradient."""

import asyncio
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import pydantic

from azasync.engine.net_output import NetOutput
from azasync.web.boards import Json, Message, describe, picture
from azasync.web.source import Source
from azasync.web.tracing.example import WorkedGame
from azasync.web.tracing.feature_words import active_features

if TYPE_CHECKING:
    from azasync.web.tracing.steps import ExampleLearner


class LearnRequest(Message, frozen=True):
    """Asks for one position, after a number of gradient steps on it."""

    net: str
    game: int = pydantic.Field(0, ge=0, le=10**9)
    ply: int | None = pydantic.Field(None, ge=0)  # With None, the one that has the most to teach.
    other: int | None = pydantic.Field(None, ge=0)  # The ply of the position that is only watched.
    steps: int = pydantic.Field(0, ge=0, le=10_000)


class LearnView:
    """Keeps a tab's game and its copy of the net between requests."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._game: tuple[tuple[str, int], WorkedGame] | None = None
        self._learner: tuple[int, ExampleLearner] | None = None

    async def answer(self, request: LearnRequest) -> AsyncIterator[Json]:
        """The example, and then what the steps have made of it. Raises `AzasyncError` for a bad net."""
        from azasync.training.losses import DRAW_WEIGHT  # These load torch, which no other view needs.
        from azasync.web.tracing.steps import ExampleLearner

        key = request.net, request.game
        if not self._game or self._game[0] != key:
            self._game = key, await WorkedGame.play(self._source.net(request.net), request.game)
            self._learner = None
        game = self._game[1]
        size = game.record.examples.size
        ply = game.most_instructive() if request.ply is None else min(request.ply, size - 1)
        other = ply if request.other is None else min(request.other, size - 1)
        if other == ply:
            other = (ply + size // 2) % size
        position, watched = game.positions[ply], game.positions[other]
        untaught = ExampleLearner(game.net, game.config, game.example(ply), position)
        other_before = untaught.opinion(watched)
        yield {"example": _describe_example(game, ply, untaught.opinion(position))}

        if not self._learner or self._learner[0] != ply or self._learner[1].steps > request.steps:
            self._learner = ply, untaught
        learner = self._learner[1]
        while learner.steps < request.steps:
            learner.step()
            await asyncio.sleep(0)
        opinions = {"before": _opinion(other_before), "now": _opinion(learner.opinion(watched))}
        learning = {
            "steps": request.steps,
            "losses": learner.losses()._asdict(),
            "floors": learner.floors()._asdict(),
            "drawWeight": DRAW_WEIGHT,
            "now": {**_opinion(learner.opinion(position)), "draw": learner.draw_chance()},
            "other": {"ply": other, "board": describe(watched), **opinions},
        }
        yield {"learning": learning}


def _describe_example(game: WorkedGame, ply: int, opinion: NetOutput) -> Json:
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
        "played": int(game.plies["action"][game.searched[ply]]),
        "netValue": opinion.value,
        "searchValue": float(game.plies["value"][game.searched[ply]]),
        "valueTarget": float(example.values[0]),
        "drawTarget": float(example.draws[0]) if config.knows_draws else None,
        "parts": {name: part._asdict() for name, part in game.value_parts(ply).items()},
        "end": {**end, "score": game.record.score, **picture(game.positions[-1])},
        "features": active_features(game.net, position),
        "planes": [] if config.kind.reads_features else position.game.planes(position.state[None])[0].tolist(),
        "settings": config.model_dump(include={"search", "td_lambda", "discount", "value_loss", "value_weight"}),
    }


def _opinion(opinion: NetOutput) -> Json:
    return {"value": opinion.value, "priors": list(opinion.priors.items())}
