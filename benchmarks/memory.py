"""Peak resident memory of `wheelrig run` against what `wheelrig check` predicts, on each terrain at two sizes.

    python benchmarks/memory.py [NAME...]

Each run is on one CPU thread with its kernels cached, and writes checkpoints. It takes about 4 minutes.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHECKPOINT_INTERVAL_S = 5
CASES = {
    "tire": ("rigid", []),
    "tire, 400,000 rows": ("rigid", ["simulation.end_time=400", "terrain.patch.length=7000", "output.fps=1000"]),
    "rigid": ("rigid_wheel", ["plots.figures=[]"]),
    "rigid, 200,000 rows": ("rigid_wheel", ["simulation.end_time=200", "terrain.patch.length=70", "output.fps=1000"]),
    "scm": ("scm", []),
    "scm, 80 m at 2 mm": (
        "scm",
        [
            "rig.model.parameters.grouser_count=0",
            "terrain.scm.grid_spacing=0.002",
            "terrain.patch.length=80",
            "test.slip_ratio={value: 0.1, base_speed: 20}",
        ],
    ),
    "granular": ("granular", ["simulation.end_time=0.5"]),
    "granular, 10 m long": (
        "granular",
        ["simulation.end_time=0.3", "terrain.patch.length=10", "test.slip_ratio.base_speed=4", "test.time_delay=0"],
    ),
    "crm": ("crm", ["simulation.end_time=2", "terrain.crm.solver.kernel.initial_spacing=0.01"]),
    "crm, 5 mm": ("crm", ["simulation.end_time=0.06", "terrain.crm.solver.kernel.initial_spacing=0.005"]),
}


def predicted_and_measured_bytes(name: str) -> tuple[float, int]:
    example, overrides = CASES[name]
    command = [sys.executable, "-m", "wheelrig"]
    case = [f"configs/{example}.yaml", *(word for override in overrides for word in ("--set", override))]
    checked = subprocess.run([*command, "check", *case], cwd=ROOT, check=True, capture_output=True, text=True).stdout
    figure, unit = re.findall(r"Memory: about ([\d.]+) (MB|GB)", checked)[0]
    with tempfile.TemporaryDirectory() as folder:
        run = [*command, "run", *case, "-o", folder, "--arch", "cpu", "--threads", "1", "--quiet", "--resume"]
        # The first sitting compiles, and stops after one exchange.
        subprocess.run([*run, "--max-wall-time", "0.001"], cwd=ROOT, check=False, capture_output=True)
        _, status, usage = os.wait4(
            subprocess.Popen([*run, "--checkpoint-interval", str(CHECKPOINT_INTERVAL_S)], cwd=ROOT).pid, 0
        )
    if status:
        raise RuntimeError(f"{name} did not complete")
    return float(figure) * {"MB": 1e6, "GB": 1e9}[unit], usage.ru_maxrss * 1024


if __name__ == "__main__":
    for each in sys.argv[1:] or CASES:
        predicted, measured = predicted_and_measured_bytes(each)
        print(
            f"| {each} | {predicted / 1e6:.0f} | {measured / 1e6:.0f} | {predicted / measured - 1:+.0%} |", flush=True
        )
