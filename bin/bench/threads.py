"""How much faster a second thread makes the chess engine: `python bin/bench/threads.py [THREADS]`."""

import sys
from statistics import median

import chess
import chess.engine

FENS = (
    chess.STARTING_FEN,
    "r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R2QKB1R w KQ - 0 9",
    "8/5pk1/6p1/R7/5P2/r5P1/6K1/8 w - - 0 40",
)
TURNS = 2


def main(threads: str = "2") -> None:
    with chess.engine.SimpleEngine.popen_uci([sys.executable, "-m", "azasync", "uci"], timeout=300) as engine:

        def nodes(fen: str, count: int) -> int:
            engine.configure({"Threads": count})
            return engine.analyse(chess.Board(fen), chess.engine.Limit(time=1), game=object())["nodes"]

        pairs = [(nodes(fen, 1), nodes(fen, int(threads))) for fen in FENS * TURNS]
    print(f"Nodes in a second, with one thread and with {threads}: {pairs}")
    print(f"The median ratio: {median(many / one for one, many in pairs):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
