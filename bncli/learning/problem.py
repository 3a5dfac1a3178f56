"""What a search is given, and what it returns."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from bncli.errors import InputError
from bncli.graph.dag import Dag
from bncli.learning.constraints import Constraints, build_constraints, searched_variables
from bncli.learning.options import Options
from bncli.model.dataset import Dataset
from bncli.model.variable import position_of
from bncli.native.clock import work_clock
from bncli.progress import Progress, silent
from bncli.scoring.counting import Counter
from bncli.scoring.criteria import Criterion, criterion
from bncli.scoring.scorer import Scorer

TOLERANCE = 1e-6  # scores this close are tied


class Structure(NamedTuple):
    """A search's result. `order` is an elimination order that proves it within its budget."""

    parents: Dag
    steps: int = 0
    order: tuple[int, ...] | None = None
    interrupted: bool = False  # by Ctrl-C, which an anytime search survives
    timed_out: bool = False  # the time limit cut the search short


@dataclass(frozen=True, eq=False)
class Problem:
    """`data` holds only the searched variables: a one-state variable breaks the size bounds."""

    data: Dataset
    options: Options
    constraints: Constraints
    start: Structure  # meets the constraints
    progress: Progress = silent
    deadline: float = math.inf  # on `work_clock`

    @cached_property
    def counter(self) -> Counter:
        return Counter(self.data, merge=True)

    @property
    def rule(self) -> Criterion:
        score, lam, ess = self.options.score or "ll", self.options.lam, self.options.ess
        return criterion(score, self.data.total_weight, lam, ess)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.counter, self.rule)

    @property
    def class_index(self) -> int:
        return [variable.name for variable in self.data.variables].index(
            str(self.options.class_variable)
        )

    def until(self, deadline: float) -> "Problem":
        """The same problem with another deadline, and the same counter."""
        problem = replace(self, deadline=deadline)
        vars(problem)["counter"] = self.counter  # `replace` drops cached properties
        return problem

    def time_left(self) -> float:
        return self.deadline - work_clock()

    def after(self, share: float) -> float:
        """The moment at which this share of the time left will have passed."""
        return work_clock() + share * self.time_left()

    def out_of_time(self) -> bool:
        return work_clock() >= self.deadline


def build_problem(data: Dataset, options: Options, progress: Progress = silent) -> Problem:
    """Check the options against the data, and set the one-state variables aside."""
    deadline = work_clock() + (options.time_limit or math.inf)
    constraints = build_constraints(data.variables, options)
    if options.class_variable is not None:
        positions = {variable.name: v for v, variable in enumerate(data.variables)}
        if data.cards[position_of(options.class_variable, positions)] == 1:
            raise InputError(f"the class {options.class_variable!r} is constant")
    searched = searched_variables(data.variables)
    if len(searched) < len(data.variables):
        data = data.take_variables(searched)
    return Problem(data, options, constraints, Structure(constraints.required), progress, deadline)


def with_constants(structure: Structure, data: Dataset) -> Structure:
    """A structure over the searched variables, as one over all the variables of `data`."""
    searched = searched_variables(data.variables)
    parents: list[tuple[int, ...]] = [()] * len(data.variables)
    for v, others in zip(searched, structure.parents, strict=True):
        parents[v] = tuple(sorted(searched[u] for u in others))
    constants = [v for v, states in enumerate(data.cards) if states == 1]
    order = structure.order and (*constants, *(searched[v] for v in structure.order))
    return structure._replace(parents=tuple(parents), order=order or None)
