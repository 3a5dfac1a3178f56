"""The steps of a run, as a worker carries them out. Each returns JSON values."""

from dataclasses import replace
from functools import cache
from typing import Any

from bncli import bundled
from bncli.experiment.benchmark import Benchmark, Row, describe, sizes
from bncli.experiment.trials import Trial, network_key
from bncli.formats.model_json import dumps, loads
from bncli.formats.networks import read_network
from bncli.learning.options.declarations import Options
from bncli.learning.pipeline import learn
from bncli.model.dataset import Dataset
from bncli.model.network import Network, junction_tree
from bncli.model.sampling import forward_sample, hide
from bncli.native.clock import timed
from bncli.progress import muted

_benchmarks: dict[tuple[str, int], Benchmark] = {}  # only the latest


def learn_step(train: Dataset, options: Options) -> dict[str, Any]:
    network, seconds = timed(lambda: learn(train, options))
    return model_result(
        network, describe(network, train) | {"learn_s": seconds, "steps": network.learned["steps"]}
    )


def gold_step(gold: Network, train: Dataset) -> dict[str, Any]:
    return model_result(gold, describe(gold, train))


def model_result(network: Network, row: Row) -> dict[str, Any]:
    network = replace(network, order=junction_tree(network).order)
    return {"row": row | sizes(network), "model": dumps(network), "key": network_key(network)}


def bench_step(model: str, trial: Trial, limit: int) -> dict[str, Any]:
    if (trial.key, limit) not in _benchmarks:
        _benchmarks.clear()
        _benchmarks[trial.key, limit] = Benchmark(trial, limit)
    return {"row": _benchmarks[trial.key, limit].measure(loads(model))}


# A worker warms up each kind of step on a toy, so that no time limit pays for compiling.


@cache
def _toy() -> Trial:
    gold = read_network(bundled.names("networks")["asia"])
    cases = forward_sample(gold, 200, 0)
    return Trial(cases, cases, gold, 0)


def warm_up_learning(options: Options, complete: bool) -> None:
    _learn_toy(_kind_of(options), complete)


@cache
def _learn_toy(kind: Options, complete: bool) -> None:
    toy = _toy().train
    arcs = None if kind.search else ()
    with muted():  # notes on the toy are no news to anyone
        network = learn(toy if complete else hide(toy, 0.05, 0), kind, structure=arcs)
    model_result(network, describe(network, toy))


def _kind_of(options: Options) -> Options:
    """Options for the toy that use the same kernels as these."""
    return Options(
        search=options.search,
        score=options.score,
        lam=options.lam and 0.5,
        incremental=options.incremental,
        max_size=(options.max_size or options.max_bytes) and 40,
        iterations=1000 if options.search == "anneal" else None,
        class_variable=options.class_variable and _toy().train.variables[0].name,
        target=options.target and _toy().train.variables[0].name,
        best_fit=options.best_fit,
        tables=options.tables,
        hidden=options.hidden and min(options.hidden, 2),
    )


@cache
def warm_up_benchmark() -> None:
    toy = _toy()
    assert toy.gold is not None
    bench_step(gold_step(toy.gold, toy.train)["model"], toy, 1000)
