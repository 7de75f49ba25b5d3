"""A prefix sum for counting sorts, in two device tasks on any back end. (Taichi's own does not run on the CPU.)

The counts are cut into chunks and the chunks into groups. The first task totals both; the second gives each chunk
its offset from those totals. Clear every chunk before counting.
"""

from compute.runtime import ti

CHUNK = 32
GROUP = 128


def padded(count: int) -> int:
    """The length to allocate for `count` counts: whole groups, with room for the grand total after the last count."""
    return (count // (CHUNK * GROUP) + 1) * CHUNK * GROUP


def totals_length(count: int) -> int:
    """The length of the scratch array: a total for each chunk, then one for each group."""
    return padded(count) // CHUNK + padded(count) // (CHUNK * GROUP)


@ti.func
def chunk_count(count):
    return count // CHUNK + 1


@ti.func
def total_chunk(counts: ti.template(), totals: ti.template(), chunk):
    total = 0
    for k in range(CHUNK):
        total += counts[chunk * CHUNK + k]
    totals[chunk] = total
    if total > 0:
        ti.atomic_add(totals[counts.shape[0] // CHUNK + chunk // GROUP], total)


@ti.func
def offset_chunk(counts: ti.template(), totals: ti.template(), chunk):
    """Replace each count of a chunk by the sum of all counts before it."""
    offset = 0
    for group in range(chunk // GROUP):
        offset += totals[counts.shape[0] // CHUNK + group]
    for earlier in range(chunk // GROUP * GROUP, chunk):
        offset += totals[earlier]
    for k in range(CHUNK):
        count = counts[chunk * CHUNK + k]
        counts[chunk * CHUNK + k] = offset
        offset += count


@ti.func
def clear_chunk(counts: ti.template(), totals: ti.template(), chunk):
    for k in range(CHUNK):
        counts[chunk * CHUNK + k] = 0
    if chunk % GROUP == 0:
        totals[counts.shape[0] // CHUNK + chunk // GROUP] = 0
