"""The cells of a graph's tables, laid out as the kernels for a hidden variable take them."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from bncli.graph.dag import Dag


class CellLayout:
    """Kernels see all tables end to end, each as [child, parents..., hidden state].

    A network has them as [parents..., hidden state, child], then the hidden variable's own table.
    With one hidden state, it has neither that axis nor that table.
    """

    def __init__(self, parents: Dag, cards: Sequence[int], states: int) -> None:
        self.parents, self.cards, self.states = parents, tuple(cards), states
        shapes = [
            (*(cards[u] for u in others), states, cards[v]) for v, others in enumerate(parents)
        ]
        orders = list(map(cache(_child_first), shapes))
        starts = np.cumsum([0, *map(len, orders)])
        self.first_cell = starts // states
        self.first_parent = np.cumsum([0, *map(len, parents)])
        self.flat_parents = np.array([u for others in parents for u in others], np.int64)
        self._order = np.concatenate(orders) + starts[:-1].repeat(np.diff(starts))
        self._inverse = np.empty_like(self._order)
        self._inverse[self._order] = np.arange(len(self._order))
        if states == 1:
            shapes = [(*shape[:-2], shape[-1]) for shape in shapes]
        self._pieces = list(zip(starts.tolist(), starts[1:].tolist(), shapes, strict=False))

    def for_kernels(self, tables: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The cells of the observed variables' tables, and those of the hidden variable's."""
        if isinstance(tables, _Tables) and tables.layout is self:
            return tables.cells, tables.hidden
        cells = np.concatenate([table.ravel() for table in tables[: len(self.cards)]])
        return cells.take(self._order), tables[-1] if self.states > 1 else np.ones(1)

    def for_network(self, cells: np.ndarray, hidden: np.ndarray) -> Sequence[np.ndarray]:
        """The inverse of `for_kernels`."""
        return _Tables(self, cells, hidden)

    def _unpacked(self, cells: np.ndarray, hidden: np.ndarray) -> list[np.ndarray]:
        cells = cells.take(self._inverse)
        tables = [cells[start:stop].reshape(shape) for start, stop, shape in self._pieces]
        return [*tables, hidden] if self.states > 1 else tables


class _Tables(Sequence[np.ndarray]):
    """Rearranged only when looked at, which in most of EM's iterations they are not."""

    def __init__(self, layout: CellLayout, cells: np.ndarray, hidden: np.ndarray) -> None:
        self.layout, self.cells, self.hidden = layout, cells, hidden
        self._tables: list[np.ndarray] = []

    def __len__(self) -> int:
        return len(self.layout.cards) + (self.layout.states > 1)

    def __getitem__(self, v):  # type: ignore[no-untyped-def]
        self._tables = self._tables or self.layout._unpacked(self.cells, self.hidden)
        return self._tables[v]


def _child_first(shape: tuple[int, ...]) -> np.ndarray:
    return np.moveaxis(np.arange(np.prod(shape)).reshape(shape), -1, 0).ravel()
