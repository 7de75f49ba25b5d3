"""Copying chosen tiles between the pool and the host, so that looking at one world does not cost the whole batch."""

from typing import Any, NamedTuple

from compute.loops import for_each
from compute.runtime import ti
from compute.tables import read, write
from terrain.scm.model import TILE
from terrain.scm.state import Node

ANY_ARRAY = ti.types.ndarray()


class Copy(NamedTuple):
    nodes: Any
    stamps: Any
    numbers: Any
    host_nodes: Any  # the lasting columns of each node of each chosen tile, flat
    host_stamps: Any
    to_device: Any


@ti.kernel
def copy_tiles(
    nodes: ANY_ARRAY,
    stamps: ANY_ARRAY,
    numbers: ANY_ARRAY,
    host_nodes: ANY_ARRAY,
    host_stamps: ANY_ARRAY,
    to_device: int,
):
    for_each(chosen_nodes, copy_node, ti.static(Copy(nodes, stamps, numbers, host_nodes, host_stamps, to_device)))


@ti.func
def chosen_nodes(copy: ti.template()):
    return 0, copy.host_stamps.shape[0]


@ti.func
def copy_node(copy: ti.template(), item):
    size = ti.static(Node.lasting.size)
    node = copy.numbers[item // TILE**2] * TILE**2 + item % TILE**2
    if copy.to_device:
        given = ti.Vector([copy.host_nodes[item * size + k] for k in ti.static(range(size))])
        write(copy.nodes, node, Node.lasting, given)
        copy.stamps[node] = copy.host_stamps[item]
    else:
        lasting = read(copy.nodes, node, Node.lasting)
        for k in ti.static(range(size)):
            copy.host_nodes[item * size + k] = lasting[k]
        copy.host_stamps[item] = copy.stamps[node]
