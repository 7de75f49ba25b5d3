"""The order of the rows in the factorisation, whose cost grows with the distance between rows that share a body."""

from collections.abc import Sequence
from functools import lru_cache

# A joint, motor or spring: the moving bodies that it joins, and its number of rows
Group = tuple[frozenset[int], int]


def first_neighbours(groups: Sequence[Group]) -> list[int]:
    """For each group, the first row that shares a moving body with it, or else its own first row."""
    first_rows: dict[int, int] = {}
    result, row = [], 0
    for bodies, count in groups:
        result.append(min([first_rows.setdefault(body, row) for body in bodies], default=row))
        row += count
    return result


def _cost(groups: Sequence[Group]) -> float:
    total, row = 0.0, 0
    for (_, count), first in zip(groups, first_neighbours(groups), strict=True):
        width = row + count / 2 - first
        total += count * width * (width + 30)  # Each entry also takes part in forming the matrix and in every solve.
        row += count
    return total


@lru_cache(maxsize=64)
def cheap_order(groups: tuple[Group, ...]) -> tuple[int, ...]:
    """The given order, or a cheaper one that grows from some body by always opening as few rows as it can."""
    bodies = sorted(frozenset().union(*(each for each, _ in groups)))
    orders = [tuple(range(len(groups))), *(_grown_from(body, groups) for body in bodies)]
    return min(orders, key=lambda order: _cost([groups[index] for index in order]))


def _grown_from(seed: int, groups: tuple[Group, ...]) -> tuple[int, ...]:
    """After Sloan (1986): the rows that wait on the bodies reached so far are the width of the envelope."""
    reached, left, order = {seed}, list(range(len(groups))), []

    def growth(index: int) -> tuple[int, int]:
        bodies, count = groups[index]
        new = bodies - reached
        opened = sum(rows for others, rows in (groups[each] for each in left) if others & new and not others & reached)
        return not bodies & reached, opened - count if new else -(10**6)

    while left:
        order.append(min(left, key=growth))
        left.remove(order[-1])
        reached |= groups[order[-1]][0]
    return tuple(order)
