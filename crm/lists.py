"""The table of neighbour lists: a row of fixed width for each active particle and marker."""

from compute.runtime import ti
from compute.tables import DeviceArray, by_rows


def allocate(rows: int, width: int) -> DeviceArray:
    return ti.ndarray(int, (rows, width) if by_rows() else (width, rows))


@ti.func
def room(table: ti.template()):
    """Rows and width."""
    return table.shape[0 if ti.static(by_rows()) else 1], table.shape[1 if ti.static(by_rows()) else 0]


@ti.func
def neighbour(table: ti.template(), row, slot):
    if ti.static(by_rows()):
        return table[row, slot]
    else:
        return table[slot, row]


@ti.func
def offer(table: ti.template(), row, slot, candidate, wanted):
    """Put a candidate in a slot if it is wanted. Unwanted ones may be put there too, for the next to overwrite."""
    if ti.static(by_rows()):
        # A CPU stores faster than it recovers from a mispredicted branch.
        table[row, slot] = candidate
    elif wanted:
        table[slot, row] = candidate
