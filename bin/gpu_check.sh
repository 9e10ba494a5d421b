#!/usr/bin/env bash
# Runs all that needs a CUDA device, within ten minutes, and prints one table. Logs go to FOLDER, by default runs/gpu-check.
set -uo pipefail
cd "$(dirname "$0")/.."
export PATH="$PWD/.venv/bin:$PATH:/usr/local/cuda/bin"
folder=${1:-runs/gpu-check}
resident=(--set self_play=resident --device cuda)

if ! python -c "import torch, numba_cuda; torch.ones(1, device='cuda')" 2>/dev/null; then
  echo "error: this needs a CUDA device that torch can use, and the extra azasync[cuda]" >&2
  exit 1
fi
mkdir -p "$folder"
rm -f "$folder"/*.log.row

# check NAME SECONDS PATTERN COMMAND...: the table gets the last line of the output that matches PATTERN.
check() {
  local name=$1 limit=$2 pattern=$3 started=$SECONDS verdict=passed
  local log="$folder/${name// /-}.log"
  shift 3
  timeout --kill-after 5 "$limit" "$@" >"$log" 2>&1 || verdict="FAILED ($?)"
  echo "| $name | $verdict | $((SECONDS - started)) s | $(grep -E "$pattern" "$log" | tail -1 | tr -d '|') |" >"$log.row"
}

# What is only checked for being right runs side by side, since most of its time goes into compiling.
tests=(python -m pytest -q -p no:cacheprovider -m gpu)
for game in tictactoe connect4 chess; do
  check "tests of $game" 140 "passed|failed" "${tests[@]}" tests/selfplay -k "$game" &
done
check "other tests" 140 "passed|failed" "${tests[@]}" tests/nets &
check "compute-sanitizer" 140 "ERROR SUMMARY" compute-sanitizer --error-exitcode 1 \
  azasync train chess "${resident[@]}" --games 8 --set max_plies=8 --set replay_buffer_capacity=10000 --run "$folder/sanitized" --fresh &
wait

check "bench" 60 "simulations_per_second" azasync bench "${resident[@]}" --seconds 5 --json
check "five minutes" 360 "simulations/s" azasync train chess "${resident[@]}" --minutes 5 --run "$folder/chess" --fresh
check "against bundled" 35 "wins" azasync eval --checkpoint "$folder/chess" --opponent bundled --simulations 200 &
check "central path" 35 "." python bin/bench/forward.py chess-classic
wait

echo "| Check | Result | Time | Figure |"
echo "|---|---|---|---|"
cat "$folder"/*.log.row
! grep -q FAILED "$folder"/*.log.row
