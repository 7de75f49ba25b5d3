"""One case of a sweep, and the name by which it is found again."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from coupling.interface import Array
from wheelrig import __version__
from wheelrig.checkpoints.identity import fingerprint, identity_of
from wheelrig.output.folder import CHANNELS_FILE
from wheelrig.output.result import Result
from wheelrig.output.samples import read_channels
from wheelrig.spec import Specification

Status = Literal["completed", "failed", "invalid", "unfinished"]

_NAME_LETTERS = 12


@dataclass(frozen=True, eq=False)
class Case:
    """What was asked, and what came of it."""

    inputs: dict[str, Any]  # the keys that this case changes
    labels: dict[str, str] = field(default_factory=dict)  # a design's name and remarks
    spec: Specification | None = field(default=None, repr=False)  # None if it is invalid
    name: str = ""  # of its folder; cases that mean the same have the same
    status: Status = "unfinished"
    reason: str = ""
    result: Result | None = field(default=None, repr=False)
    batch_key: Hashable = field(default=None, repr=False)

    def mean(self, channel: str) -> float:
        """The steady mean; NaN unless the case completed and has a steady state."""
        return self.result.steady[channel].mean if self.has_steady(channel) and self.result else math.nan

    def ci95(self, channel: str) -> float:
        """Half the width of that mean's 95 % interval."""
        return self.result.steady[channel].ci95 if self.has_steady(channel) and self.result else math.nan

    def has_steady(self, channel: str) -> bool:
        return self.status == "completed" and self.result is not None and channel in self.result.steady

    @cached_property
    def channels(self) -> dict[str, Array]:
        """The time series. If they were written, they are read when first asked for."""
        if self.result is None or self.result.folder is None:
            return self.result.channels if self.result else {}
        return read_channels(self.result.folder / CHANNELS_FILE)


def name_of(spec: Specification, tolerance: float | None) -> str:
    """It stands for all that decides the result, the content of meshes and beds included."""
    return fingerprint(identity_of(spec, tolerance) | {"wheelrig": __version__})[:_NAME_LETTERS]
