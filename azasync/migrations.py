"""What stored nets and runs mean today. No default and no preset has to stay as it is for their sake."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from azasync.batch import Array
from azasync.games.features import PLANES
from azasync.games.game import Game
from azasync.games.own.openspiel import PREFIX as OPENSPIEL_PREFIX

#: The keys that a stored file may lack, each with the value that stands for the behaviour before it existed.
ADDED_KEYS: dict[str, Any] = {
    # Format 2.
    "plane_thresholds": (),
    "head_channels": 8,
    "head_units": 128,
    "policy_hidden_units": 0,
    "value_units": 16,
    "policy_units": 32,
    "games_per_simulation": 0,
    "max_simulations": 1_000,
    "policy_temperature": 1.0,
    "decided_value": 1.0,
    "tree_example_visits": 0,
    "tree_example_share": 0.5,
    "slowdown_steps": 0,
    "averaging_share": 0.0,
    "pretrain_reuse": 2.0,
    "pretrain_window": 500_000,
    "batches_per_step": 1,
    # Format 3.
    "squared_units": False,
    "second_units": 0,
    "heads_by_phase": False,
    "draw_head": False,
    "starts": "",
    "starts_ramp_games": 0,
    "self_play": "coroutines",
    "ending_lambda": 0.98,
    "positions_per_unit": 0,
    "max_hidden_units": 512,
    # Later files of format 3.
    "values_across_depths": False,
    "action_layout": "auto",
    "optimizer": "adamw",
    "strong_decay_steps": 0,
}

#: The values that a preset once gave to a key. A run that has one of these got it from the preset, not from its user.
RETIRED_VALUES: dict[str, dict[str, tuple[Any, ...]]] = {
    "chess": {
        "batch_size": (256,),
        "c_puct": (1.5,),
        "learning_rate": (2e-3,),
        "positions_per_iteration": (2_000,),
        "replay_buffer_capacity": (3_000_000,),
        "slowdown_steps": (2_000,),
        "weight_decay": (0.02,),
    },
}
RETIRED_VALUES["chess-long"] = RETIRED_VALUES["chess"]

#: Presets that are no longer offered, and that a stored run or the `base` of a config file may still name.
RETIRED_PRESETS: dict[str, dict[str, Any]] = {
    "chess-long": {
        "base": "chess",
        "hidden_units": 256,
        "concurrent_games": 128,
        "positions_per_iteration": 6_000,
        "weight_averaging": 0.99,
        "minutes": 40,
    },
}

#: Settings that are no longer offered, and that a stored net, run or config file may still hold.
RETIRED_KEYS = ("second_units", "heads_by_phase")

STARTED_FROM = "started from"  # How a net names the ancestor whose weights it began with.


def migrated(stored: Mapping[str, Any], record: type[BaseModel]) -> dict[str, Any]:
    """Stored values, with those of the record's keys that were added since."""
    return {key: value for key, value in ADDED_KEYS.items() if key in record.model_fields} | dict(stored)


def migrated_provenance(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Before format 3, only the length of its warm-up tells how many steps a net's first weights had behind them."""
    has_inherited = any(ancestor.startswith(STARTED_FROM) for ancestor in stored.get("ancestors", ()))
    steps = stored.get("config", {}).get("warmup_steps", 0) if has_inherited else 0
    return {"inherited_steps": steps, **stored}


def migrated_states(game: str, states: Array, width: int) -> Array:
    """Stored states, which now have `width` numbers. Format 3 gave those of OpenSpiel room for fewer moves."""
    missing = width - states.shape[1]
    return np.pad(states, [(0, 0), (0, missing)]) if game.startswith(OPENSPIEL_PREFIX) and missing > 0 else states


def migrated_actions(game: Game, actions: Sequence[int]) -> list[int]:
    """A stored game's actions. In format 3, OpenSpiel's last action was a pass between two moves of one player."""
    has_passes = game.name.startswith(OPENSPIEL_PREFIX) and not game.traits.has_chance
    return [action for action in actions if not (has_passes and action == game.num_actions - 1)]


def came_from_preset(preset: str, key: str, value: Any) -> bool:
    """Whether an earlier release of the preset gave this value, or gave none since the key did not exist."""
    return value in RETIRED_VALUES.get(preset, {}).get(key, ()) or (key, value) in ADDED_KEYS.items()


def format_1_encoding(net: str, game: Game) -> str:
    """The encoding of a file of format 1, which names none: the game's first feature set of its own, else planes."""
    own = [name for name in game.feature_sets if name != PLANES]
    return own[0] if own and net == "sparse" else PLANES
