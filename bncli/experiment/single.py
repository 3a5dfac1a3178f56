"""The benchmarks for one saved model, outside any experiment."""

from bncli.errors import InputError, listing, located
from bncli.experiment.alignment import aligned
from bncli.experiment.benchmark import Benchmark, Row, describe, sizes
from bncli.experiment.results import COLUMNS
from bncli.experiment.sections import Limits
from bncli.experiment.trials import Trial
from bncli.files import PathLike
from bncli.formats.networks import read_network
from bncli.model.dataset import Dataset
from bncli.model.variable import Variable
from bncli.spelling import spelled
from bncli.tables.encoding.cases import encode_cases
from bncli.tables.files import read_table
from bncli.tables.layout.keywords import Layout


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
    variables = [network.variables[v] for v in network.visible]
    truth = None
    if gold is not None:
        given = read_network(gold)
        both = "the gold standard and the model"
        remedy = f"learn with {spelled('states')} to add those that the data lack"
        with located(str(gold)):
            truth = aligned(given, variables, both, remedy, network.hidden)
    cases = _cases(train, variables, layout, unknown)
    held_out = None if test is None else _cases(test, variables, layout, unknown)
    benchmark = Benchmark(Trial(cases, held_out, truth, seed=0), Limits().jt_size)
    row = describe(network, cases) | sizes(network) | benchmark.measure(network)
    return {column: row[column] for column in COLUMNS if row.get(column) not in (None, "")}


def _cases(path: PathLike, variables: list[Variable], layout: Layout, unknown: str) -> Dataset:
    table = read_table(path, layout, variables)
    with located(str(path)):
        cases = encode_cases(table, variables, unknown)
        if absent := [v.name for v in variables if v.name not in table.columns]:
            raise InputError(f"there is no column for the model's {listing(absent)}")
        if not cases.rows:
            raise InputError("there are no rows")
    return cases
