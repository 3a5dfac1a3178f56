"""What a model remembers of the counts that its tables were fitted to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bncli.errors import InputError


@dataclass(frozen=True, eq=False)
class Experience:
    """Row by row, a table times its `totals` gives the parameters of a Dirichlet posterior.

    `totals[v]` has the shape of table v without its last axis. `rows` is what the whole is worth:
    the rows counted, and those that a prior stood for. `pseudo_count` is what smoothing added to
    each cell. It is None if the prior was somebody's tables, which are a belief and no smoothing.
    """

    totals: tuple[np.ndarray, ...]
    rows: float
    pseudo_count: float | None

    @classmethod
    def of_counts(
        cls, counts: Sequence[np.ndarray], rows: float, pseudo_count: float | None
    ) -> "Experience":
        totals = tuple(np.asarray((table + (pseudo_count or 0)).sum(-1)) for table in counts)
        return cls(totals, float(rows), pseudo_count)

    def to_json(self) -> dict[str, Any]:
        totals = [each.ravel().tolist() for each in self.totals]
        return {"rows": self.rows, "pseudo_count": self.pseudo_count, "totals": totals}

    @classmethod
    def from_json(cls, stored: Any, tables: Sequence[np.ndarray]) -> "Experience":
        refusal = InputError(
            "learned.experience does not fit the tables; if they were edited, delete that key"
        )
        try:
            pairs = zip(stored["totals"], tables, strict=True)
            totals = tuple(np.array(each, float).reshape(table.shape[:-1]) for each, table in pairs)
            rows, added = float(stored["rows"]), stored["pseudo_count"]
            pseudo_count = None if added is None else float(added)
        except (KeyError, TypeError, ValueError):
            raise refusal from None
        numbers = np.concatenate([[rows, pseudo_count or 0], *(each.ravel() for each in totals)])
        if not (rows > 0 and numbers.min() >= 0 and numbers.max() < math.inf):
            raise refusal
        return cls(totals, rows, pseudo_count)
