"""The order in which one question eliminates its variables, and what that will cost."""

import heapq
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bncli.graph.dag import weight

_HOPELESS = 10**15  # entries; counting stops here, as the next steps would be slow too


class Ordering(NamedTuple):
    order: list[int]  # cut short if hopeless
    entries: int  # of all the tables that elimination builds


def order_stages(
    scopes: Iterable[Sequence[int]],
    cards: Sequence[int],
    stages: Sequence[Sequence[int]],
    kept: Sequence[int],
    preferred: Sequence[int] | None = None,
) -> Ordering:
    """Eliminate stage after stage: in the `preferred` order, or else the smallest table first."""
    neighbours: dict[int, set[int]] = {v: {v} for stage in (*stages, kept) for v in stage}
    for scope in scopes:
        for v in scope:
            neighbours[v].update(scope)
    size = {v: math.prod([cards[u] for u in around]) for v, around in neighbours.items()}
    priority = size if preferred is None else {v: step for step, v in enumerate(preferred)}
    order, entries = [], weight(kept, cards)
    for stage in stages:
        waiting, queue = set(stage), sorted((priority[v], v) for v in stage)
        while waiting:
            key, v = heapq.heappop(queue)
            if v not in waiting or key != priority[v]:
                continue
            waiting.remove(v)
            order.append(v)
            entries += size[v]
            if entries > _HOPELESS:
                return Ordering(order, entries)
            around = neighbours.pop(v) - {v}
            for u in around:
                fill = around - neighbours[u]
                neighbours[u] |= fill
                neighbours[u].remove(v)
                size[u] = size[u] // cards[v] * math.prod([cards[w] for w in fill])
                if u in waiting:
                    heapq.heappush(queue, (priority[u], u))
    return Ordering(order, entries)
