"""Timing one run as a user would start it: `wheelrig run`, in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from wheelrig.bench.cases import Case


def timed(case: Case, arch: str, threads: int | None) -> dict[str, float]:
    """The run's `timing`, with the whole process's wall time and peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "case.yaml")
        spec.write_text(yaml.safe_dump(case), encoding="utf-8")
        command = [sys.executable, "-m", "wheelrig", "run", str(spec), "-o", folder, "--quiet", "--arch", arch]
        started = time.perf_counter()
        process = subprocess.Popen(command + (["--threads", str(threads)] if threads else []))
        _, status, usage = os.wait4(process.pid, 0)
        process_s = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        timing = json.loads(Path(folder, "case", "summary.json").read_text(encoding="utf-8"))["timing"]
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {**timing, "process_s": process_s, "peak_memory_mb": peak_bytes / 1e6}
