"""Finding a chess net's scale of pawns. It is only for display: no search and no training reads it.

The net plays some openings without a search. Pieces are traded off, and then one more is taken from either side. What
that does to the net's value is the worth of a pawn, a minor piece, a rook or a queen.
"""

from collections.abc import Iterator, Sequence

import chess
import numpy as np

from azasync.batch import ONGOING, Array, Batch
from azasync.games.chess import Chess
from azasync.games.chess.even_boards import is_calm, trade_pieces
from azasync.games.chess.notation import to_board, to_state
from azasync.games.chess.pawns import LICHESS, SUREST, PawnScale
from azasync.inference.queue import DirectQueue
from azasync.nets.net import Net

GAMES, SLOW_NETS_GAMES = 40, 8
STAGES = ((8, 0.0), (24, 0.0), (24, 0.3), (24, 0.6))  # The plies played, and the share of the pieces then traded.
GROUPS = ((chess.PAWN,), (chess.KNIGHT, chess.BISHOP), (chess.ROOK,), (chess.QUEEN,))
SMALLEST_MINOR_PIECE = 0.02  # A net to which it is worth less has no scale yet.
LEAST_STEP = 1.5  # Each anchor is at least this many times the one before.
_KNOWN: dict[str, PawnScale] = {}  # By a net's digest.


async def pawn_scale(net: Net, device: str = "cpu") -> PawnScale | None:
    """None for another game. A net whose values are an engine's scores has the curve that they were read by."""
    if not isinstance(net.game, Chess):
        return None
    if net.provenance.has_engines_values:
        return LICHESS
    if (digest := net.digest) not in _KNOWN:
        games = GAMES if net.architecture.kind.is_fast else SLOW_NETS_GAMES
        _KNOWN[digest] = await _measure(DirectQueue(net.game, net.evaluator(device)), games)
    return _KNOWN[digest]


async def _measure(queue: DirectQueue, games: int) -> PawnScale:
    rng = np.random.default_rng(0)
    openings = await _play_openings(queue, games, rng)
    rows = []
    for plies, share in STAGES:
        boards = [to_board(state) for state in openings[plies]]
        for board in boards:
            trade_pieces(board, share, rng)
        boards = list(filter(is_calm, boards))
        pawn, minor, rook, queen = [await _worth(queue, boards, kinds, rng) for kinds in GROUPS]
        if minor > SMALLEST_MINOR_PIECE:
            rook = max(rook, LEAST_STEP * minor)
            pawn = float(np.clip(pawn, minor / 8, minor / 2))  # A young net hardly knows it.
            pieces = float(np.mean([board.occupied.bit_count() for board in boards]))
            rows.append((pieces, (0.0, pawn, minor, rook, max(queen, LEAST_STEP * rook))))
    return PawnScale(*zip(*sorted(rows), strict=True)) if rows else LICHESS


async def _play_openings(queue: DirectQueue, games: int, rng: np.random.Generator) -> list[Array]:
    """The states that the net's priors lead to, after each number of plies."""
    batch = await _evaluate(queue, np.tile(queue.game.initial_state(), (games, 1)))
    states = [batch.states]
    for _ in range(max(STAGES)[0]):
        noisy = np.split(batch.logits + rng.gumbel(size=len(batch.logits)), batch.rows["first_move"][1:])
        ongoing = np.flatnonzero(batch.rows["outcome"] == ONGOING)
        actions = [batch.legal_actions(game)[noisy[game].argmax()] for game in ongoing.tolist()]
        batch, _ = await queue.expand(np.column_stack([np.array(actions, np.int64), batch.states[ongoing]]))
        states.append(batch.states)
    return states


async def _worth(
    queue: DirectQueue, boards: list[chess.Board], kinds: Sequence[int], rng: np.random.Generator
) -> float:
    """Half the gap between being such a piece up and being one down, so that the rest of the position cancels."""
    lacking = [each for board in boards for each in _pairs(board, kinds, rng)]
    if not lacking:
        return 0.0
    states = np.zeros((2 * len(lacking), len(queue.game.initial_state())), np.int64)  # With no history.
    for row, state in zip(states, (to_state(board) for pair in lacking for board in pair), strict=True):
        row[: len(state)] = state
    values = (await _evaluate(queue, states)).rows["value"].astype(float)
    down, up = np.arctanh(np.clip(values, -SUREST, SUREST)).reshape(-1, 2).T
    return float(np.median(up - down)) / 2


def _pairs(board: chess.Board, kinds: Sequence[int], rng: np.random.Generator) -> Iterator[list[chess.Board]]:
    """For each kind: the board without one such piece of the mover's, and without one of the opponent's."""
    for kind in kinds:
        pair = [board.copy(), board.copy()]
        for each, colour in zip(pair, (board.turn, not board.turn), strict=True):
            if squares := list(board.pieces(kind, colour)):
                each.remove_piece_at(int(rng.choice(squares)))
        if pair[0] != board and all(map(is_calm, pair)):
            yield pair


async def _evaluate(queue: DirectQueue, states: Array) -> Batch:
    batch = queue.game.describe(states)
    await queue.evaluator.evaluate(batch)
    return batch
