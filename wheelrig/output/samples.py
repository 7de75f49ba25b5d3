"""The rows of one run as they arrive, and `channels.csv`."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from coupling.interface import Array
from wheelrig.channels import CHANNELS, Channel


def units_of(channels: Sequence[Channel]) -> dict[str, str]:
    """Of every column, in order."""
    return {"time": "s"} | {channel.name: channel.unit for channel in channels}


# Of the columns that every run has.
UNITS = units_of(CHANNELS)
COLUMNS = tuple(UNITS)
# As text, rows take many times their memory, and a resumed run writes all of them.
MOST_ROWS_AT_ONCE = 4096


class Samples:
    """A table that grows by half, so that adding an exchange's rows costs one small copy."""

    def __init__(self, columns: Sequence[str] = COLUMNS) -> None:
        self.columns = columns
        self._table = np.empty((0, len(columns)))
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def extend(self, rows: Array) -> None:
        end = self._count + len(rows)
        if end > len(self._table):
            earlier, self._table = self.rows, np.empty((end + end // 2, len(self.columns)))
            self._table[: self._count] = earlier
        self._table[self._count : end] = rows
        self._count = end

    def truncate(self, count: int) -> None:
        self._count = count

    @property
    def rows(self) -> Array:
        """(samples, columns), a view."""
        return self._table[: self._count]

    def channels(self, count: int | None = None) -> dict[str, Array]:
        """A view of each column by name, or of its first `count` samples."""
        return dict(zip(self.columns, self.rows[:count].T, strict=True))

    def compact(self) -> None:
        """Give up the room to grow, and make each column contiguous."""
        self._table = np.asfortranarray(self.rows)


class CsvLog:
    """A CSV file that catches up with a table. Numbers are written in full, so they read back to the same bits.

    The file is open only while it is written, since a batch may have more worlds than a process has file handles.
    """

    def __init__(self, path: Path, columns: Sequence[str] = COLUMNS) -> None:
        self._path = path
        self._written = 0
        path.write_text(",".join(columns) + "\n", encoding="utf-8", newline="\n")
        self._whole_bytes = path.stat().st_size

    def catch_up(self, samples: Samples) -> None:
        while len(fresh := samples.rows[self._written :][:MOST_ROWS_AT_ONCE]):
            self._append(fresh)

    def _append(self, fresh: Array) -> None:
        text = "".join(",".join(map(repr, row)) + "\n" for row in fresh.tolist()).encode()
        try:
            with self._path.open("ab") as file:
                file.write(text)
        except OSError:
            # Half a row would read as a wrong number, and a second try would double the rows before it.
            os.truncate(self._path, self._whole_bytes)
            raise
        self._written += len(fresh)
        self._whole_bytes += len(text)


def read_channels(path: Path) -> dict[str, Array]:
    names, *lines = path.read_text(encoding="utf-8").splitlines()
    columns = names.split(",")
    rows = np.loadtxt(lines, delimiter=",", ndmin=2) if lines else np.zeros((0, len(columns)))
    return dict(zip(columns, rows.T.copy(), strict=True))
