#!/usr/bin/env bash
# Makes sample_data again, then the golden values that the reference libraries give for it, and the docs' pictures.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

cd "$root"
python=$(python_environment tests/requirements.txt)/bin/python
"$python" scripts/make_sample_data.py sample_data
PYTHONPATH=tests "$python" tests/golden/regenerate.py
install_build_packages ffmpeg
build_project
scripts/demo-jobs.sh "$build/bin/tensorprep" demo-output
"$python" scripts/make_overview.py demo-output/previews docs/four-jobs.png
TENSORPREP=$build/bin/tensorprep PYTHONPATH=tests "$python" tests/release/tutorial_pictures.py
