"""A user's torch module, behind the interface of our own nets. All that it returns is checked."""

import reprlib
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from azasync.batch import Array, Batch
from azasync.errors import AzasyncError, NetError
from azasync.games.game import Game
from azasync.games.own.faults import explain
from azasync.nets.architecture import Architecture
from azasync.nets.modules import NetModule, plane_inputs
from azasync.support.classes import import_class

TRIAL_POSITIONS = 3


class CustomModule(NetModule):
    """Wraps `Class(plane_shape, num_actions)`. Raises `NetError` if that cannot be made, or breaks the contract."""

    def __init__(self, game: Game, architecture: Architecture) -> None:
        super().__init__()
        self._game = game
        self._name = architecture.net
        try:
            kind = import_class(self._name, nn.Module, "torch.nn.Module")
        except Exception as error:
            raise NetError(f"cannot load the net {self._name}: {error}") from error
        with self._reporting_errors("(plane_shape, num_actions)"):
            self.own: nn.Module = kind(tuple(game.plane_shape), int(game.num_actions))
        self._try_out()
        self._check_weights()

    def inputs(self, batch: Batch, policies: int | None = None) -> list[Array]:
        return plane_inputs(self._game, batch, policies)

    def forward(self, planes: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of each legal move, and each position's value before its tanh."""
        logits, values = self._all_outputs(planes)
        return logits.flatten().gather(0, legal), values

    def freeze(self) -> None:
        """Turn off dropout, and have batch normalisation use its statistics."""
        self.eval()

    def _all_outputs(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        with self._reporting_errors(".forward"):
            outputs = self.own(planes.contiguous())
        is_pair = isinstance(outputs, tuple | list) and len(outputs) == 2
        if not is_pair or not all(isinstance(each, Tensor) and each.is_floating_point() for each in outputs):
            given = "one tensor" if isinstance(outputs, Tensor) else " ".join(reprlib.repr(outputs).split())
            raise NetError(f"{self._name}.forward must return two tensors of floats, logits and values, not {given}")
        logits, values = outputs
        positions = len(planes)
        if logits.shape != (positions, self._game.num_actions):
            raise self._wrong_shape(planes, "logits", f"[{positions}, {self._game.num_actions}]", logits)
        if values.squeeze().shape != torch.empty(positions).squeeze().shape:
            raise self._wrong_shape(planes, "values", f"[{positions}] or [{positions}, 1]", values)
        return logits, values.reshape(positions)

    def _try_out(self) -> None:
        """Run the module once. That also gives lazy layers their weights."""
        planes = torch.tensor(self._game.planes(self._game.initial_state()[None].repeat(TRIAL_POSITIONS, axis=0)))
        with torch.no_grad():
            outputs = self.eval()._all_outputs(planes)
        self.train()
        if not all(each.isfinite().all() for each in outputs):
            raise NetError(f"{self._name}.forward must return finite numbers: illegal moves are left out for it")

    def _check_weights(self) -> None:
        """They must be what a safetensors file can hold, and what the learner can average."""
        if not any(parameter.requires_grad for parameter in self.parameters()):
            raise NetError(f"{self._name} has no parameters to learn")
        for name, weight in self.own.state_dict().items():
            if not isinstance(weight, Tensor) or (weight.is_floating_point() and weight.dtype != torch.float32):
                raise NetError(f"{self._name} cannot be stored: its {name} must be a tensor of float32 or integers")
            if not weight.isfinite().all():
                remedy = "register a constant with persistent=False"
                raise NetError(f"{self._name} cannot be stored: its {name} is not finite; {remedy}")

    def _wrong_shape(self, planes: Tensor, what: str, wanted: str, given: Tensor) -> NetError:
        rule = f"must return {what} of shape {wanted} for planes of shape {list(planes.shape)}"
        return NetError(f"{self._name}.forward {rule}, not {list(given.shape)}")

    @contextmanager
    def _reporting_errors(self, call: str) -> Iterator[None]:
        """Raise any error as an `AzasyncError` that names the last line of the user's own that ran."""
        try:
            yield
        except AzasyncError:
            raise
        except Exception as error:
            problem = f"{self._name}{call} raised {type(error).__name__}: {' '.join(str(error).split())[:300]}"
            raise explain(error) or NetError(problem + _users_line(error)) from error


def _users_line(error: Exception) -> str:
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package not in ("torch", "azasync", "contextlib"):
            return f" ({frame.f_code.co_filename}, line {line})"
    return ""
