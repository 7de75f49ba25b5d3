"""The table of neighbour lists: a row of fixed width for each particle and marker."""

from compute.backends import backend
from compute.runtime import ti
from compute.tables import DeviceArray

GPU_BATCH = 8


def allocate(rows: int, width: int) -> DeviceArray:
    return ti.ndarray(int, (rows, width) if backend().on_cpu else (width, rows))


@ti.func
def room(table: ti.template()):
    """Rows and width."""
    return table.shape[0 if ti.static(backend().on_cpu) else 1], table.shape[1 if ti.static(backend().on_cpu) else 0]


@ti.func
def neighbour(table: ti.template(), row, slot):
    if ti.static(backend().on_cpu):
        return table[row, slot]
    else:
        return table[slot, row]


def batch_size() -> int:
    """How many neighbours to fetch at once. A GPU thread would otherwise wait out each load in turn."""
    return 1 if backend().on_cpu else GPU_BATCH


@ti.func
def batch_count(begin, end):
    return (end - begin + ti.static(batch_size() - 1)) // ti.static(batch_size())


@ti.func
def batch(table: ti.template(), row, begin, end, index):
    """One batch of the neighbours in slots `begin` to `end`, and for each a factor: 1, or 0 for a filler."""
    size = ti.static(batch_size())
    first = begin + index * size
    others = ti.Vector([neighbour(table, row, first)] * size)
    present = ti.Vector([1.0] * size)
    for k in ti.static(range(1, size)):
        others[k] = neighbour(table, row, ti.min(first + k, end - 1))
        present[k] = ti.select(first + k < end, 1.0, 0.0)
    return others, present


@ti.func
def offer(table: ti.template(), row, slot, candidate, wanted):
    """Put a candidate in a slot if it is wanted. Unwanted ones may be put there too, for the next to overwrite."""
    if ti.static(backend().on_cpu):
        # A CPU stores faster than it recovers from a mispredicted branch.
        table[row, slot] = candidate
    elif wanted:
        table[slot, row] = candidate
