"""Whether a net mates Stockfish's bare king: `python bin/bench/engine/lone_king.py [CHECKPOINT [SIMULATIONS]]`."""

import sys

import chess
import numpy as np

from azasync import Net, Position, load_net
from azasync.arena.players.player import Mover, NetPlayer, Turn
from azasync.arena.players.strength import Strength
from azasync.arena.players.uci import EnginePlayer
from azasync.support.machine import run

POSITIONS = 50
DEFENCE = Strength(nodes=20_000)  # At full strength.


def random_start(piece: chess.PieceType, rng: np.random.Generator) -> chess.Board:
    """A board with the two kings and a white `piece`. White is to move, and so can win."""
    pieces = chess.Piece(piece, chess.WHITE), chess.Piece(chess.KING, chess.WHITE), chess.Piece(chess.KING, chess.BLACK)
    board = chess.Board(None)
    while not board.is_valid():
        board.set_piece_map(dict(zip(rng.choice(64, 3, replace=False).tolist(), pieces, strict=True)))
    return board


async def play_game(position: Position, movers: tuple[Mover, Mover], rng: np.random.Generator, number: int) -> Position:
    """The last position of a game."""
    while position.result is None:
        position = position.play(await movers[position.mover](Turn(position, rng, number)))
    return position


async def play_out(net: Net, simulations: int, piece: chess.PieceType) -> list[Position]:
    """The last position of each game."""
    rng = np.random.default_rng(0)
    starts = [net.game.parse_position(random_start(piece, rng).fen()) for _ in range(POSITIONS)]
    async with (
        NetPlayer(net, simulations) as attacker,
        EnginePlayer("stockfish", DEFENCE) as defender,
        attacker.open_mover() as white,
        defender.open_mover() as black,
    ):
        return [await play_game(start, (white, black), rng, number) for number, start in enumerate(starts)]


def main(checkpoint: str = "bundled", simulations: str = "10000") -> None:
    net = load_net(checkpoint, "chess")
    for piece in (chess.QUEEN, chess.ROOK):
        moves = [len(end.history()) // 2 for end in run(play_out(net, int(simulations), piece)) if end.result]
        print(f"With a {chess.piece_name(piece)}: {len(moves)} mates in {POSITIONS}, in moves: {sorted(moves)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
