"""`wheelrig bench`: this machine's speed, on the cases that docs/performance.md quotes.

Every figure covers all of stepping: lists, markers, coupling and output.
"""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import compute
from wheelrig.bench import cases
from wheelrig.bench.timing import timed

Figures = dict[str, float]
Timer = Callable[[cases.Case], Figures]

LABELS = {
    "yardstick_ns": "Yardstick (ns)",
    "soil_step_yardsticks": "VIPER at 30 % slip, step 2e-4 s, one thread (yardsticks per active particle and step)",
    "auto_step_yardsticks": "The same at the automatic step",
    "auto_run_yardsticks": "That whole run at the automatic step (yardsticks)",
    "scm_step_yardsticks": "A cylinder on SCM at 20 mm, one thread (yardsticks per step)",
    "tire_step_yardsticks": "A TMeasy tire on a road (yardsticks per step)",
    "thread_speedup": "Speed-up of the soil with all threads",
    "auto_step_ratio": "Automatic step over 2e-4 s",
    "example_real_time_factor": "Chrono's VIPER example, simulated over stepping time",
    "example_step_us": "Its soil step (µs)",
    "example_process_s": "Its whole process (s)",
    "million_active_particles": "VIPER at 5 mm, active particles",
    "million_particle_steps_per_s": "Its active particle-steps per second",
    "device_tasks_per_step": "Device tasks per soil step",
    "read_backs_per_step": "Read-backs per soil step",
    "long_patch_setup_ratio": "1 km patch over 10 m patch, start-up time",
    "long_patch_stepping_ratio": "1 km patch over 10 m patch, stepping time",
    "long_patch_memory_ratio": "1 km patch over 10 m patch, peak host memory",
}


def run(arch: str, threads: int | None, quick: bool) -> dict[str, Any]:
    backend = compute.start(arch, threads)
    timer = partial(timed, arch=backend.arch, threads=backend.threads)
    # Compiles, so that no timed run does.
    timer(cases.viper_at_slip(0.05))
    figures = _on_cpu(timer, backend.threads, quick) if backend.on_cpu else _on_gpu(timer, quick)
    short, long = (timer(cases.viper_at_slip(1.2 if quick else 3.0, length_m=length_m)) for length_m in (10, 1000))
    figures |= {
        "auto_step_ratio": short["simulated_s"] / short["steps"] / cases.CHRONO_STEP_S,
        "long_patch_setup_ratio": long["setup_s"] / short["setup_s"],
        "long_patch_stepping_ratio": long["stepping_s"] / short["stepping_s"],
        "long_patch_memory_ratio": long["peak_memory_mb"] / short["peak_memory_mb"],
    }
    return {"backend": asdict(backend), "quick": quick, "figures": figures}


def lines(report: dict[str, Any]) -> list[str]:
    backend, width = report["backend"], max(len(LABELS[name]) for name in report["figures"])
    title = f"{backend['arch']} ({backend['device']})" + (
        f", threads: {backend['threads']}" * (backend["arch"] == "cpu")
    )
    return [
        title + ("; quick, so the runs are cut short" if report["quick"] else ""),
        *(f"{LABELS[name]:{width}}  {value:.3g}" for name, value in report["figures"].items()),
    ]


def _on_cpu(timer: Timer, threads: int, quick: bool) -> Figures:
    from wheelrig.bench import yardstick

    yardstick_s = yardstick.measure_ns() / 1e9
    end_s = 1.2 if quick else 4.25
    fixed, auto = (timed(cases.viper_at_slip(end_s, step_s), "cpu", 1) for step_s in (cases.CHRONO_STEP_S, "auto"))
    figures = {
        "yardstick_ns": 1e9 * yardstick_s,
        "soil_step_yardsticks": fixed["stepping_s"] / fixed["active_particle_steps"] / yardstick_s,
        "auto_step_yardsticks": auto["stepping_s"] / auto["active_particle_steps"] / yardstick_s,
        "auto_run_yardsticks": auto["stepping_s"] / yardstick_s,
    }
    for name, case in (("scm", cases.rigid_tire_on_scm(10 * end_s)), ("tire", cases.handling_tire(100 * end_s))):
        timing = timed(case, "cpu", 1)
        figures[f"{name}_step_yardsticks"] = timing["stepping_s"] / timing["steps"] / yardstick_s
    if threads > 1:
        figures["thread_speedup"] = auto["stepping_s"] / timer(cases.viper_at_slip(end_s))["stepping_s"]
    return figures | _traffic(fixed)


def _on_gpu(timer: Timer, quick: bool) -> Figures:
    example = timer(cases.viper_example(4.0 if quick else 10.0))
    million = timer(cases.million_particles(0.5 if quick else 2.0))
    return {
        "example_real_time_factor": example["simulated_s"] / example["stepping_s"],
        "example_step_us": 1e6 * example["stepping_s"] / example["soil_steps"],
        "example_process_s": example["process_s"],
        "million_active_particles": million["active_particle_steps"] / million["soil_steps"],
        "million_particle_steps_per_s": million["active_particle_steps"] / million["stepping_s"],
    } | _traffic(example)


def _traffic(timing: Figures) -> Figures:
    return {f"{name}_per_step": timing[name] / timing["soil_steps"] for name in ("device_tasks", "read_backs")}
