"""The benchmarks for one saved model, outside any experiment."""

import numpy as np

from bncli.errors import InputError, listing, located
from bncli.experiment.benchmark import Benchmark, Row, describe, sizes
from bncli.experiment.config import Limits
from bncli.experiment.results import COLUMNS
from bncli.experiment.trials import Trial
from bncli.files import PathLike
from bncli.formats.networks import read_network
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.spelling import spelled
from bncli.tables.cases import encode_cases
from bncli.tables.files import read_table
from bncli.tables.layout import Layout


def bench_model(
    model: PathLike,
    train: PathLike,
    test: PathLike | None,
    gold: PathLike | None,
    layout: Layout,
    unknown: str,
) -> Row:
    """The columns of results.csv that apply, in their order."""
    network = read_network(model)
    truth = None
    if gold is not None:
        given = read_network(gold)
        with located(str(gold)):
            truth = aligned(given, network)
    cases = _cases(train, network, layout, unknown)
    held_out = None if test is None else _cases(test, network, layout, unknown)
    benchmark = Benchmark(Trial(cases, held_out, truth, seed=0), Limits().jt_size)
    row = describe(network, cases) | sizes(network) | benchmark.measure(network)
    return {column: row[column] for column in COLUMNS if row.get(column) not in (None, "")}


def _cases(path: PathLike, network: Network, layout: Layout, unknown: str) -> Dataset:
    table = read_table(path, layout, network.variables)
    with located(str(path)):
        cases = encode_cases(table, network.variables, unknown)
        if absent := [name for name in network.names if name not in table.columns]:
            raise InputError(f"there is no column for the model's {listing(absent)}")
        if not cases.rows:
            raise InputError("there are no rows")
    return cases


def aligned(gold: Network, model: Network) -> Network:
    """The gold standard with its variables and states in the model's order."""
    if odd := sorted(set(gold.names) ^ set(model.names)):
        raise InputError(f"the gold standard and the model do not both have {listing(odd)}")
    source = [gold.names.index(name) for name in model.names]
    target = {old: new for new, old in enumerate(source)}
    states = {}
    for old, variable in zip(source, model.variables, strict=True):
        theirs = gold.variables[old].states
        if odd := sorted(set(theirs) ^ set(variable.states)):
            raise InputError(
                f"the gold standard and the model do not both give {variable.name!r} the states "
                f"{listing(odd)}; learn with {spelled('states')} to add those that the data lack"
            )
        states[old] = [theirs.index(state) for state in variable.states]
    return Network(
        model.variables,
        tuple(tuple(target[u] for u in gold.parents[old]) for old in source),
        tuple(gold.tables[v][np.ix_(*(states[u] for u in (*gold.parents[v], v)))] for v in source),
        gold.name,
        gold.order and tuple(target[old] for old in gold.order),
    )
