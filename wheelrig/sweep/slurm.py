"""Running a sweep as a Slurm job array, through submitit. Each job runs its share as a local sweep would."""

import hashlib
import math
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wheelrig.output.folder import OutputError, refusing
from wheelrig.running.stops import on_stop_signals
from wheelrig.sweep import store
from wheelrig.sweep.batches import Outcomes, Say, Settings
from wheelrig.sweep.case import Case
from wheelrig.sweep.helper import find_cuda_driver, interrupt
from wheelrig.sweep.local import run_locally
from wheelrig.sweep.packing import cpu_batch_size, groups_of, wants_a_gpu

LOGS_FOLDER = "slurm"
# Slurm's arrays hold 1,001 jobs unless a site says otherwise, and many say less.
MOST_JOBS = 256
LEAST_CASES_FOR_A_GPU = 8
MOST_REQUEUES = 100
WARNING_S = 90
# Slurm may send its warning a minute early, and a job must get some work done before it.
LEAST_TIME_S = 300
LONGEST_POLL_S = 30.0
QUEUE_RETRIES_S = (0, 2, 10)
# Jobs are found by their name, warned by their signal and read from their logs; and two tasks would run one case twice.
OWN_OPTIONS = ("job-name", "array", "signal", "output", "error", "wrap", "nodes", "ntasks", "ntasks-per-node")


class SlurmError(OutputError):
    """The jobs cannot be submitted or followed."""


@dataclass(frozen=True)
class Slurm:
    """What to ask Slurm for, for each job of the array."""

    time_s: float = 3600.0  # a job that needs more is checkpointed and requeued
    gpus: int | None = None  # by default one, if the cases gain from it
    partition: str | None = None
    jobs: int | None = None  # how many to split the sweep into
    options: Mapping[str, str | bool] = field(default_factory=dict)  # of sbatch, such as {"account": "rovers"}
    wait: bool = True  # if not, running the sweep again collects the results

    def __post_init__(self) -> None:
        if self.time_s < LEAST_TIME_S:
            raise SlurmError(f"{self.time_s:g} s is too short for a job; give at least 5m, as in --time 90m")
        for name, value in {"partition": self.partition, **self.options}.items():
            if not (re.fullmatch(r"[a-z][a-z_-]*", name) and str(value).isprintable()):
                raise SlurmError(f"{name}={value!r} is not an option of sbatch, such as account=rovers")
            if name.replace("_", "-") in OWN_OPTIONS:
                raise SlurmError(f"sbatch's option {name} is set by the sweep; leave it out (--jobs gives more jobs)")


def run_on_slurm(cases: Sequence[Case], settings: Settings, slurm: Slurm, outcomes: Outcomes, say: Say) -> None:
    """Submit what is neither done nor queued."""
    assert settings.folder is not None
    if not shutil.which("sbatch"):
        raise SlurmError("there is no sbatch here; run this on a cluster's login node, or use --executor local")
    name = job_name(settings.folder)
    if queued := _queued(name):
        say(f"Jobs of this sweep are already in the queue: {queued}")
        if not slurm.wait:
            return
        _wait(name, say)
    found = store.survey(cases, settings.folder)
    if not found.waiting:
        return
    gpus = slurm.gpus
    if gpus is None:
        gpus = int(any(wants_a_gpu(group, settings.arch) for group in groups_of(found.waiting)))
    jobs = _submit(_shares(found, gpus, slurm.jobs), settings, slurm, gpus)
    logs = settings.folder.with_name(LOGS_FOLDER)
    say(f"Submitted {jobs[0].job_id.partition('_')[0]}; jobs: {len(jobs)}; logs: {logs}; to cancel: scancel -n {name}")
    if slurm.wait:
        _wait(name, say)
        for job in jobs:
            outcomes.update(_failures(job, say))


def job_name(folder: Path) -> str:
    """The queue is the record of what was submitted, so the name tells whose a job is."""
    return f"wheelrig-{hashlib.sha256(bytes(folder.resolve())).hexdigest()[:8]}"


def _shares(found: store.Survey, gpus: int, jobs: int | None) -> list[list[Case]]:
    """A batch that has a checkpoint stays together, and neighbours in a share can mostly share a batch."""
    groups = groups_of(found.fresh)
    if jobs is None:
        sizes = [max(cpu_batch_size(group), LEAST_CASES_FOR_A_GPU * gpus) for group in groups]
        wanted = math.ceil(sum(len(group) / size for group, size in zip(groups, sizes, strict=True)))
        jobs = min(len(found.begun) + wanted, MOST_JOBS)
    units = [*found.begun, *([case] for group in groups for case in group)]
    shares: list[list[Case]] = [[] for _ in range(jobs)]
    dealt, total = 0, len(found.waiting)
    for unit in units:
        shares[dealt * jobs // total] += unit
        dealt += len(unit)
    return [share for share in shares if share]


def _submit(shares: list[list[Case]], settings: Settings, slurm: Slurm, gpus: int) -> list[Any]:
    import submitit

    assert settings.folder is not None
    folder, minutes = settings.folder.resolve(), math.ceil(slurm.time_s / 60)
    options = {"requeue": True} | {name.replace("-", "_"): value for name, value in slurm.options.items()}
    with refusing(folder):
        executor = submitit.SlurmExecutor(folder.with_name(LOGS_FOLDER), max_num_timeout=MOST_REQUEUES)
        executor.update_parameters(
            job_name=job_name(folder),
            time=minutes,
            partition=slurm.partition,
            ntasks_per_node=1,
            cpus_per_task=settings.threads,
            gres=f"gpu:{gpus}" if gpus else None,
            signal_delay_s=WARNING_S,
            stderr_to_stdout=True,
            # Since Slurm 22.05, srun does not take this from sbatch.
            srun_args=[f"--cpus-per-task={settings.threads}"] if settings.threads else None,
            additional_parameters=options,
        )
        # On a shared node, a job that asked for no GPU may still see those of others.
        arch = settings.arch if gpus or settings.arch != "auto" else "cpu"
        there = replace(settings, folder=folder, arch=arch, deadline_s=math.inf, quiet=False)
        try:
            return executor.submit_array([_Job(share, there) for share in shares])
        except (submitit.core.utils.FailedJobError, submitit.core.utils.FailedSubmissionError) as error:
            raise SlurmError(f"Slurm refused the jobs: {str(error).strip()}") from None


@dataclass(frozen=True)
class _Job:
    cases: list[Case]
    settings: Settings

    def __call__(self) -> Outcomes:
        """Gives the failures that left no final result on disk."""
        from submitit import JobEnvironment

        if self.settings.arch in ("auto", "cuda"):
            find_cuda_driver()
        warning = signal.Signals[f"SIG{JobEnvironment.USR_SIG}"]
        warned = []

        def stop_first(*_: object) -> None:
            warned.append(True)
            signal.raise_signal(signal.SIGTERM)

        # On its warning submitit would requeue and exit at once, in the middle of a step.
        requeue = signal.signal(warning, stop_first)
        outcomes: Outcomes = {}
        try:
            with on_stop_signals(interrupt):
                run_locally(store.survey(self.cases, self.settings.folder), self.settings, outcomes, print)
        except KeyboardInterrupt:
            # Any other SIGTERM is a cancellation, or a pre-emption for which Slurm has requeued the job itself.
            if callable(requeue) and (warned or _is_in_grace_time(JobEnvironment().raw_job_id)):
                requeue(warning, None)
            raise SystemExit(128 + signal.SIGTERM) from None
        return {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str) or outcome.resumable}

    def checkpoint(self) -> Any:
        """What submitit requeues: the same job, which finds its checkpoints by itself."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def _is_in_grace_time(job_id: str) -> bool:
    """A job that is about to be pre-empted and leaves by itself would count as ended, and not be requeued."""
    rows = _squeue(f"--jobs={job_id}", "--states=RUNNING", "--Format=JobID:24,PreemptTime:40").splitlines()
    # An array's own number lists its other jobs too.
    return any(number == job_id and since not in ("N/A", "None") for number, since, *_ in map(str.split, rows))


def _queued(name: str) -> str:
    """How many jobs are in each state; empty if there are none. Not every cluster has the sacct that submitit asks."""
    states = _squeue("--array", f"--name={name}", "--format=%T").lower().split()
    return ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))


def _squeue(*options: str) -> str:
    command = ["squeue", "--me", "--noheader", *options]
    # A busy controller now and then fails to answer.
    for pause_s in QUEUE_RETRIES_S:
        time.sleep(pause_s)
        answer = subprocess.run(command, capture_output=True, text=True, check=False)
        if not answer.returncode:
            return answer.stdout
    raise SlurmError(f"cannot read Slurm's queue: {answer.stderr.strip()}")


def _wait(name: str, say: Say) -> None:
    began_s, said = time.monotonic(), ""
    try:
        while queued := _queued(name):
            if queued != said:
                say(f"Jobs: {(said := queued)}")
            time.sleep(min(max((time.monotonic() - began_s) / 10, 1.0), LONGEST_POLL_S))
    except KeyboardInterrupt:
        say(f"The jobs go on. Run this again to collect their results, or cancel them: scancel -n {name}")
        raise


def _failures(job: Any, say: Say) -> Outcomes:
    from submitit.core.utils import pickle_load

    answer: tuple[str, Any] = pickle_load(job.paths.result_pickle) if job.paths.result_pickle.exists() else ("", "")
    kind, value = answer
    if kind == "success":
        return value
    last_line = value.strip().rpartition("\n")[2]
    say(f"Job {job.job_id} did not finish; see {job.paths.stdout}" + (f": {last_line}" if last_line else ""))
    return {}
