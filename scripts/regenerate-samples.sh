#!/usr/bin/env bash
# Makes sample_data again, and then the golden values that the reference libraries give for it.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

cd "$root"
python=$(python_environment tests/requirements.txt)/bin/python
"$python" scripts/make_sample_data.py sample_data
PYTHONPATH=tests "$python" tests/golden/regenerate.py
