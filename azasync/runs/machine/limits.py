"""Refusing, before any work, what cannot be done."""

import math

from azasync.config import Config
from azasync.errors import ConfigError
from azasync.games.game import Game
from azasync.nets.net import weight_shapes
from azasync.search.tree import node_bytes
from azasync.support.machine import total_memory

PROCESS_BYTES = 150 << 20
LONG_GAME = 1_000  # Plies. Room for more takes no memory until it is used.


def lasting_keys(config: Config) -> tuple[str, ...]:
    """The settings that a run's weights or replay are shaped by."""
    return "net", "encoding", "plane_thresholds", *config.kind.sizes, "policy_top_k"


def check_unchanged(stored: Config, config: Config) -> None:
    """Raise `ConfigError` if one of the `lasting_keys` has changed."""
    for key in lasting_keys(stored):
        if (old := getattr(stored, key)) != (new := getattr(config, key)):
            raise ConfigError(f"{key} cannot change from {old} to {new} in a run: use --fresh, or another --run")


def check_memory(game: Game, config: Config) -> None:
    """Raise `ConfigError` if the config clearly cannot fit in this computer's memory."""
    needs = memory_needs(game, config)
    if (total := sum(needs.values())) > total_memory():
        sizes = f"about {total / 2**30:,.1f} GB of memory, and there are {total_memory() / 2**30:.1f}"
        raise ConfigError(f"these settings need {sizes}: lower {max(needs, key=needs.__getitem__)}")


def memory_needs(game: Game, config: Config) -> dict[str, float]:
    """Rough sizes in bytes, each under the settings that drive it."""
    game = config.variant_of(game)
    width = len(game.initial_state())
    position = 8 * width + 4 * config.policy_top_k + 8
    games = min(config.concurrent_games * config.num_workers, config.games_per_iteration or math.inf)
    one_game = config.most_simulations * node_bytes(width, game.max_moves) + min(config.max_plies, LONG_GAME) * position
    weights = 4 * sum(math.prod(shape) for shape in weight_shapes(game, config.architecture).values())
    if config.kind.is_dense:
        activations = 4 * 4 * config.n_blocks * config.n_channels * math.prod(game.plane_shape[1:])
    else:
        activations = 4 * 4 * (config.hidden_units + config.policy_hidden_units + 2 * game.max_moves)
    return {
        "replay_buffer_capacity": config.replay_buffer_capacity * position,
        "concurrent_games or num_simulations": games * one_game,
        "num_workers or the net's size": (config.num_workers + 1) * (PROCESS_BYTES + weights) + 10 * weights,
        "batch_size or the net's size": config.batch_size * activations * (config.device == "cpu"),
    }
