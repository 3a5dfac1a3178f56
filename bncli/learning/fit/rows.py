"""Training rows, divided by whether they have blanks."""

from functools import cached_property

import numpy as np

from bncli.graph.dag import Dag
from bncli.model.dataset import MISSING, Dataset
from bncli.progress import note
from bncli.scoring.counting import Counter
from bncli.scoring.criteria import family_counts
from bncli.scoring.merging import merged


class TrainingRows:
    """Data split into its complete rows, which are counted once, and the rest."""

    def __init__(self, data: Dataset) -> None:
        counted, blank = data.row_weights() > 0, data.codes.min(0) == MISSING
        self.data = data
        self.complete = Counter(data.take_rows(counted & ~blank))
        self.partial = data.take_rows(counted & blank)

    @cached_property
    def distinct(self) -> Dataset:
        """The complete rows, with equal ones merged."""
        return merged(self.complete.data) if self.complete.data.rows else self.complete.data

    @cached_property
    def frequencies(self) -> list[np.ndarray]:
        """Of each variable's states, none of them zero."""
        counts = self.available_counts(((),) * len(self.data.cards))
        return [(each + 0.5) / (each + 0.5).sum() for each in counts]

    def available_counts(self, parents: Dag) -> list[np.ndarray]:
        """Each family's counts over the rows that have all of it."""
        partial, weights = self.partial, self.partial.row_weights()
        tables = family_counts(self.complete, parents)
        for v, table in enumerate(tables if partial.rows else ()):
            codes = partial.codes[[*parents[v], v]]
            known = codes.min(0) != MISSING
            np.add.at(table, tuple(codes[:, known]), weights[known])
        return tables


def training_rows(data: Dataset) -> TrainingRows:
    note_blanks(data)
    return TrainingRows(data)


def note_blanks(data: Dataset) -> None:
    if not data.complete:
        blanks = sum(int((column == MISSING).sum()) for column in data.codes)
        rows = int((data.codes.min(0) == MISSING).sum())
        cells = f"{blanks:,} cells are" if blanks > 1 else "1 cell is"
        note(f"using every row, by EM: {cells} missing, in {rows:,} of the {data.rows:,} rows")
