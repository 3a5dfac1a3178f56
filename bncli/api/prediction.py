"""Predicting targets, or filling blanks, for each row of a table."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bncli.api.columns import check_columns
from bncli.api.tables import check_layout, is_path, naming
from bncli.errors import InputError, suggestion
from bncli.files import PathLike
from bncli.inference.completion import likeliest_completions
from bncli.inference.decisions import likeliest_states
from bncli.inference.propagator import Propagator
from bncli.model.dataset import MISSING
from bncli.model.network import Network, check_network
from bncli.model.variable import first_repeated, position_of
from bncli.progress import Progress, note, silent
from bncli.spelling import spelled
from bncli.tables.cases import CaseEncoder
from bncli.tables.column import Column
from bncli.tables.files import read_batches
from bncli.tables.frames import categorical, column_of, frame_of, names_of
from bncli.tables.layout import Layout
from bncli.tables.table import Table, text_for

_SLICE_CELLS = 1_000_000  # marginals computed at once


def predict(
    network: Network,
    data: pd.DataFrame | PathLike,
    targets: Sequence[str] = (),
    *,
    keep: Sequence[str] = (),
    unknown: str = "error",
    **layout: Unpack[Layout],
) -> pd.DataFrame:
    """One row for each row of `data`, whose columns are matched to variables by name.

    The result holds the `keep` columns; for each target T, `T_predicted` and `P(T=state)`; then
    `log_evidence` and `status`, which is `ok` or `impossible`. What a row says of the targets is
    not evidence. Without targets the result is `data`, with its blanks filled by the most probable
    explanation. A label that is no state is refused, or with `unknown="missing"` is unobserved.
    With a path, the keywords of `read_data` apply too. Labels come back as text; `Classifier`
    gives classes in their own type.

    >>> import bncli, pandas as pd
    >>> asia = bncli.read_network("asia")
    >>> cases = pd.DataFrame({"smoke": ["yes", "no"], "dysp": ["yes", None]})
    >>> bncli.predict(asia, cases, ["bronc"]).round(2)
      bronc_predicted  P(bronc=yes)  P(bronc=no)  log_evidence status
    0             yes          0.88         0.12         -1.29     ok
    1              no          0.30         0.70         -0.69     ok
    >>> bncli.predict(asia, cases)
      smoke dysp
    0   yes  yes
    1    no   no
    """
    source = data
    if isinstance(data, pd.DataFrame) and data.index.name in set(_distinct(keep)) - set(data):
        source = data.reset_index()  # row names, as `read_data` gives them
    parts = list(predict_batches(network, source, layout, targets, keep, unknown))
    result = pd.concat(parts, ignore_index=True)
    if not is_path(data):
        return result.set_axis(data.index)  # type: ignore[union-attr]
    # Batches have categories of their own, which concat gives up.
    return result.astype(dict.fromkeys(parts[0].select_dtypes("category"), "category"))


def predict_batches(
    network: Network,
    source: pd.DataFrame | PathLike,
    layout: Layout,
    targets: Sequence[str],
    keep: Sequence[str],
    unknown: str,
    progress: Progress = silent,
) -> Iterator[pd.DataFrame]:
    """The result of `predict` in pieces, so that a file of any length fits in memory."""
    check_network(network)
    check_layout(source, layout)
    predictor = _Predictor(network, _distinct(targets), _distinct(keep), unknown)
    batches: Iterable[Table | pd.DataFrame] = [source]
    if is_path(source):
        batches = read_batches(source, layout, network.variables, predictor.needs_text)
    step = max(1, _SLICE_CELLS // sum(network.cards))
    for number, batch in enumerate(batches):
        with naming(source):
            if number == 0:
                predictor.check_columns(
                    batch.names if isinstance(batch, Table) else names_of(batch)
                )
            codes = predictor.encoder.encode(batch, predictor.targets).codes
            copied = predictor.copied(batch) if isinstance(batch, Table) else batch
        for start in range(0, max(codes.shape[1], 1), step):
            rows = slice(start, start + step)
            yield predictor.answer(copied, rows, np.ascontiguousarray(codes[:, rows]))
            progress(predictor.rows, None, "")
    predictor.finish()


def _distinct(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


class _Predictor:
    def __init__(self, network: Network, targets: list[str], keep: list[str], unknown: str) -> None:
        self._positions = {name: v for v, name in enumerate(network.names)}
        self._network, self.targets, self._keep = network, targets, keep
        self._check_request()
        self.encoder = CaseEncoder(network.variables, unknown)
        self._has_states = text_for(network.variables)
        self._propagator = Propagator(network)
        self.rows = self._impossible = self._first_impossible = 0

    def _check_request(self) -> None:
        if self._keep and not self.targets:
            raise InputError(f"{spelled('keep')} needs a target; without one, every column is kept")
        names = [*self._keep, *(name for t in self.targets for name in self._headings(t))]
        if (name := first_repeated([*names, "log_evidence", "status"])) is not None:
            raise InputError(f"the result has its own column {name!r}; rename the one to keep")

    def _headings(self, target: str) -> list[str]:
        states = self._network.variables[position_of(target, self._positions)].states
        return [f"{target}_predicted", *(f"P({target}={state})" for state in states)]

    def check_columns(self, names: list[str]) -> None:
        for name in self._keep:
            if name not in names:
                hint = suggestion(name, names)
                raise InputError(f"there is no column {name!r} for {spelled('keep')}; {hint}")
        check_columns(self._network, names, self.targets)

    def _is_copied(self, name: str) -> bool:
        return not self.targets or name in self._keep

    def needs_text(self, name: str) -> bool:
        return self._is_copied(name) or self._has_states(name)

    def copied(self, batch: Table) -> pd.DataFrame:
        """The columns that go from a file into the result."""
        remedy = ", so it cannot be copied to the result" + "; name a target" * (not self.targets)
        return frame_of(
            c.readable(remedy) for c in batch.columns.values() if self._is_copied(c.name)
        )

    def answer(self, batch: pd.DataFrame, rows: slice, codes: np.ndarray) -> pd.DataFrame:
        """The result for some rows of a batch, whose evidence is `codes`."""
        frame = batch.iloc[rows].reset_index(drop=True)
        result, possible = (self._predicted if self.targets else self._filled)(frame, codes)
        if not (self._impossible or possible.all()):
            self._first_impossible = self.rows + int(possible.argmin()) + 1
        self._impossible += int((~possible).sum())
        self.rows += codes.shape[1]
        return result

    def _predicted(self, frame: pd.DataFrame, codes: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        marginals, log_evidence = self._propagator.marginals(codes)
        possible = log_evidence > -np.inf
        names, starts = names_of(frame), np.cumsum([0, *self._network.cards])
        result: dict[str, Any] = {name: frame.iloc[:, names.index(name)] for name in self._keep}
        for target in self.targets:
            v = self._positions[target]
            p = marginals[:, starts[v] : starts[v + 1]]
            predicted = categorical(self._network.variables[v].states, likeliest_states(p))
            result.update(zip(self._headings(target), [predicted, *p.T], strict=True))
        result["log_evidence"] = log_evidence
        result["status"] = categorical(["ok", "impossible"], (~possible).astype(np.int8))
        return pd.DataFrame(result), possible

    def _filled(self, frame: pd.DataFrame, codes: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        explanation, log_evidence = likeliest_completions(self._propagator, codes)
        possible = log_evidence > -np.inf
        result = dict(frame.items())
        for key, name in zip(frame.columns, names_of(frame), strict=True):
            if (v := self._positions.get(name)) is not None:
                guesses = np.where((codes[v] == MISSING) & possible, explanation[v], MISSING)
                states = self._network.variables[v].states
                result[key] = _overlaid(column_of(name, result[key].array), states, guesses)
        return pd.DataFrame(result), possible

    def finish(self) -> None:
        self.encoder.note_unknown()
        if self._impossible:
            outcome = "status is 'impossible'" if self.targets else "blanks stay blank"
            note(
                f"the model gives probability zero to {self._impossible:,} of {self.rows:,} rows, "
                f"first to row {self._first_impossible}; their {outcome}"
            )


def _overlaid(column: Column, states: Sequence[str], guesses: np.ndarray) -> pd.Categorical:
    """The column's own text, raw numbers included, but a state wherever there is a guess."""
    own = column.spread(np.arange(len(column.values)) + len(states), MISSING, np.int32)
    labels = [*states, *column.labels()]
    both = Column(column.name, list(range(len(labels))), np.where(guesses < 0, own, guesses))
    merged = both.relabel(labels)
    return categorical(merged.values, merged.codes)
