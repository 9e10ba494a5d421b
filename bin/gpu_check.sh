#!/usr/bin/env bash
# Runs all that needs a CUDA device: `bin/gpu_check.sh [PART]...`, by default `tests speed train`.
# Each part ends within ten minutes, and each row of the table is printed as soon as it is known.
# FOLDER takes the logs and the runs. DEVICE=cpu MINUTES=0.5 tries the script itself, with no GPU.
set -uo pipefail
cd "$(dirname "$0")/.."
export PATH="$PWD/.venv/bin:$PATH:/usr/local/cuda/bin"
folder=${FOLDER:-runs/gpu-check}
device=${DEVICE:-cuda}
resident=(--set self_play=resident --device "$device")

# check NAME SECONDS PATTERN COMMAND...: the row shows the last line of the output that matches PATTERN.
check() {
  local name=$1 limit=$2 pattern=$3 started=$SECONDS verdict=passed
  local log="$folder/${name// /-}.log"
  shift 3
  timeout --kill-after 5 "$limit" "$@" >"$log" 2>&1 || verdict="FAILED ($?)"
  echo "| $name | $verdict | $((SECONDS - started)) s | $(grep -E "$pattern" "$log" | tail -1 | tr -d '|') |" |
    tee -a "$folder/table.md"
}

# Nothing here is timed, and most of it is compiling, so it all runs side by side.
part_tests() {
  local pytest=(python -m pytest -q -p no:cacheprovider)
  if [ "$device" = cuda ]; then
    pytest+=(-m gpu)
    check "tests of the nets" 540 "passed|failed" "${pytest[@]}" tests/nets &
    check "compute-sanitizer" 540 "ERROR SUMMARY" compute-sanitizer --error-exitcode 1 --report-api-errors no \
      azasync train chess "${resident[@]}" --games 8 --set max_plies=8 --set batch_size=8 \
      --set replay_buffer_capacity=10000 --run "$folder/sanitized" --fresh &
  fi
  for game in tictactoe connect4 chess; do
    check "tests of $game" 540 "passed|failed" "${pytest[@]}" tests/resident -k "$game" &
  done
  wait
}

part_speed() {
  check "resident self-play" 280 "simulations_per_second" azasync bench "${resident[@]}" --checkpoint bundled --seconds 5 --json
  check "the CPU cores" 90 "simulations_per_second" azasync bench --device cpu --checkpoint bundled --seconds 5 --json
  check "central path" 180 "self-play" python bin/bench/forward.py chess-classic "device=$device"
}

part_train() {
  check "training" 500 "simulations/s" azasync train chess "${resident[@]}" --minutes "${MINUTES:-5}" --run "$folder/chess" --fresh
  check "against the bundled net" 80 "wins" azasync eval --checkpoint "$folder/chess" --opponent bundled --simulations 200
}

[ $# -gt 0 ] || set -- tests speed train
for part in "$@"; do
  declare -F "part_$part" >/dev/null || { echo "error: there is no part '$part': use tests, speed or train" >&2; exit 2; }
done
if [ "$device" = cuda ] && ! python -c "import torch, numba_cuda; torch.ones(1, device='cuda')" 2>/dev/null; then
  echo "error: this needs a CUDA device that torch can use, and the extra azasync[cuda] or azasync[cuda12]" >&2
  exit 1
fi
mkdir -p "$folder"
printf '| Check | Result | Time | Figure |\n|---|---|---|---|\n' | tee "$folder/table.md"
for part in "$@"; do
  "part_$part"
done
! grep -q FAILED "$folder/table.md"
