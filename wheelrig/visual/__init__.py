"""Seeing a run: the live window, saved images, field files, and pictures made from those. Light to import."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from wheelrig.spec import Specification

if TYPE_CHECKING:
    from wheelrig.simulation import Simulation

FIELDS_FILE = "fields.vtkhdf"
IMAGES_FOLDER = "images"


class Watcher(Protocol):
    """Looks at a simulation between its advances, and never changes it."""

    notes: Sequence[str]  # for the user at start-up

    def after_advance(self) -> None: ...

    def flush(self) -> None:
        """Make all that was seen so far safe on disk."""

    def close(self) -> None: ...


def watch(
    specs: Sequence[Specification],
    simulation: "Simulation",
    folders: Sequence[Path],
    show: bool,
    resumed_at_s: float | None,
) -> list[Watcher]:
    """The watchers that the specifications ask for. `folders` is empty if nothing is written."""
    return []


def preview(spec: Specification, file: Path) -> None:
    """Draw the wheel on its bed, as a run would start."""
    raise NotImplementedError
