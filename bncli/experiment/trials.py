"""The data of each replicate: fresh samples of a network, or folds of a data set."""

from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np

from bncli.errors import InputError, listing, located
from bncli.evaluation.copies import case_weights, row_keys
from bncli.evaluation.splits import Splits
from bncli.experiment.config import Config
from bncli.experiment.provenance import derived_seed, digest
from bncli.experiment.sections import Cases, DataFiles
from bncli.formats.networks import read_network
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.model.sampling import forward_sample
from bncli.progress import muted, note
from bncli.tables.encoding.encode import encode
from bncli.tables.files import read_table
from bncli.tables.table import Table, stacked


@dataclass(frozen=True, eq=False)
class Trial:
    """What all the runs of one replicate share. `seed` draws the benchmarks' masks."""

    train: Dataset
    test: Dataset | None
    gold: Network | None
    seed: int

    @cached_property
    def train_key(self) -> str:
        return _data_key(self.train)

    @cached_property
    def key(self) -> str:
        test, gold = self.test and _data_key(self.test), self.gold and network_key(self.gold)
        return digest(self.train_key, test, gold, self.seed)


def _data_key(data: Dataset) -> str:
    return digest([astuple(variable) for variable in data.variables], data.codes)


def network_key(network: Network) -> str:
    variables = [astuple(variable) for variable in network.variables]
    return digest(variables, network.parents, network.order, network.hidden, *network.tables)


def replicate_seeds(config: Config, replicate: int) -> dict[str, int]:
    uses = ("train", "test", "masks") if isinstance(config.source, Cases) else ("masks",)
    return {use: derived_seed(config.seed, replicate, use) for use in uses}


class Samples:
    """Replicates drawn from a gold-standard network."""

    order = None

    def __init__(self, config: Config, cases: Cases) -> None:
        self._config, self._cases = config, cases
        self._gold = read_network(config.files[0])

    def trial(self, replicate: int) -> Trial:
        seeds = replicate_seeds(self._config, replicate)
        train = self._sample(self._cases.train, seeds["train"])
        test = self._sample(self._cases.test, seeds["test"])
        return Trial(train, test, self._gold, seeds["masks"])

    def _sample(self, rows: int, seed: int) -> Dataset:
        cases = forward_sample(self._gold, rows, seed)
        return cases.take_variables(list(self._gold.visible)) if self._gold.hidden else cases


class Folds:
    """Replicates cut from a data set."""

    def __init__(self, config: Config, files: DataFiles) -> None:
        self._config, self._files = config, files
        tables = [read_table(path, files.layout, ignore=files.ignore) for path in config.files]
        _check_same_columns(config, tables)
        self._table = stacked(tables)
        rows, self._train = self._table.rows, files.split.train or tables[0].rows
        if rows - self._train < config.replicates:
            raise InputError(
                f"{config.path}: the data set has {rows:,} rows, too few to train on "
                f"{self._train:,} and leave a test row for each replicate"
            )
        self.order = files.split.order or "random"
        keys = None
        if len(tables) == 1 and self.order != "time":
            self.order, keys = self._as_the_rows_ask()
        rng = np.random.default_rng(derived_seed(config.seed, "split"))
        # Each file is shuffled by itself, so the first replicate keeps a split that was given.
        starts = np.cumsum([0, *(table.rows for table in tables)])
        self._shuffled = np.concatenate(
            [start + rng.permutation(t.rows) for start, t in zip(starts, tables, strict=False)]
        )
        if keys is not None:
            self._shuffled = self._shuffled[keys[self._shuffled].argsort(kind="stable")]

    def _as_the_rows_ask(self) -> tuple[str, np.ndarray | None]:
        """The order, and keys that bring together the rows that must stay on one side."""
        with muted():
            data = self._encoded(None)
        cases, asked = case_weights(data), self._files.split.order
        splits = Splits(data if cases is None else replace(data, weights=cases))
        if splits.reason and not asked:
            note(f"{self._config.name}: {splits.reason}")
            return "time" if splits.kind == "later" else "random", np.arange(data.rows)
        return "random", None if cases is None else row_keys(data)

    def _encoded(self, train: np.ndarray | None) -> Dataset:
        files = self._files
        with located(f"{self._config.path}: dataset"):
            return encode(self._table, ignore=files.ignore, bins=files.bins, fit_rows=train)

    def trial(self, replicate: int) -> Trial:
        count = self._config.replicates
        if self.order == "time":
            train, test = time_fold(self._table.rows, self._train, replicate, count)
        else:
            train, test = rotated_fold(self._shuffled, self._train, replicate, count)
        data, seed = self._encoded(train), replicate_seeds(self._config, replicate)["masks"]
        return Trial(data.take_rows(train), data.take_rows(test), None, seed)


def trials_of(config: Config) -> Samples | Folds:
    source = config.source
    return Samples(config, source) if isinstance(source, Cases) else Folds(config, source)


def time_fold(rows: int, train: int, fold: int, folds: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut the rows after the first `train` into folds; train on those just before the fold."""
    start, end = (train + (rows - train) * i // folds for i in (fold, fold + 1))
    return np.arange(start - train, start), np.arange(start, end)


def rotated_fold(
    order: np.ndarray, train: int, fold: int, folds: int
) -> tuple[np.ndarray, np.ndarray]:
    """Move the test rows round `order`. With a test share of 1/folds this is cross-validation."""
    turned = np.roll(order, len(order) * fold // folds)
    return np.sort(turned[:train]), np.sort(turned[train:])


def _check_same_columns(config: Config, tables: list[Table]) -> None:
    if odd := sorted(tables[0].columns.keys() ^ tables[-1].columns.keys()):
        raise InputError(
            f"{config.path}: dataset.train and dataset.test must have the same columns, "
            f"but only one has {listing(odd)}"
        )
