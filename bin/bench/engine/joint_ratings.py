"""The ratings that best explain many matches at once, by maximum likelihood."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch

from azasync.arena.score import ELO_PER_LOGIT, Rating, Score, Z

ANCHOR_ERROR = 100  # Elo: how far an outside player may be from its listed rating, under our conditions.
STRETCH_ERROR = 0.5  # The same for the logarithm of the stretch.


class Result(NamedTuple):
    """The score of `player` against `opponent`."""

    player: str
    opponent: str
    score: Score


def fit_ratings(results: Sequence[Result], anchors: Mapping[str, float]) -> tuple[dict[str, Rating], float]:
    """Each player's rating, and the stretch. `anchors` are the listed ratings of the outside players.

    A net beats a weaker search of its own by more than the two differ against others, since it sees all that the
    weaker one sees. So in a match with no outside player, the difference of the ratings is multiplied by the stretch.
    """
    names = sorted({name for result in results for name in result[:2]})

    def negative_log_likelihood(unknowns: torch.Tensor) -> torch.Tensor:
        *ratings, log_stretch = unknowns
        logits = dict(zip(names, ratings, strict=True))
        total = (log_stretch / STRETCH_ERROR) ** 2 / 2
        for name in anchors.keys() & logits.keys():
            total = total + ((logits[name] * ELO_PER_LOGIT - anchors[name]) / ANCHOR_ERROR) ** 2 / 2
        for player, opponent, score in results:
            stretch = 1 if player in anchors or opponent in anchors else log_stretch.exp()
            lead = stretch * (logits[player] - logits[opponent])
            total = total + score.games * (torch.nn.functional.softplus(lead) - score.score * lead)
        return total

    start = sum(anchors.values()) / len(anchors) / ELO_PER_LOGIT
    unknowns = torch.tensor([start] * len(names) + [0.0], dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([unknowns], max_iter=1_000, line_search_fn="strong_wolfe")

    def loss_with_gradient() -> torch.Tensor:
        loss = negative_log_likelihood(unknowns)
        (unknowns.grad,) = torch.autograd.grad(loss, unknowns)
        return loss

    optimizer.step(loss_with_gradient)  # type: ignore[no-untyped-call]
    curvature = torch.autograd.functional.hessian(negative_log_likelihood, unknowns.detach())  # type: ignore[no-untyped-call]
    margins = (Z * ELO_PER_LOGIT * curvature.inverse().diag().sqrt()).tolist()
    *elos, _ = (ELO_PER_LOGIT * unknowns).tolist()
    fitted = zip(names, elos, margins[:-1], strict=True)
    return {name: Rating(elo, elo - margin, elo + margin) for name, elo, margin in fitted}, unknowns[-1].exp().item()
