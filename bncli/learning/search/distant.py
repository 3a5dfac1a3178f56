"""Ruling out the additions that span too much of the junction tree to pay, without compiling."""

import numpy as np

from bncli.graph.growth import Growth, bound_growth, new_growth
from bncli.graph.incremental import Compiler
from bncli.graph.marking import ADD, AtomTree
from bncli.native.arrays import Float1, Int2
from bncli.native.kernels import kernel

_MANY_OF_ONE_CHILD = 6  # for fewer edits, a walk over the tree saves no time


def without_distant(
    compiler: Compiler, price: tuple[float, float], edits: np.ndarray, fits: np.ndarray, gain: float
) -> tuple[np.ndarray, np.ndarray]:
    """The edits that may reach `gain`, and their fits. Edits come child by child, and are moved.

    `price` is what an entry costs, and how many the budget has left.
    """
    growth = new_growth(compiler.tree, compiler.graphs.cards)
    kept = _keep_near(compiler.tree, growth, price, edits, fits, gain)
    return edits[:kept], fits[:kept]


@kernel
def _keep_near(
    tree: AtomTree,
    growth: Growth,
    price: tuple[float, float],
    edits: Int2,
    fits: Float1,
    gain: float,
) -> int:
    start, kept, (cost, slack) = 0, 0, price
    while start < len(edits):
        child, stop, peak = edits[start, 0], start, 0.0
        while stop < len(edits) and edits[stop, 0] == child:
            peak, stop = max(peak, fits[stop]), stop + 1
        if stop - start >= _MANY_OF_ONE_CHILD:
            bound_growth(tree, growth, child, min(peak / cost if cost > 0 else np.inf, slack) + 1)
        for i in range(start, stop):
            parent, kind, fit = edits[i, 1], edits[i, 2], fits[i]
            if kind == ADD and stop - start >= _MANY_OF_ONE_CHILD:
                least = growth.least[parent]
                if least > slack or fit - cost * max(least, 0.0) < gain:
                    continue
            edits[kept, 0], edits[kept, 1], edits[kept, 2] = child, parent, kind
            fits[kept], kept = fit, kept + 1
        start = stop
    return kept
