"""What each part of the chess recipe is worth: `python bin/bench/recipe.py [MINUTES [PART...]]`.

The whole recipe, and then the recipe without each part, trains for MINUTES with one worker. Each net
then plays the first. The row "nothing" is the whole recipe with another seed, and shows how runs vary.
"""

import sys
import tempfile
from typing import Any

import numba

from azasync import Game, Net, train
from azasync.arena.setup import set_up_match
from azasync.batch import Batch, moves_of
from azasync.games.chess import Chess
from azasync.games.chess.actions import TARGET
from azasync.games.chess.board import KING, PAWN, THEM, US, piece_on
from azasync.games.chess.inputs.control import mirror
from azasync.games.features import Features, FeatureSet, empty_features
from azasync.support.bits import squares
from azasync.support.machine import run

GAMES, SIMULATIONS = 200, 200
PARTS: dict[str, dict[str, Any]] = {
    "nothing": {"seed": 1},
    "features": {},
    "sparse-net": {"net": "resnet", "learning_rate": 1e-3},
    "gumbel": {"search": "puct"},
    "blended-targets": {"td_lambda": 1, "discount": 1},
    "cross-entropy": {"value_loss": "squared", "value_weight": 1},
    "random-openings": {"random_plies": 0},
    "growing-window": {"window_share": 1},
    "averaging": {"weight_averaging": 0},
    "proofs-and-first-play": {"mate_proofs": False, "first_play": "draw"},
}
SQUARES_AND_PIECES = 6 * 64


class BareChess(Chess):
    """Chess with no features derived from the rules: only which piece stands where, and which goes where."""

    name = "bench_recipe:BareChess"

    @property
    def feature_sets(self) -> dict[str, FeatureSet]:
        return {"bare": FeatureSet(2 * SQUARES_AND_PIECES, 2 * SQUARES_AND_PIECES + 1, _bare_features)}


def _bare_features(batch: Batch) -> Features:
    features = empty_features(batch, 32)
    features.moves[:, 2:] = 2 * SQUARES_AND_PIECES
    _fill_bare(batch, features)
    return features


@numba.njit
def _fill_bare(batch: Batch, features: Features) -> None:
    size = 0
    for i, row in enumerate(batch.rows):
        state, flip, out = batch.states[i], mirror(batch.states[i]), moves_of(row, features.moves)
        for side in (US, THEM):
            for piece in range(PAWN, KING + 1):
                for square in squares(state[piece] & state[side]):
                    features.active[size] = (side - US) * SQUARES_AND_PIECES + 64 * piece + (square ^ flip)
                    size += 1
        features.starts[i + 1] = size
        for move, action in enumerate(moves_of(row, batch.moves)):
            source, target = int(action) & 63, int(TARGET[action])
            out[move, 0] = 64 * piece_on(state, source) + (target ^ flip)
            out[move, 1] = SQUARES_AND_PIECES + 64 * piece_on(state, source) + (source ^ flip)


def trained(game: Game | str, minutes: float, settings: dict[str, Any]) -> Net:
    with tempfile.TemporaryDirectory() as folder:
        return train(game, minutes=minutes, config="chess", settings={"num_workers": 1, **settings}, run=folder)


def main(minutes: str = "2", *parts: str) -> None:
    whole = trained("chess", float(minutes), {})
    print("| Taken out | Wins, draws, losses | Elo |\n|---|---|---|")
    for part in parts or PARTS:
        net = trained(BareChess() if part == "features" else "chess", float(minutes), PARTS[part])
        score = run(set_up_match(net, whole, games=GAMES, simulations=SIMULATIONS).play())
        elo, low, high = score.rating
        counts = f"{score.wins}, {score.draws}, {score.losses}"
        print(f"| {part} | {counts} | {elo:+z.0f} ({low:+z.0f} to {high:+z.0f}) |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
