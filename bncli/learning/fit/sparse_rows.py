"""Complete rows as lists of the cells in which they depart from each table's usual one.

In sparse data those are few.
"""

from typing import NamedTuple

import numpy as np

from bncli.learning.fit.cells import CellLayout
from bncli.model.dataset import Dataset
from bncli.native.arrays import Codes, Float1, Index1, Int1
from bncli.native.kernels import kernel
from bncli.native.threads import map_threads, split

_BLOCK_ROWS, _CODES_PER_SLICE = 256, 2_000_000
_SAMPLED_ROWS = 200  # to judge which states are commonest, which affects only the speed
_index = np.uint64


class SparseRows(NamedTuple):
    first: Int1  # where each row begins in `cells`
    cells: Index1
    weights: Float1


class Families(NamedTuple):
    cards: Int1
    first_parent: Int1
    parents: Int1
    first_cell: Int1
    usual: Int1  # each table's cell at the commonest states


def families_of(data: Dataset, layout: CellLayout) -> Families:
    graph = np.array(layout.cards), layout.first_parent, layout.flat_parents, layout.first_cell
    families = Families(*graph, np.full(len(data.cards), -1))
    some = data.codes[:, :: 1 + data.rows // _SAMPLED_ROWS]
    commonest = np.array([[np.bincount(c, minlength=1).argmax()] for c in some], some.dtype)
    return families._replace(
        usual=sparse_rows(families, commonest, np.ones(1)).cells.astype(np.int64)
    )


def sparse_rows(families: Families, codes: np.ndarray, weights: np.ndarray) -> SparseRows:
    """One pass counts each row's cells, and a second writes them."""
    codes, first = np.require(codes, requirements="W"), np.zeros(codes.shape[1] + 2, np.int64)

    def run(cells: np.ndarray, places: np.ndarray) -> None:
        def block(part: slice) -> None:
            index = np.empty(_BLOCK_ROWS, np.uint32)
            _list_cells(families, codes, part.start, part.stop, index, places, cells)

        map_threads(block, split(codes.shape[1], 1 + codes.size // _CODES_PER_SLICE))

    run(np.empty(0, np.uint32), first[2:])
    np.cumsum(first, out=first)
    cells = np.empty(first[-1], np.uint32)
    run(cells, first[1:-1])  # which moves each row's place on to that of the next
    return SparseRows(first[:-1], cells, np.array(weights, float))


@kernel
def _list_cells(
    families: Families,
    codes: Codes,
    first: int,
    last: int,
    index: Index1,
    places: Int1,
    cells: Index1,
) -> None:
    """Write each row's unusual cells from its place onwards; with no `cells`, only count them."""
    for start in range(first, last, len(index)):
        stop = min(start + len(index), last)
        for v in range(len(codes)):
            for i in range(stop - start):
                index[i] = codes[v, _index(start + i)]
            for u in families.parents[families.first_parent[v] : families.first_parent[v + 1]]:
                states = np.uint32(families.cards[u])
                for i in range(stop - start):
                    index[i] = index[i] * states + np.uint32(codes[u, _index(start + i)])
            for i in range(stop - start):
                cell = families.first_cell[v] + index[i]
                if cell != families.usual[v]:
                    if len(cells):
                        cells[places[start + i]] = cell
                    places[start + i] += 1
