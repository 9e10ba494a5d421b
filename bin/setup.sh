#!/usr/bin/env bash
# Makes .venv, installs azasync into it, and installs Stockfish. Safe to run again: it skips what is done.
# Arguments are extras to install as well, such as `dev`. With an NVIDIA card, it adds the extra that suits torch.
set -euo pipefail
cd "$(dirname "$0")/.."

has() { command -v "$1" >/dev/null 2>&1; }

# Installs a system package, given its name for apt and its name for brew.
install_package() {
  if has apt-get; then
    local sudo=""
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq || true
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$1" >/dev/null
  else
    has brew && brew install "$2"
  fi
}

find_python() {
  for python in "${PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11; do
    if "$python" -c 'import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  return 1
}

if ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
  find_python >/dev/null || install_package python3-venv python@3.13 || true
  if ! python=$(find_python); then
    echo "azasync needs Python 3.11 to 3.14, with venv. Install it, or set PYTHON to its path." >&2
    exit 1
  fi
  "$python" -m venv --clear .venv
fi

# .venv/installed lists what has been installed from these sources: azasync itself, and each extra.
sources=$({ pwd; cat pyproject.toml constraints.txt; } | cksum)
is_installed() { grep -qxF "$sources $1" .venv/installed 2>/dev/null; }
install() {
  grep -v '^torch==' constraints.txt >.venv/constraints.txt
  .venv/bin/python -m pip install -q -c .venv/constraints.txt -e "$1"
  echo "$sources $2" >>.venv/installed
}

if ! is_installed azasync; then
  echo "Installing azasync and its libraries into .venv. This takes a few minutes."
  # A torch that is there already may have been chosen for a GPU, so it is left alone.
  if ! .venv/bin/python -c 'import torch' 2>/dev/null; then
    .venv/bin/python -m pip install -q "$(grep '^torch==' constraints.txt)"
  fi
  rm -f .venv/installed
  install . azasync
fi

if has nvidia-smi && ! is_installed cuda && ! is_installed cuda12; then
  case $(.venv/bin/python -c 'import torch; print(torch.version.cuda)') in
    12.*) set -- "$@" cuda12 ;;
    13.*) set -- "$@" cuda ;;
  esac
fi
for extra in "$@"; do
  if ! is_installed "$extra"; then
    echo "Installing the extra $extra."
    install ".[$extra]" "$extra"
  fi
done

if ! has stockfish && [ ! -x /usr/games/stockfish ] && [ -z "${STOCKFISH:-}" ]; then
  echo "Installing Stockfish, to measure against."
  if ! install_package stockfish stockfish; then
    echo "Stockfish could not be installed. Training works without it. For matches against it, run" >&2
    echo "'sudo apt install stockfish' or 'brew install stockfish', or set STOCKFISH to its path." >&2
  fi
fi
