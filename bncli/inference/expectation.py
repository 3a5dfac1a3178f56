"""What a fixed set of rows with blanks says under changing tables: the E step of EM."""

from collections.abc import Sequence

import numpy as np

from bncli.graph.dag import Parents
from bncli.graph.junction_tree import JunctionTree
from bncli.inference.memory import capacity_for_cases, check_memory
from bncli.inference.plan import flatten
from bncli.inference.sliced import Slicer
from bncli.model.dataset import Dataset
from bncli.native.rng import Seed


class Expectation:
    """Bound to its rows, so that memory need only hold their slices of the tree."""

    def __init__(self, data: Dataset, parents: Parents, tree: JunctionTree) -> None:
        capacity = capacity_for_cases(tree, data.cards, data.codes)
        check_memory(capacity, tree, [variable.name for variable in data.variables])
        self._slicer = Slicer(parents, data.cards, tree, capacity)
        self._codes = np.require(data.codes, requirements="W")
        self._weights = np.array(data.row_weights(), float)
        self.case_ns = self._slicer.case_ns(self._codes) if data.rows else 0.0

    def log_evidence(self, tables: Sequence[np.ndarray]) -> np.ndarray:
        return self._slicer.log_evidence(flatten(tables), self._codes)

    def counts(self, tables: Sequence[np.ndarray]) -> tuple[list[np.ndarray], float]:
        """Expected counts in the shapes of `tables`, and the log-likelihood."""
        cells, ll = self._slicer.expected_counts(flatten(tables), self._codes, self._weights)
        parts = np.split(cells, np.cumsum([table.size for table in tables])[:-1])
        return [part.reshape(table.shape) for part, table in zip(parts, tables, strict=True)], ll

    def draw(self, tables: Sequence[np.ndarray], times: np.ndarray, seed: Seed) -> np.ndarray:
        """`times[row]` copies of each row, their blanks drawn from the posterior."""
        return self._slicer.completions(flatten(tables), self._codes.repeat(times, 1), seed)
