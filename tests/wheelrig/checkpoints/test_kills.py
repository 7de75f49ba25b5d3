"""Real processes, killed at random moments or left without room."""

import json
import random
import resource
import shutil
import subprocess
import time
from contextlib import suppress

import pytest

from wheelrig.checkpoints.files import read_state

OFTEN = ("--resume", "--checkpoint-interval", "0.002")
LONG = pytest.mark.long
OTHERS = ("tire", "rigid", "granular", "crm")


def rows_saved(folder):
    path = folder / "checkpoint.h5"
    return len(read_state(path, "checkpoint")["outputs"]["rows"]) if path.exists() else 0


def started(command):
    """The process, once it has built its simulation or has nothing to do."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    while (line := process.stdout.readline()) and not line.startswith("Back end"):
        pass
    return process


@pytest.mark.parametrize(
    ("case", "kills"),
    [("scm", 2), *(pytest.param(kind, 10, marks=LONG) for kind in ("scm", *OTHERS))],
    indirect=["case"],
)
def test_kills_lose_nothing_past_the_last_checkpoint(case, kills, tmp_path):
    began_s = time.perf_counter()
    with started(case.command(tmp_path / "unbroken", *OFTEN)) as process:
        built_s = time.perf_counter()
        process.stdout.read()
    working_s, unbroken = time.perf_counter() - built_s, case.outcome(tmp_path / "unbroken")

    command, folder = case.command(tmp_path / "killed", *OFTEN), tmp_path / "killed" / case.file.stem
    dice, saved = random.Random(f"{case.file.stem} {kills}"), 0
    while kills:
        in_set_up = dice.random() < 0.15
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) if in_set_up else started(command) as process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(dice.uniform(0, built_s - began_s if in_set_up else working_s / 2))
            process.kill()
        kills -= process.returncode == -9
        assert process.returncode in (0, -9)
        summary = folder / "summary.json"
        if summary.exists() and json.loads(summary.read_text())["status"] == "completed":
            subprocess.run(command, check=True, capture_output=True)
            assert case.outcome(folder.parent) == unbroken
            shutil.rmtree(folder)
            saved = 0
        assert rows_saved(folder) >= saved
        saved = rows_saved(folder)
    subprocess.run(command, check=True, capture_output=True)
    assert case.outcome(folder.parent) == unbroken
    assert [path.name for path in folder.parent.glob("[!.]*")] == [folder.name]


@pytest.mark.parametrize("case", ["scm", *(pytest.param(kind, marks=LONG) for kind in OTHERS)], indirect=True)
def test_a_disk_that_fills_loses_nothing_past_the_last_checkpoint(case, tmp_path):
    case.run(out_dir=tmp_path / "unbroken")
    command, folder = case.command(tmp_path / "full", *OFTEN), tmp_path / "full" / case.file.stem
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while not (folder / "checkpoint.h5").exists() and process.poll() is None:
            time.sleep(0.001)
        # From now on no file can grow past this.
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (9000, 9000))
        errors = process.stderr.read()
    assert process.returncode == 3 and "cannot write the results" in errors and "Traceback" not in errors
    assert rows_saved(folder) > 0 and (folder / "channels.csv").read_text().endswith("\n")
    case.run(out_dir=folder.parent, resume=True)
    assert case.outcome(folder.parent) == case.outcome(tmp_path / "unbroken")
