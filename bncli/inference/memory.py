"""The memory that propagation needs, known before anything is allocated."""

import math
from collections.abc import Sequence

import numpy as np

from bncli.errors import TooLarge, listing
from bncli.graph.dag import weight
from bncli.graph.junction_tree import JunctionTree
from bncli.inference.plan import separators
from bncli.inference.potentials import Capacity
from bncli.model.network import count_text
from bncli.native.quotas import free_bytes
from bncli.native.threads import split, thread_count
from bncli.spelling import spelled

_CELLS_AT_ONCE = 4_000_000
_NEGLIGIBLE = 8_000_000  # bytes; asking what is free takes longer than a query of this size


def whole_capacity(tree: JunctionTree, cards: Sequence[int]) -> Capacity:
    """Capacity for any case."""
    shared = sum(weight(separator, cards) for separator in separators(tree))
    return Capacity(tree.size, shared, max(tree.weights))


def capacity_for_cases(tree: JunctionTree, cards: Sequence[int], codes: np.ndarray) -> Capacity:
    """Capacity for these cases only. With few blanks, that is little even in a huge tree."""
    bits, needs = np.log2(cards)[:, None], np.ones(len(Capacity._fields))
    for part in split(codes.shape[1], 1 + codes.size // _CELLS_AT_ONCE):
        blank_bits = (codes[:, part] < 0) * bits
        cliques, shared = (
            np.exp2(np.array([blank_bits[list(group)].sum(0) for group in groups]).clip(max=900))
            for groups in (tree.cliques, separators(tree))
        )
        most = [sizes.max(initial=0) for sizes in (cliques.sum(0), shared.sum(0), cliques)]
        needs = np.maximum(needs, most)
    return Capacity(*(math.ceil(need * (1 + 1e-9)) for need in needs))


def check_memory(capacity: Capacity, tree: JunctionTree, names: Sequence[str]) -> None:
    if capacity.bytes > _NEGLIGIBLE and capacity.bytes > (free := free_bytes()):
        heaviest = tree.cliques[tree.weights.index(max(tree.weights))]
        raise TooLarge(
            f"exact inference needs {count_text(capacity.bytes)} bytes of memory, and {free:,} are "
            f"free: the junction tree has {count_text(tree.size)} entries, and its largest clique "
            f"has {len(heaviest):,} variables ({listing(names[v] for v in heaviest)}). "
            f"To get a smaller tree, learn with {spelled('max_size')}"
        )


def threads_that_fit(capacity: Capacity) -> int:
    """All threads if there is ample memory for each to have its own tables, else one."""
    threads = thread_count()
    ample = 2 * (threads + 1) * capacity.bytes
    return threads if threads * capacity.bytes <= _NEGLIGIBLE or ample <= free_bytes() else 1
