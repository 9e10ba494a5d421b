"""The sparse net's weights, declared once. The torch module and the compiled evaluator are both made from this.

    active features -> hidden units -> (a second layer) -> value units and a policy vector

The value and the policy share one such *tower* or, with `policy_hidden_units`, have one each.
"""

from typing import NamedTuple

import numpy as np

from azasync.games.features import FeatureSet
from azasync.nets.architecture import Architecture
from azasync.support.storage import Arrays

MOVE_GAIN = 4  # Lets the weights of move features learn faster than the rest.


class Layer(NamedTuple):
    """A row of weights for each input, and a bias. Every layer but a tower's last is followed by a ReLU."""

    rows: str  # The names of the two weights.
    bias: str
    inputs: int
    outputs: int
    spread: float  # The standard deviation of the rows' first values,
    bias_spread: float = 0.0  # and of the bias's.
    bias_mean: float = 0.0
    reads_squares: bool = False  # Whether the ReLUs before it are squared.
    copies: int = 1  # One for each phase of the game. They lie side by side.


class Weight(NamedTuple):
    """One array of the net."""

    shape: tuple[int, ...]
    spread: float = 0.0
    mean: float = 0.0


def towers(architecture: Architecture, features: FeatureSet) -> list[list[Layer]]:
    """The layers of each tower. The first tower ends in the value units, and the last in the policy vector."""
    copies = features.phases if architecture.heads_by_phase else 1

    def tower(prefix: str, hidden: int, outputs: int) -> list[Layer]:
        first = Layer(f"{prefix}feature_rows", f"{prefix}hidden_bias", features.position_features, hidden, 0.02)
        head = Layer(f"{prefix}head_rows", f"{prefix}head_bias", hidden, outputs, 0.036, 0.2, copies=copies)
        layers = [first, head]
        if units := architecture.second_units:
            second = Layer(f"{prefix}second_rows", f"{prefix}second_bias", hidden, units, 0.125, 0.1, copies=copies)
            layers = [first, second, head._replace(inputs=units, spread=0.1)]
        if architecture.squared_units:  # A square is flat at zero, so the units start above it.
            layers[:2] = first._replace(spread=0.015, bias_mean=0.3), layers[1]._replace(reads_squares=True)
        return layers

    if not architecture.policy_hidden_units:
        return [tower("", architecture.hidden_units, architecture.value_units + architecture.policy_units)]
    return [
        tower("", architecture.hidden_units, architecture.value_units),
        tower("policy_", architecture.policy_hidden_units, architecture.policy_units),
    ]


def value_outputs(architecture: Architecture) -> list[str]:
    """The start of the names of each output's weights: the value's, and perhaps a draw's."""
    return ["value", "draw"] if architecture.knows_draws else ["value"]


def all_weights(architecture: Architecture, features: FeatureSet) -> dict[str, Weight]:
    """Every weight, by name."""
    weights = {}
    for layers in towers(architecture, features):
        for layer in layers:
            weights[layer.rows] = Weight((layer.inputs, layer.copies * layer.outputs), layer.spread)
            weights[layer.bias] = Weight((layer.copies * layer.outputs,), layer.bias_spread, layer.bias_mean)
    for output in value_outputs(architecture):
        weights[f"{output}_weights"] = Weight((architecture.value_units,), 0.05)
        weights[f"{output}_skip"] = Weight((features.position_features, 1))  # What each feature adds directly.
    weights["move_rows"] = Weight((features.move_features, architecture.policy_units), 0.02)
    weights["move_biases"] = Weight((features.move_features,))
    return weights


def widened(narrow: Arrays, fresh: Arrays) -> Arrays:
    """A learner's arrays, for a wider first layer. New units get `fresh` inputs, and all else that is new is zero."""
    wide = {}
    for key, array in narrow.items():
        copy, name, *_ = key.split("/")
        is_new_unit = name in ("feature_rows", "hidden_bias") and copy != "optimizer"
        wide[key] = (
            fresh[name].copy() if is_new_unit else np.zeros(fresh[name].shape if array.ndim else (), array.dtype)
        )
        wide[key][tuple(map(slice, array.shape))] = array
        if key.endswith("exp_avg_sq") and array.shape != wide[key].shape:  # With zero, Adam's first steps would leap.
            wide[key][wide[key] == 0] = array.mean()
    return wide
