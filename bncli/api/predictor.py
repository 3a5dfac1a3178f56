"""The result of `predict` for one batch of rows after another."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from bncli.api.columns import check_columns
from bncli.api.filling import filled_frame, guesses_for
from bncli.api.logs import keeps_rows
from bncli.api.predicted_columns import headings, predicted_columns
from bncli.api.series import Crossings, filter_for, filtered_guesses
from bncli.errors import InputError, suggestion
from bncli.inference.propagator import Posteriors, Propagator
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.variable import first_repeated, position_of
from bncli.progress import note
from bncli.spelling import spelled
from bncli.tables.frames import categorical, frame_of, names_of
from bncli.tables.table import Table

if TYPE_CHECKING:
    from bncli.inference.filtering.filter import Filter


class Request(NamedTuple):
    """As for `predict`. With `keep_text`, filling leaves numbers spelt as they were."""

    targets: Sequence[str] = ()
    fill: bool = False
    interval: float = 0.9
    keep: Sequence[str] = ()
    unknown: str = "error"
    keep_text: bool = False
    ahead: int | None = None


class Predictor:
    def __init__(self, network: Network, request: Request) -> None:
        self._positions = {name: v for v, name in enumerate(network.names)}
        self._network, self._request = network, request
        self.targets, self._keep = request.targets, request.keep
        self._wanted = [position_of(target, self._positions) for target in self.targets]
        own = [name for v in self._wanted for name in headings(network.variables[v])]
        if (name := first_repeated([*self._keep, *own, "log_evidence", "status"])) is not None:
            raise InputError(f"the result has its own column {name!r}; rename the one to keep")
        self._measured = [v for v in self._wanted if network.variables[v].measurement]
        self._engine: Filter | Propagator = (
            filter_for(network, self._wanted) if network.series else Propagator(network)
        )
        self._crossings = Crossings()
        self.rows = self._impossible = self._first_impossible = 0

    def check_columns(self, names: list[str]) -> None:
        for name in self._keep:
            if name not in names:
                hint = suggestion(name, names)
                raise InputError(f"there is no column {name!r} for {spelled('keep')}; {hint}")
        check_columns(self._network, names, self.targets)

    def is_copied(self, name: str) -> bool:
        return not self.targets or name in self._keep

    def copied(self, batch: Table | pd.DataFrame) -> pd.DataFrame:
        """The columns that go into the result."""
        if isinstance(batch, pd.DataFrame):
            if keeps_rows(self._network) or self._request.keep_text:
                return batch
            # Merged rows may be whole numbers in one batch alone, and a column has one type.
            return batch.astype(dict.fromkeys(batch.select_dtypes("integer"), float))
        remedy = ", so it cannot be copied to the result" + "; name a target" * (not self.targets)
        return frame_of(
            c.readable(remedy) for c in batch.columns.values() if self.is_copied(c.name)
        )

    def answers(self, frame: pd.DataFrame, data: Dataset, sort: bool) -> Iterator[pd.DataFrame]:
        """The result for a batch, whose evidence is `data`."""
        engine = self._engine
        crossed = self._crossings.of(data) if self._network.series else {}
        if not self.targets:
            columns = [self._positions[name] for name in names_of(frame) if name in self._positions]
            if isinstance(engine, Propagator):
                guesses = guesses_for(engine, data, columns)
            else:
                guesses = filtered_guesses(engine.posteriors(data, sort), data)
            self._count(guesses.possible)
            yield filled_frame(frame, data, guesses, self._request.keep_text, crossed)
        elif isinstance(engine, Propagator):
            for start in range(0, max(data.rows, 1), engine.batch_rows):
                part = data.take_rows(rows := slice(start, start + engine.batch_rows))
                found = engine.posteriors(part.codes, part.numbers, self._measured)
                yield self._predicted(frame.iloc[rows].reset_index(drop=True), part, found, {})
        else:
            yield self._predicted(frame, data, engine.posteriors(data, sort), crossed)

    def _predicted(
        self, frame: pd.DataFrame, data: Dataset, found: Posteriors, crossed: dict[int, np.ndarray]
    ) -> pd.DataFrame:
        marginals, logs, numbers = found
        self._count(possible := logs > -np.inf)
        names, starts = names_of(frame), np.cumsum([0, *data.cards])
        result: dict[str, Any] = {name: frame.iloc[:, names.index(name)] for name in self._keep}
        for v in self._wanted:
            own = marginals[:, starts[v] : starts[v + 1]]
            result |= predicted_columns(
                data.variables[v],
                own,
                numbers.get(v),
                self._request.interval,
                crossed.get(v, False),
            )
        result["log_evidence"] = logs
        result["status"] = categorical(["ok", "impossible"], (~possible).astype(np.int8))
        return pd.DataFrame(result)

    def _count(self, possible: np.ndarray) -> None:
        if not (self._impossible or possible.all()):
            self._first_impossible = self.rows + int(possible.argmin()) + 1
        self._impossible += int((~possible).sum())
        self.rows += len(possible)

    def finish(self) -> None:
        if self._impossible:
            outcome = "status is 'impossible'" if self.targets else "blanks stay blank"
            note(
                f"the model gives probability zero to {self._impossible:,} of {self.rows:,} rows, "
                f"first to row {self._first_impossible}; their {outcome}"
            )
