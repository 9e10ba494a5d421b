"""Self-play for a training loop that the user writes: games as plain arrays, with no run behind them."""

from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

from azasync.batch import Array
from azasync.config import Config, SelfPlayConfig
from azasync.games.position import Position, moves_made
from azasync.inference.queue import InferenceQueue
from azasync.migrations import migrated
from azasync.nets.devices import pick_device
from azasync.nets.net import Net
from azasync.presets import PER_CALL, Recipe
from azasync.runs.store.replay_arrays import as_arrays
from azasync.selfplay.examples import GameRecord
from azasync.selfplay.game import SelfPlay, new_tree
from azasync.selfplay.plans import check_starts
from azasync.support.checks import require
from azasync.support.machine import task_group

#: The settings that have an effect on self-play alone.
KEYS = {*SelfPlayConfig.model_fields, "concurrent_games", "device"} - {"tree_example_visits"}


class SelfPlayGame(NamedTuple):
    """The positions of one game that were searched, in their order. The arrays are as in `ReplayArrays`."""

    planes: Array
    policy: Array
    value: Array  # The targets that `train` would use.
    result: float | None  # Or the score. For the mover of the last of these positions; None if the game was cut off.


async def play_games(net: Net, games: int, changes: Mapping[str, Any]) -> list[SelfPlayGame]:
    """Raises `ConfigError` for a setting in `changes` that cannot be used."""
    stored = net.provenance.config
    kept = {key: value for key, value in migrated(stored, Config).items() if key not in PER_CALL} if stored else {}
    config = Recipe.read(net.game.name, None, changes).suited_to(net.game).resolve(kept)
    require(changes.keys() <= KEYS, "settings", "those of self-play", sorted(changes.keys() - KEYS))
    check_starts(net.game, config)
    numbers = iter(range(games))
    records: dict[int, GameRecord] = {}

    async def play_in_turn(self_play: SelfPlay) -> None:
        tree, previous = new_tree(net.game, config), None
        for number in numbers:
            # The games that the net has played already set how far its searches have grown.
            previous = records[number] = await self_play.play(net.provenance.all_games + number, tree, previous)

    evaluator = net.evaluator(pick_device(config.device, net.architecture))
    async with InferenceQueue(net.game, evaluator, config.inference_batch_size) as queue, task_group() as group:
        self_play = SelfPlay(net.game, config, queue.expand)
        for _ in range(min(games, config.concurrent_games)):
            group.create_task(play_in_turn(self_play))
    return [_as_game(net, records[number]) for number in range(games)]


def _as_game(net: Net, record: GameRecord) -> SelfPlayGame:
    start = Position.start(net.game, record.start)
    if net.game.traits.alternates:
        last_mover = (len(record.actions) - 1) % 2
    else:
        end = reduce(Position.play_on, record.actions, start)
        last_mover = [before.mover for before, _ in moves_made(end) if not before.chances][-1]
    result = record.result if record.result is None or record.score is None else record.score
    return SelfPlayGame(*as_arrays(net.game, record.examples), -result if last_mover and result else result)
