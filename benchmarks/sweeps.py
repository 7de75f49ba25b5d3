"""What sweeps cost.

    python benchmarks/sweeps.py scaling   CPU time for each case of small and large sweeps, on one core
    python benchmarks/sweeps.py gpu       wall time of two traction curves on one NVIDIA GPU, against their targets

The exit status is 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import wheelrig

ROOT = Path(__file__).resolve().parents[1]
# The cases are kept tiny, so that the sweep's own cost shows.
LIGHT = {
    "tire": ("rigid.yaml", "2000:4000", (100, 10_000), ["simulation.end_time=1.3", "test.time_delay=0.1"]),
    "SCM": (
        "scm.yaml",
        "2000:2200",
        (100, 1_000),
        ["simulation.end_time=1.3", "test.time_delay=0.1", "terrain.scm.grid_spacing=0.05"],
    ),
}


def cpu_ms_per_case(file: str, loads_n: str, count: int, overrides: list[str]) -> float:
    """From reading the file to the last output, with the libraries loaded and the kernels compiled."""
    with tempfile.TemporaryDirectory() as out_dir:
        began_s = time.process_time()
        sweep = wheelrig.run_sweep(
            ROOT / "configs" / file,
            {"rig.rig.normal_load": f"{loads_n}/{count}"},
            out_dir,
            overrides=[*overrides, "test.slip_angle=null", "output.format=NONE"],
            arch="cpu",
            threads=1,
            quiet=True,
        )
        took_s = time.process_time() - began_s
    if sweep.counts["completed"] != count:
        sys.exit("\n".join(sweep.troubles()[:3]))
    return 1e3 * took_s / count


def scaling() -> bool:
    met = True
    for name, (file, loads_n, counts, overrides) in LIGHT.items():
        cpu_ms_per_case(file, loads_n, 2, overrides)
        small_ms, large_ms = (cpu_ms_per_case(file, loads_n, count, overrides) for count in counts)
        print(f"{name}: {small_ms:.1f} ms a case of {counts[0]:,}, {large_ms:.1f} ms a case of {counts[1]:,}")
        met &= large_ms <= small_ms
    return met


def wall_s(*arguments: object) -> float:
    """Of the whole command, start-up included."""
    first_gpu = {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]}
    with tempfile.TemporaryDirectory() as out_dir:
        command = [sys.executable, "-m", "wheelrig", *map(str, arguments), "--arch=cuda", "--quiet", "-o", out_dir]
        began_s = time.perf_counter()
        subprocess.run(command, check=True, env=os.environ | first_gpu)
        return time.perf_counter() - began_s


def gpu() -> bool:
    coarse, fine = ROOT / "configs" / "traction.yaml", ROOT / "benchmarks" / "nasa_traction.yaml"
    for file in (coarse, fine):
        wall_s("sweep", file, "--set=simulation.end_time=0.1")  # compiles
    point_s = wall_s("run", coarse, "--set=test.slip_ratio.value=0.3")
    curve_s, fine_s = wall_s("sweep", coarse), wall_s("sweep", fine)
    print(f"20 mm: one point {point_s:.1f} s, 8 points {curve_s:.1f} s; target on an H100: at most twice as long")
    print(f"NASA's wheel at 10 mm, 8 points of 10 s: {fine_s:.1f} s; target on an H100: under 60 s")
    return curve_s <= 2 * point_s and fine_s < 60


if __name__ == "__main__":
    benchmark = {"scaling": scaling, "gpu": gpu}.get(" ".join(sys.argv[1:]))
    sys.exit(int(not benchmark()) if benchmark else __doc__)
