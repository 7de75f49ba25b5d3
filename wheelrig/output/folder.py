"""The folder of one result: whether we may write to it, its lock, and what becomes of an earlier result.

Only files of the names that a run writes are ever moved or deleted, and only from a folder that holds our summary.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

CHANNELS_FILE = "channels.csv"
RESOLVED_FILE = "resolved.yaml"
SUMMARY_FILE = "summary.json"
_DATABASE_OR_PLOT = re.compile(r".+\.(SERIES|FRAMES)\.(txt|h5)|plot_\d+\.(gpl|png|pdf)")


class OutputError(Exception):
    """The results cannot go where they were asked to."""


def result_folders(out_dir: Path, names: Sequence[str]) -> list[Path]:
    """A folder for each run of a batch. If two share a name, all are numbered from 1."""
    # Some file systems ignore letter case.
    if len({name.casefold() for name in names}) == len(names):
        return [out_dir / name for name in names]
    return [out_dir / f"{name}-{number}" for number, name in enumerate(names, 1)]


def require_usable(folder: Path) -> None:
    """Refuse a folder that is someone else's or cannot be written. Changes nothing."""
    with refusing(folder):
        # The lock and the earlier results lie beside the folder, so its parent is written too.
        for place in (folder, folder.parent):
            nearest = next(path for path in (place, *place.parents) if os.path.lexists(path))
            if not nearest.is_dir():
                raise OutputError(f"cannot write results to {folder}: {nearest} is not a folder")
            if not os.access(nearest, os.W_OK | os.X_OK):
                raise OutputError(f"cannot write results to {folder}: no permission to write in {nearest}")
        if folder.exists() and any(folder.iterdir()) and not _holds_result(folder):
            raise OutputError(f"{folder} holds files that are not a wheelrig result; choose another folder with -o")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder. The system drops the lock if the process dies, so it is never stale."""
    lock = FileLock(folder.parent / f".{folder.name}.lock")
    with refusing(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise OutputError(f"another run is writing to {folder}; wait for it, or choose another -o") from None
    try:
        require_usable(folder)
        yield
    finally:
        lock.release()


def make_room(folder: Path, overwrite: bool) -> Path | None:
    """Clear a claimed folder of its earlier result; return where that went, if it was kept."""
    with refusing(folder):
        folder.mkdir(exist_ok=True)
        # The summary goes last: until then it marks the folder as ours, should we be killed half way.
        earlier = sorted(filter(_is_ours, folder.iterdir()), key=lambda path: path.name == SUMMARY_FILE)
        if overwrite or not earlier:
            for path in earlier:
                path.unlink()
            return None
        candidates = (folder.with_name(f"{folder.name}.old-{number}") for number in count(1))
        aside = next(path for path in candidates if not os.path.lexists(path))
        aside.mkdir()
        for path in earlier:
            path.rename(aside / path.name)
        return aside


def _is_ours(path: Path) -> bool:
    named = path.name in (CHANNELS_FILE, RESOLVED_FILE, SUMMARY_FILE) or _DATABASE_OR_PLOT.fullmatch(path.name)
    return bool(named) and path.is_file()


def _holds_result(folder: Path) -> bool:
    try:
        return "wheelrig" in json.loads((folder / SUMMARY_FILE).read_bytes())["versions"]
    except (OSError, ValueError, KeyError, TypeError):
        return False


@contextmanager
def refusing(folder: Path) -> Iterator[None]:
    """Report a file system's error as an OutputError."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write results to {folder}: {error}") from error
