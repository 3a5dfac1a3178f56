"""From data and options to a network: prepare, one strategy, finish."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

from bncli.learning.deadline import Deadline
from bncli.learning.finish import finish
from bncli.learning.options.declarations import Options
from bncli.learning.prepare import prepare
from bncli.learning.problem import Problem
from bncli.model.arcs import Arcs
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.progress import Progress, silent

# A network over the problem's variables, followed by any hidden ones. Under a budget it carries an
# elimination order that proves it. Its `learned` has what only the strategy knows.
Strategy = Callable[[Problem], Network]


def learn(
    data: Dataset,
    options: Options,
    progress: Progress = silent,
    *,
    structure: Network | Arcs | None = None,
    valid: Dataset | None = None,
    deadline: Deadline | None = None,
) -> Network:
    """Search for a graph, or take that of the `structure`, and fit its tables.

    The strategies that choose among models do so on the `valid` rows, if there are any. A
    `deadline` takes the place of the time limit.
    """
    deadline = deadline or Deadline(options.time_limit)
    if options.max_bytes is not None:
        from bncli.learning.budgets.bytes import learn_within_bytes, without_densities

        data = without_densities(data, options.target)
        valid = valid and without_densities(valid, options.target)

        def within(budget: int, part: Deadline) -> Network:
            entries = replace(options, max_bytes=None, max_size=budget)
            return learn(data, entries, progress, valid=valid, deadline=part)

        return learn_within_bytes(within, data.variables, options, deadline)
    problem = prepare(data, options, progress, structure=structure, valid=valid, deadline=deadline)
    if not problem.data.variables:  # all are constant, and that leaves nothing to choose
        plain = Options(search=options.search, max_size=options.max_size)
        problem = prepare(data, plain, structure=())
        return finish(_strategy(problem)(problem), replace(problem, options=options), data)
    return finish(_strategy(problem)(problem), problem, data)


def _strategy(problem: Problem) -> Strategy:
    """Imported when it is used, since a first run compiles the kernels of all imports."""
    options = problem.options
    if problem.prior is not None and options.ess is not None:
        home = "strategies.update:learn_update"
    elif options.time:
        home = "strategies.series.learn:learn_series"
    elif options.target is not None:
        home = "strategies.target.learn:learn_target"
    elif options.bootstrap is not None:
        home = "strategies.bootstrap.learn:learn_by_bootstrap"
    elif any(variable.continuous for variable in problem.data.variables):
        home = "strategies.continuous.learn:learn_continuous"
    elif options.best_fit:
        home = "strategies.best_fit.learn:learn_best_fit"
    else:
        home = "strategies.plain:learn_plain"
    module, function = home.split(":")
    return getattr(import_module(f"bncli.learning.{module}"), function)
