"""Replacing a file in one step, so that neither a reader nor a kill ever meets half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write. The caller holds the folder's lock, so a draft that a killed run left is just reused."""
    draft = draft_of(path)
    try:
        yield draft
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Wait until a file is on the disk. A network file system reports a full disk only now."""
    with path.open("ab") as file:
        os.fsync(file.fileno())
