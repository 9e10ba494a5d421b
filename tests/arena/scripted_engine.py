"""A UCI engine that plays its first legal move twice, and then does what its argument says."""

import sys
import time

import chess

board, moves = chess.Board(), 0
for line in sys.stdin:
    command, *words = line.split()
    if command == "uci":
        print("id name Scripted\nuciok", flush=True)
    elif command == "isready":
        print("readyok", flush=True)
    elif command == "position":
        board = chess.Board()
        for move in words[2:]:
            board.push_uci(move)
    elif command == "go":
        fate = sys.argv[1] if (moves := moves + 1) > 2 else "play"
        if fate == "die":
            sys.exit(3)
        if fate == "hang":
            time.sleep(60)
        print("bestmove", {"cheat": "a1h8", "pass": "0000"}.get(fate, next(iter(board.legal_moves))), flush=True)
