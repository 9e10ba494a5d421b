#!/usr/bin/env bash
# Sets up, and runs the tests. Arguments go to pytest: `bin/test.sh -m slow` runs the long ones.
set -euo pipefail
cd "$(dirname "$0")/.."
bin/setup.sh dev
exec .venv/bin/python -m pytest "$@"
