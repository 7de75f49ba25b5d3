#!/usr/bin/env bash
# Everything that needs an NVIDIA GPU, in an environment that has the dependencies and pytest: the kernel tests, the
# benchmarks, and the long validations. Usage: benchmarks/gpu.sh [FOLDER for the logs and figures]
set -uo pipefail
cd "$(dirname "$0")/.."
out=${1:-out/gpu}
mkdir -p "$out"
export WHEELRIG_TEST_ARCH=cuda PYTHONUNBUFFERED=1

status=0
python3 -m pytest -q tests/compute tests/crm tests/terrain 2>&1 | tee "$out/tests.log" || status=1
python3 -m wheelrig bench --arch cuda --json "$out/bench.json" || status=1
python3 benchmarks/sweeps.py gpu 2>&1 | tee "$out/sweeps.log" || status=1
python3 -m wheelrig validate --tier fine --arch cuda -o "$out" 2>&1 | tee "$out/fine.log" || status=1
python3 -m pytest -q -m long -s tests/crm tests/validation 2>&1 | tee "$out/validation.log" || status=1
exit $status
