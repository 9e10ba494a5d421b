"""The kinds of net, and what each can do. Other code asks `KINDS` for that, and does not test a kind's name."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class NetKind:
    """One design of net. Its code is named, not imported, because importing torch takes seconds."""

    summary: str  # The net in a few words, with its sizes to fill in.
    sizes: tuple[str, ...]  # The keys of `Architecture` that shape it.
    preset: str  # One that uses it.
    module: str  # Its `NetModule`, for learning and for GPUs.
    #: The class that runs it on one CPU core without torch, if it has one. Its `shapes` gives the weights' shapes.
    compiled: str | None = None
    #: Whether its input is one of the game's feature sets. Otherwise it is the planes of `Game.encode`.
    reads_features: bool = False
    #: Whether its work is in large matrix products, so that it gains from a GPU, from threads and from 16 bits.
    is_dense: bool = False
    #: Whether its weights may be cast to 16 bits for play. A user's code may count on float32.
    casts_weights: bool = True

    @property
    def is_fast(self) -> bool:
        """Whether a CPU runs thousands of its simulations while a person waits for a move."""
        return self.compiled is not None

    @property
    def can_widen(self) -> bool:
        """Whether a run can double its first layer."""
        return "hidden_units" in self.sizes

    def module_class(self) -> Any:
        """Import `module`."""
        return resolve_name(self.module)

    def compiled_class(self) -> Any:
        """Import `compiled`. None if the kind has no such class."""
        return resolve_name(self.compiled) if self.compiled else None


KINDS = {
    "resnet": NetKind(
        summary="{n_blocks}x{n_channels} ResNet",
        sizes=("n_blocks", "n_channels", "head_channels", "head_units", "draw_head"),
        preset="classic",
        module="azasync.nets.resnet.module:ResNet",
        is_dense=True,
    ),
    "sparse": NetKind(
        summary="sparse net of {hidden_units} units",
        sizes=(
            "hidden_units",
            "policy_hidden_units",
            "value_units",
            "policy_units",
            "squared_units",
            "second_units",
            "heads_by_phase",
            "draw_head",
        ),
        preset="fast",
        module="azasync.nets.sparse.module:SparseModule",
        compiled="azasync.nets.sparse.evaluator:SparseEvaluator",
        reads_features=True,
    ),
    "patterns": NetKind(
        summary="pattern net with {hidden_units} hidden units",
        sizes=("hidden_units", "value_units", "draw_head", "action_layout"),
        preset="board",
        module="azasync.nets.patterns.module:PatternModule",
        compiled="azasync.nets.patterns.evaluator:PatternEvaluator",
    ),
}
#: The kind of every net that is named `module:Class`.
CUSTOM = NetKind(
    summary="{net}",
    sizes=(),
    preset="fast",
    module="azasync.nets.custom.module:CustomModule",
    is_dense=True,
    casts_weights=False,
)


def kind_of(net: str) -> NetKind:
    """The kind that a value of the setting `net` means."""
    return KINDS.get(net, CUSTOM)
