"""What a strategy or a search is given, and what a search returns."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from bncli.graph.dag import Dag
from bncli.learning.constraints import Constraints
from bncli.learning.deadline import Deadline
from bncli.learning.options.declarations import Options
from bncli.model.dataset import Dataset
from bncli.model.network import Network
from bncli.progress import Progress, silent
from bncli.scoring.counting import Counter
from bncli.scoring.criteria import Criterion, criterion
from bncli.scoring.scorer import Scorer

if TYPE_CHECKING:
    from bncli.evaluation.splits import Splits

TOLERANCE = 1e-6  # scores this close are tied


class Structure(NamedTuple):
    """A search's result. `order` is an elimination order that proves it within its budget."""

    parents: Dag
    steps: int = 0
    order: tuple[int, ...] | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    """`data` has no row of weight 0, its weights count cases, and unless a structure is `given` it
    has no constant column, which would break the bounds on size."""

    data: Dataset
    options: Options
    constraints: Constraints
    start: Structure  # meets the constraints
    progress: Progress = silent
    deadline: Deadline = field(default_factory=Deadline)
    given: Dag | None = None  # the graph to fit, in place of a search; its order is `start`'s
    prior: Network | None = None  # the model that it came from, if any
    valid: Dataset | None = None  # the user's rows to choose on, in place of held-out ones

    @cached_property
    def counter(self) -> Counter:
        return Counter(self.data, merge=True)

    @property
    def rule(self) -> Criterion:
        options, cases = self.options, self.data.total_weight
        return criterion(options.score or "ll", cases, options.lam, options.ess or 1.0)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.counter, self.rule)

    @cached_property
    def splits(self) -> "Splits":
        from bncli.evaluation.splits import Splits

        return Splits(self.data, self.options.seed, self.options.target)

    @property
    def given_structure(self) -> Structure | None:
        return None if self.given is None else Structure(self.given, order=self.start.order)

    def position(self, name: str | None) -> int:
        return [variable.name for variable in self.data.variables].index(str(name))

    def until(self, deadline: Deadline) -> "Problem":
        """The same problem with another deadline, and the same counter if it has one."""
        problem = replace(self, deadline=deadline)
        if "counter" in vars(self):  # `replace` drops cached properties
            vars(problem)["counter"] = self.counter
        return problem

    def asking(self, **options: Any) -> "Problem":
        return replace(self, options=replace(self.options, **options))
