"""A UCI engine that plays its first legal move twice, and then does what its argument says.

It writes all that it is sent to heard.txt.
"""

import sys
import time

import chess

OPTIONS = """option name Threads type spin default 2 min 1 max 8
option name OwnBook type check default true
option name Book File type string default book.bin
option name Ponder type check default true"""
if sys.argv[1] == "rated":
    OPTIONS += """
option name UCI_LimitStrength type check default false
option name UCI_Elo type spin default 1000 min 1000 max 2000"""

board, moves = chess.Board(), 0
for line in sys.stdin:
    with open("heard.txt", "a") as heard:
        heard.write(line)
    command, *words = line.split()
    if command == "uci":
        print("id name Scripted", OPTIONS, "uciok", sep="\n", flush=True)
    elif command == "isready":
        print("readyok", flush=True)
    elif command == "position":
        start, _, played = " ".join(words).partition("moves")
        board = chess.Board(start.removeprefix("fen")) if "fen" in words else chess.Board()
        for move in played.split():
            board.push_uci(move)
    elif command == "go":
        fate = sys.argv[1] if (moves := moves + 1) > 2 else "play"
        if fate == "die":
            sys.exit(3)
        if fate == "dawdle":
            time.sleep(int(words[words.index("wtime" if board.turn else "btime") + 1]) / 1000 + 0.05)
        if fate == "hang":
            time.sleep(60)
        print("bestmove", {"cheat": "a1h8", "pass": "0000"}.get(fate, next(iter(board.legal_moves))), flush=True)
