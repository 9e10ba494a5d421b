"""Making, loading and asking a net from Python."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from azasync.api.arguments import (
    checked_game,
    checked_settings,
    game_or_name,
    optional,
    positions_for,
    require_net,
)
from azasync.batch import Array, wave_of
from azasync.engine.net_output import final_value, softmax
from azasync.games.game import Game
from azasync.games.own.faults import plain_errors
from azasync.games.position import Position
from azasync.inference.queue import InferenceQueue
from azasync.nets import finding
from azasync.nets.devices import pick_device
from azasync.nets.net import Net, Provenance, random_net
from azasync.support.checks import path_text, require
from azasync.support.machine import run as run_loop


@dataclass(frozen=True)
class Evaluation:
    """What a net says of a position, with no search. When the game is over, it has the result and no priors."""

    priors: dict[int, float]  # By legal action. They sum to 1.
    value: float  # From -1 to 1, for the side to move.
    draw: float  # The chance of a draw. It is 0 from a net with no draw head.


@plain_errors()
def new_net(game: Game | str, *, config: str | Path | None = None, settings: Mapping[str, Any] | None = None) -> Net:
    """A net with random weights: the one that `train` starts from, with the same `config` and `settings`."""
    from azasync.presets import Recipe

    game = checked_game(game)
    recipe = Recipe.read(game.name, optional(path_text, "config", config), checked_settings(settings))
    chosen = recipe.suited_to(game).resolve()
    net = random_net(game, chosen.architecture, chosen.seed)
    return replace(net, provenance=Provenance(config=chosen.for_game(game).model_dump()))


@plain_errors()
def load_net(checkpoint: str | Path | None = None, game: Game | str | None = None) -> Net:
    """A net from its file, a run's folder or "bundled". By default: the game's run in `runs/`, else bundled.

    Unless `game` is the game itself, it is made with the arguments that the file has kept.
    """
    optional(path_text, "checkpoint", checkpoint)
    return finding.load_net(checkpoint, game_or_name(game))


@plain_errors()
def evaluate_positions(positions: Sequence[Position], net: Net, *, device: str = "auto") -> list[Evaluation]:
    """The net's priors and value for each position."""
    require_net(net)
    own_positions = positions_for(net, positions)

    async def evaluate_all() -> list[Evaluation]:
        async with InferenceQueue(net.game, net.evaluator(pick_device(device, net.architecture))) as queue:
            return await asyncio.gather(*(_evaluate(queue, position) for position in own_positions))

    return run_loop(evaluate_all())


async def _evaluate(queue: InferenceQueue, position: Position) -> Evaluation:
    if position.result is not None:
        return Evaluation({}, final_value(position), float(position.result == 0))
    batch, index = await queue.expand(wave_of(position.state))
    row = batch.row(index)
    logits = batch.logits[row.first_move : row.first_move + row.move_count].astype(np.float64)
    priors = zip(batch.legal_actions(index).tolist(), softmax(logits).tolist(), strict=True)
    return Evaluation(dict(priors), row.value, float(batch.rows["draw"][index]))


@plain_errors()
def onnx_inputs(net: Net, positions: Sequence[Position]) -> dict[str, Array]:
    """The inputs, by name, of the model that `azasync export` writes for this net."""
    from azasync.nets.onnx import model_inputs

    require_net(net)
    own_positions = positions_for(net, positions)
    require(own_positions, "positions", "a list of one or more positions", positions)
    return model_inputs(net, own_positions)
