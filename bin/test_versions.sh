#!/usr/bin/env bash
# Runs the tests on other versions than the usual ones: `bin/test_versions.sh lowest|colab [ARGUMENTS OF PYTEST]`.
# Each has its own environment, in .venv-lowest or .venv-colab, of about 6 GB. Set PYTHON to choose the interpreter.
set -euo pipefail
cd "$(dirname "$0")/.."

case "${1:-}" in
  lowest) python=python3.11 choice=(--resolution lowest-direct) ;;
  colab) python=python3.13 choice=(--constraint constraints-colab.txt) ;;
  *) echo "usage: $0 lowest|colab [ARGUMENTS OF PYTEST]" >&2; exit 2 ;;
esac
venv=.venv-$1
shift

if [ ! -x "$venv/bin/uv" ]; then
  "${PYTHON:-$python}" -m venv "$venv"
  "$venv/bin/python" -m pip install -q uv  # Unlike pip, it can choose the lowest versions that are allowed.
fi
install() { "$venv/bin/uv" pip install -q --python "$venv/bin/python" "$@"; }
install "${choice[@]}" -r pyproject.toml
install --no-deps -e .
install ipython playwright psutil pytest pytest-asyncio
exec "$venv/bin/python" -m pytest "$@"
