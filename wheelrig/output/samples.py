"""The rows of one run as they arrive, and `channels.csv`."""

from pathlib import Path

import numpy as np

from coupling.interface import Array
from wheelrig.channels import CHANNELS

UNITS = {"time": "s"} | {channel.name: channel.unit for channel in CHANNELS}
COLUMNS = tuple(UNITS)


class Samples:
    """A table that grows by doubling, so that adding an exchange's rows costs one small copy."""

    def __init__(self) -> None:
        self._table = np.empty((1024, len(COLUMNS)))
        self._count = 0

    def extend(self, rows: Array) -> None:
        end = self._count + len(rows)
        if end > len(self._table):
            self._table = np.concatenate([self.rows, np.empty((end, len(COLUMNS)))])
        self._table[self._count : end] = rows
        self._count = end

    @property
    def rows(self) -> Array:
        """(samples, columns), a view."""
        return self._table[: self._count]

    def channels(self) -> dict[str, Array]:
        """A copy of each column, by name."""
        return dict(zip(COLUMNS, self.rows.T.copy(), strict=True))


class CsvLog:
    """A CSV file that catches up with a table. Numbers are written in full, so they read back to the same bits.

    The file is open only while it is written, since a batch may have more worlds than a process has file handles.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._written = 0
        path.write_text(",".join(COLUMNS) + "\n", encoding="utf-8", newline="\n")

    def catch_up(self, samples: Samples) -> None:
        fresh = samples.rows[self._written :]
        if not len(fresh):
            return
        # Counted first: after a write that failed half way, a second try would double rows.
        self._written += len(fresh)
        with self._path.open("a", encoding="utf-8", newline="\n") as file:
            file.write("".join(",".join(map(repr, row)) + "\n" for row in fresh.tolist()))
