"""Choosing a back end and starting Taichi on it."""

import contextlib
import io
import os
import platform
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from compute import nvidia

ARCHES = ("auto", "cuda", "vulkan", "metal", "cpu")
PRECISIONS = ("float32", "float64")

# Taichi holds its cache lock for milliseconds, so one this old was left by a killed process.
STALE_LOCK_S = 30.0


class BackendError(RuntimeError):
    """The back end cannot start; the message gives the cause."""


@dataclass(frozen=True)
class Backend:
    """What kernels really run on."""

    arch: str
    device: str
    threads: int
    precision: str

    @property
    def on_cpu(self) -> bool:
        return self.arch == "cpu"


_running: Backend | None = None


def backend() -> Backend:
    """The back end in use."""
    if _running is None:
        raise BackendError("no back end is running: call compute.start() first")
    return _running


def host() -> Backend:
    """One thread of the CPU, for a run that has no kernels. It starts nothing."""
    return Backend("cpu", _device_name("cpu"), 1, "float64")


def start(arch: str = "auto", threads: int | None = None, precision: str = "float32") -> Backend:
    """Start Taichi, or keep it if it already runs so. A restart frees every array made before it.

    `auto` takes an NVIDIA or Apple GPU where there is one, else the CPU. `threads` defaults to the cores that the
    process may use.
    """
    global _running
    if arch not in ARCHES:
        raise BackendError(f"unknown back end {arch!r}; the choices are {', '.join(ARCHES)}")
    if precision not in PRECISIONS:
        raise BackendError(f"unknown precision {precision!r}; the choices are {', '.join(PRECISIONS)}")
    if threads is not None and threads < 1:
        raise BackendError(f"the number of threads must be at least 1, not {threads}")
    if arch == "auto":
        arch = _best_arch(precision)
    if arch == "cuda" and (obstacle := nvidia.obstacle()):
        raise BackendError(obstacle)
    wanted = Backend(arch, _device_name(arch), (threads or len(_usable_cores())) if arch == "cpu" else 1, precision)
    if wanted != _running:
        _running = None
        _initialise(wanted)
        _running = wanted
    return wanted


def cache_folder() -> Path:
    """Where compiled kernels are kept. Taichi's own folder will not do: its keys omit one of the flags set here."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wheelrig" / "taichi"


def _best_arch(precision: str) -> str:
    if nvidia.device_name():
        return "cuda"
    apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    return "metal" if apple_silicon and precision == "float32" else "cpu"


def _device_name(arch: str) -> str:
    if arch == "cuda":
        return nvidia.device_name()
    if arch != "cpu":
        return f"{arch} device"
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))


def _thread_ids() -> set[int]:
    return {int(task.name) for task in Path("/proc/self/task").glob("*")}


def _prepare_cache() -> bool:
    """Make the cache folder and clear stale locks; false if it cannot be written."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    for lock in cache_folder().glob("*.lock"):
        with contextlib.suppress(OSError):
            if time.time() - lock.stat().st_mtime > STALE_LOCK_S:
                lock.unlink()
    return os.access(cache_folder(), os.W_OK)


def _initialise(wanted: Backend) -> None:
    from compute.runtime import ti

    threads_before = _thread_ids()
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            ti.init(
                arch=getattr(ti, wanted.arch),
                enable_fallback=False,
                default_fp=ti.f64 if wanted.precision == "float64" else ti.f32,
                cpu_max_num_threads=wanted.threads,
                # Each of these two optimisations miscompiles ordinary code; see tests/compute.
                cfg_optimization=False,
                cache_loop_invariant_global_vars=False,
                # compute.loops shares out the work itself.
                make_cpu_multithreading_loop=False,
                offline_cache=_prepare_cache(),
                offline_cache_file_path=str(cache_folder()),
                unrolling_limit=0,
                log_level=ti.ERROR,
            )
    except RuntimeError as error:
        raise BackendError(f"the {wanted.arch} back end is not available on this machine: {error}") from error
    cores = _usable_cores()
    # Taichi starts its compiler's threads first, and those that run loops last.
    workers = sorted(_thread_ids() - threads_before)[-wanted.threads :]
    # Loops last a few milliseconds, too short for the scheduler to spread the workers by itself. With cores to spare,
    # pinning could put two processes on the same ones.
    if wanted.on_cpu and len(workers) == len(cores) == wanted.threads:
        for worker, core in zip(workers, cores, strict=True):
            os.sched_setaffinity(worker, {core})
