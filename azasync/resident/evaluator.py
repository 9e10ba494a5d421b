"""The published net on the device, where it evaluates leaves in place."""

import torch
from torch import Tensor

from azasync.nets.modules import action_places, load_weights, value_and_draw
from azasync.nets.net import Net
from azasync.nets.torch_evaluator import TorchEvaluator
from azasync.resident.graphs import Graphs
from azasync.resident.leaves import Leaves

DENSE_PASS = 4_096  # The most positions in a pass of a dense net, which bounds its memory.


class LeafEvaluator:
    """Writes the values and the logits of `leaves`. The host never waits for it."""

    def __init__(self, leaves: Leaves) -> None:
        self._leaves = leaves
        self._net: Net | None = None

    def use_net(self, net: Net) -> None:
        """Evaluate with this net from now on."""
        device, last, self._net = self._leaves.device, self._net, net
        if self._leaves.is_sparse and last and last.architecture == net.architecture:
            load_weights(self._evaluator.module, net.weights)  # In place, where the graphs read them.
            return
        self._evaluator: TorchEvaluator = TorchEvaluator(net.game, net.architecture, net.weights, device)
        self._graphs = Graphs(device)
        if not self._leaves.is_sparse:
            self._action_places = torch.from_numpy(action_places(self._evaluator.module, net.game)).to(device)

    def evaluate(self, count: int) -> None:
        """Evaluate the first `count` leaves."""
        if self._leaves.is_sparse:
            self._graphs.run(count, lambda: self._evaluate_sparse(count))
            return
        for start in range(0, count, DENSE_PASS):  # A dense net takes long enough to need no graph.
            self._evaluate_dense(slice(start, min(start + DENSE_PASS, count)))

    def _evaluate_sparse(self, count: int) -> None:
        _logits, values = self._evaluator.module(self._leaves.sparse_inputs(count, count))
        self._write_values(slice(count), *value_and_draw(values))

    def _evaluate_dense(self, part: slice) -> None:
        size = part.stop - part.start
        logits, values, draws = self._evaluator.forward(self._leaves.dense_inputs(part, size, self._action_places))
        self._leaves.logits.tensor()[part] = logits.view(size, -1)
        self._write_values(part, values, draws)

    def _write_values(self, part: slice, values: Tensor, draws: Tensor) -> None:
        self._leaves.rows.tensor("value")[part] = values
        self._leaves.rows.tensor("draw")[part] = draws
