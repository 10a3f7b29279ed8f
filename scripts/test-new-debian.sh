#!/usr/bin/env bash
# Runs the manual's commands that install packages or build the project, on the last commit, each in a new Debian 12.
# It needs Debian and root. Usage: scripts/test-new-debian.sh [PYTEST_ARGUMENT...]
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages git mmdebstrap
python=$(python_environment "$root/tests/requirements.txt")/bin/python
cd "$root"
# Each test's system takes gigabytes, so only those of failed tests are kept.
TENSORPREP_COMPILER_CACHE=$cache/new-debian "$python" -m pytest --verbose --durations=0 \
  --override-ini=tmp_path_retention_policy=failed tests/release/test_new_debian.py "$@"
