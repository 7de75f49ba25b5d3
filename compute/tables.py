"""Tables of named columns in device memory, laid out to suit the back end.

A CPU reads a whole row from one cache line, so it stores row by row. A GPU reads one column of many rows at once, so
it stores column by column. Kernels go through `read` and `write` and are the same for both.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from compute.backends import backend
from compute.runtime import ti

# Taichi indexes arrays with 32 bits.
MAX_ELEMENTS = 2**31 - 1

DeviceArray = Any


@dataclass(frozen=True)
class Column:
    """A scalar, or `size` adjacent components of a vector."""

    first: int
    size: int

    @property
    def span(self) -> slice | int:
        """Where it is in the last axis of a host copy of its table."""
        return self.first if self.size == 1 else slice(self.first, self.first + self.size)


class Layout:
    """Hands out the columns of one table."""

    def __init__(self) -> None:
        self.width = 0

    def add(self, size: int = 1) -> Column:
        self.width += size
        return Column(self.width - size, size)

    def row(self, values: Mapping[Column, ArrayLike]) -> np.ndarray:
        """One row on the host; the columns that are not given are zero."""
        row = np.zeros(self.width)
        for column, value in values.items():
            row[column.span] = value
        return row


class _Rows(ti.VectorNdarray):
    """Taichi 1.7.4 frees an array of scalars when it is dropped, but never one of vectors."""

    __del__ = ti.ScalarNdarray.__del__


def by_rows() -> bool:
    return backend().on_cpu


def real_type() -> np.dtype:
    """The NumPy type of a kernel's `float`."""
    return np.dtype(backend().precision)


def allocate(rows: int, layout: Layout, dtype: type = float) -> DeviceArray:
    """A table of zeros."""
    if by_rows():
        return _Rows(layout.width, dtype, (rows,))
    return ti.ndarray(dtype, (layout.width, rows))


def upload(table: DeviceArray, rows: np.ndarray) -> None:
    """Replace a whole table by a host array of shape (rows, columns)."""
    if rows.shape != (table.shape + table.element_shape if by_rows() else table.shape[::-1]):
        raise ValueError(f"{rows.shape} is not the shape of this table")
    values = rows.astype(real_type() if rows.dtype.kind == "f" else np.int32)
    if by_rows():
        _fill_rows(table, np.ascontiguousarray(values))
    else:
        table.from_numpy(np.ascontiguousarray(values.T))


def filled(rows: np.ndarray, layout: Layout) -> DeviceArray:
    """A new table that holds a host array of shape (rows, columns)."""
    table = allocate(len(rows), layout, float if rows.dtype.kind == "f" else int)
    upload(table, rows)
    return table


def refilled(array: DeviceArray, words: np.ndarray) -> DeviceArray:
    """A flat array of integers that holds `words`: the one given, unless its length differs."""
    fitting = array if array.shape[0] == len(words) else ti.ndarray(int, len(words))
    fitting.from_numpy(words)
    return fitting


def download(table: DeviceArray) -> np.ndarray:
    """A host copy of a whole table, of shape (rows, columns)."""
    return table.to_numpy() if by_rows() else table.to_numpy().T


@ti.kernel
def _fill_rows(table: ti.types.ndarray(), rows: ti.types.ndarray()):
    """Taichi's own copy wakes the CPU's worker threads, which takes longer than copying a small table."""
    ti.loop_config(serialize=True)
    for row in range(table.shape[0]):
        for column in ti.static(range(table[row].n)):
            table[row][column] = rows[row, column]


@ti.func
def read(table: ti.template(), row, column: ti.template()):
    first, size = ti.static(column.first, column.size)
    if ti.static(by_rows()):
        if ti.static(size == 1):
            return table[row][first]
        else:
            return ti.Vector([table[row][first + k] for k in ti.static(range(size))])
    elif ti.static(size == 1):
        return table[first, row]
    else:
        return ti.Vector([table[first + k, row] for k in ti.static(range(size))])


@ti.func
def write(table: ti.template(), row, column: ti.template(), value):
    first, size = ti.static(column.first, column.size)
    if ti.static(size > 1):
        for k in ti.static(range(size)):
            if ti.static(by_rows()):
                table[row][first + k] = value[k]
            else:
                table[first + k, row] = value[k]
    elif ti.static(by_rows()):
        table[row][first] = value
    else:
        table[first, row] = value
