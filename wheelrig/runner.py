"""The run loop: drives a Simulation, and keeps what it computes however it ends."""

import os
import platform
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

import compute
from wheelrig import terrains
from wheelrig.output.console import Screen, progress, show_result
from wheelrig.output.folder import claimed, make_room, require_usable, result_folders
from wheelrig.output.record import Outcome, RunRecord
from wheelrig.output.result import Result
from wheelrig.spec import Specification

if TYPE_CHECKING:
    from wheelrig.simulation import Simulation

# Wall time between writes to `channels.csv`, and between updates of the progress.
REPORT_INTERVAL_S = 0.25


class RunFailed(RuntimeError):
    """The simulation failed. `result` holds what was computed before."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return f"{self.result.name} failed: {self.result.end_reason}"


class RunInterrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the run. `results` holds what was computed, one for each specification."""

    def __init__(self, results: list[Result]) -> None:
        super().__init__(results)
        self.results = results


def run(
    spec: Specification,
    out_dir: str | os.PathLike[str] | None = None,
    *,
    arch: str = "auto",
    threads: int | None = None,
    overwrite: bool = False,
    quiet: bool | None = None,
) -> Result:
    """Run one specification; raise RunFailed if the simulation fails. The arguments are those of `run_batch`."""
    (result,) = run_batch([spec], out_dir, arch=arch, threads=threads, overwrite=overwrite, quiet=quiet)
    if result.status == "failed":
        raise RunFailed(result)
    return result


def run_batch(
    specs: Sequence[Specification],
    out_dir: str | os.PathLike[str] | None = None,
    *,
    arch: str = "auto",
    threads: int | None = None,
    overwrite: bool = False,
    quiet: bool | None = None,
) -> list[Result]:
    """Run the specifications together, as the worlds of one simulation. A failure shows in each result's `status`.

    Files go to `out_dir/<name>/`. With no `out_dir` nothing is written and, unless `quiet` is False, nothing printed.
    """
    if not specs:
        return []
    started = perf_counter()
    screen = Screen(quiet=out_dir is None if quiet is None else quiet)
    folders = [] if out_dir is None else result_folders(Path(out_dir), [spec.name for spec in specs])
    for folder in folders:
        require_usable(folder)
    own_notes = [[*spec.notes, *terrains.describe(spec)] for spec in specs]
    screen.say(dict.fromkeys(chain(*own_notes)))
    screen.say(["Setting up; a first run also compiles."], style="dim")

    # Imported this late so that a refusal comes without waiting for Numba and Taichi.
    from wheelrig.simulation import Simulation

    # Building can still refuse the input or the back end, so it comes before anything on disk is touched.
    simulation = Simulation(specs, arch=arch, threads=threads)
    backend = compute.host() if specs[0].wheel.tire else compute.backend()
    threads_in_use = f", threads: {backend.threads}" if backend.on_cpu else ""
    notes = [*simulation.notes, f"Back end: {backend.arch} ({backend.device}){threads_in_use}"]
    screen.say(notes)
    hardware = {
        "device": backend.device,
        "threads": backend.threads,
        "cores": os.cpu_count(),
        "platform": platform.platform(),
    }
    records = [RunRecord(spec, backend.arch, hardware, own + notes) for spec, own in zip(specs, own_notes, strict=True)]

    with _deferred_signals() as signals, ExitStack() as locks:
        for folder in folders:
            locks.enter_context(claimed(folder))
        for folder, record in zip(folders, records, strict=False):
            if aside := make_room(folder, overwrite):
                screen.say([f"The earlier result is now in {aside}"])
            record.open(folder, setup_s=perf_counter() - started)
        results = _simulate(simulation, records, screen, signals, setup_s=perf_counter() - started)
        for result in results:
            show_result(screen, result)
    if signals:
        raise RunInterrupted(results)
    return results


def _simulate(
    simulation: "Simulation", records: list[RunRecord], screen: Screen, signals: list[str], setup_s: float
) -> list[Result]:
    from wheelrig.simulation import SimulationError

    cause = None
    started = perf_counter()
    try:
        _step(simulation, records, screen, signals)
    except SimulationError as error:
        cause = str(error)
    except OSError as error:
        cause = f"cannot write the results: {error}"
    except BaseException as error:
        # A fault of our own goes on up with its traceback, but only after the samples are safe.
        cause = f"{type(error).__name__}: {error}"
        raise
    finally:
        timing = {"setup_s": setup_s, "stepping_s": perf_counter() - started}
        results = [
            record.close(_outcome(simulation, world, cause, signals), timing) for world, record in enumerate(records)
        ]
    return results


def _step(simulation: "Simulation", records: list[RunRecord], screen: Screen, signals: list[str]) -> None:
    tables = [record.samples for record in records]
    started = perf_counter()
    next_report = started + REPORT_INTERVAL_S
    with progress(screen) as show_progress:
        while not (simulation.finished or signals):
            for table, rows in zip(tables, simulation.advance(), strict=True):
                table.extend(rows)
            if (now := perf_counter()) >= next_report:
                next_report = now + REPORT_INTERVAL_S
                for record in records:
                    record.flush()
                show_progress(now - started, simulation.time_s, _expected_end_s(simulation, len(records)))
    for record in records:
        record.flush()


def _expected_end_s(simulation: "Simulation", worlds: int) -> float | None:
    ends_s = [simulation.expected_end_s(world) for world in range(worlds) if simulation.end_reason(world) is None]
    known_s = [end_s for end_s in ends_s if end_s is not None]
    return max(known_s, default=simulation.time_s) if len(known_s) == len(ends_s) else None


def _outcome(simulation: "Simulation", world: int, cause: str | None, signals: list[str]) -> Outcome:
    """A world that had ended by itself keeps its own reason, whatever then stopped the batch."""
    counters = simulation.counters(world)
    reached = (counters["steps"] * simulation.steps.rig_s, simulation.steady_from_s(world), counters)
    if (reason := simulation.end_reason(world)) is not None:
        return Outcome("failed" if simulation.failed(world) else "completed", reason, *reached)
    if cause is not None:
        return Outcome("failed", cause, *reached)
    return Outcome("interrupted", f"stopped by {signals[0]}", *reached)


@contextmanager
def _deferred_signals() -> Iterator[list[str]]:
    """Note Ctrl-C and SIGTERM by name instead of acting on them, so that neither cuts a step or a file in half."""
    received: list[str] = []
    # Python lets only the main thread handle signals.
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    with ExitStack() as handlers:
        for number in numbers:
            previous = signal.signal(number, lambda caught, _: received.append(signal.Signals(caught).name))
            handlers.callback(signal.signal, number, previous or signal.SIG_DFL)
        yield received
