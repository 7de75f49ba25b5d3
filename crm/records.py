"""Moving particles between the working tables and plain records."""

from typing import NamedTuple

from compute.loops import for_each
from compute.runtime import ti
from compute.tables import DeviceArray, read, write
from crm.state import Label, Motion, Own, Record

# Each column of a record: its place there, and its table and column while it is on the device.
PLACES = (
    (Record.position, "motion", Motion.position),
    (Record.velocity, "motion", Motion.velocity),
    (Record.stress, "own", Own.stress),
    (Record.void, "own", Own.void),
    (Record.misfit, "own", Own.misfit),
    (Record.calm, "own", Own.calm),
    (Record.volume, "motion", Motion.volume),
    (Record.site, "own", Own.site),
    (Record.plastic_strain, "own", Own.plastic_strain),
    (Record.work, "own", Own.work),
    (Record.consolidation, "own", Own.consolidation),
)


@ti.func
def pack(soil: ti.template(), particle, row):
    for in_record, table, column in ti.static(PLACES):
        write(soil.records, row, in_record, read(ti.static(getattr(soil, table)), particle, column))
    write(soil.labels, row, Label.whole, read(soil.tags, particle, Label.whole))


@ti.func
def unpack(soil: ti.template(), row, particle):
    for in_record, table, column in ti.static(PLACES):
        write(ti.static(getattr(soil, table)), particle, column, read(soil.records, row, in_record))
    write(soil.tags, particle, Label.whole, read(soil.labels, row, Label.whole))


class Transfer(NamedTuple):
    motion: DeviceArray
    load: DeviceArray
    own: DeviceArray
    tags: DeviceArray
    records: DeviceArray
    labels: DeviceArray
    first: int
    size: int
    to_device: int


@ti.kernel
def transfer(
    motion: ti.types.ndarray(),
    load: ti.types.ndarray(),
    own: ti.types.ndarray(),
    tags: ti.types.ndarray(),
    records: ti.types.ndarray(),
    labels: ti.types.ndarray(),
    first: int,
    count: int,
    to_device: int,
):
    """Copy `count` records to or from the particles that start at `first`."""
    for_each(_rows, _copy, ti.static(Transfer(motion, load, own, tags, records, labels, first, count, to_device)))


@ti.func
def _rows(soil: ti.template()):
    return 0, soil.size


@ti.func
def _copy(soil: ti.template(), row):
    if soil.to_device:
        unpack(soil, row, soil.first + row)
    else:
        pack(soil, soil.first + row, row)
