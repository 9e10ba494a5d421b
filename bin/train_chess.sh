#!/usr/bin/env bash
# Sets up, trains chess for five minutes (or MINUTES), and plays a short match (or GAMES games).
set -euo pipefail
cd "$(dirname "$0")/.."
bin/setup.sh
.venv/bin/azasync train chess --minutes "${MINUTES:-5}"
if PATH="$PATH:/usr/games" command -v "${STOCKFISH:-stockfish}" >/dev/null; then
  .venv/bin/azasync eval --opponent stockfish --elo 1500 --games "${GAMES:-6}"
else
  echo "There is no Stockfish, so the match is against a simple alpha-beta player."
  .venv/bin/azasync eval --opponent minimax --games "${GAMES:-6}"
fi
echo "To play it yourself: source .venv/bin/activate && azasync play"
