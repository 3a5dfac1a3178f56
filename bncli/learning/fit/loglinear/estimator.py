"""The log-linear estimator: each call improves the effects, and perhaps their priors."""

import threading
from collections.abc import Sequence

import numpy as np

from bncli.learning.fit import Estimate, Tables
from bncli.learning.fit.cells import CellLayout
from bncli.learning.fit.loglinear.basis import Basis, steps_of
from bncli.learning.fit.loglinear.factors import Factors
from bncli.learning.fit.loglinear.objective import WORK_ROWS
from bncli.learning.fit.loglinear.priors import Priors
from bncli.learning.fit.loglinear.solver import OWN, Model, solve
from bncli.native.threads import map_threads, thread_count

_TOLERANCE = 1e-3  # nats that one more step would gain for a table, times two
_FIRST_STEPS, _STEPS = 20, 3  # after its first call, EM's counts change little
_CELLS_PER_SLICE, _CELLS_WORTH_A_THREAD = 200_000, 5_000


class LogLinear:
    """An `Estimator`. `learn_priors` between calls makes it empirical Bayes."""

    def __init__(
        self, layout: CellLayout, basis: Basis, searched: Sequence[int], seed: int
    ) -> None:
        self._layout, states = layout, layout.states
        self.priors = Priors(basis, layout.parents, searched, states)
        self._factors = Factors(states, seed) if states > 1 else None
        cells = np.diff(layout.first_cell)
        effects = cells // basis.cards * [steps_of(cards) for cards in layout.cards]
        first_effect, count = np.cumsum([0, *effects]), int(effects.sum())
        self.model = Model(
            basis,
            states,
            layout.first_parent,
            layout.flat_parents,
            layout.first_cell,
            first_effect,
            effects=np.zeros(count * (states + 1)),
            means=np.zeros(count * (states + 1)),
            variances=np.zeros(count * (states + 1)),
            precisions=self.priors.precisions,
            squares=np.zeros((2, count)),
            freedom=np.zeros((2, count)),
        )
        # Where the own parts of the intercepts lie in `effects`.
        before = first_effect[:-1].repeat(effects)[self.priors.intercepts]
        self._own = (before + self.priors.intercepts * states)[:, None] + np.arange(states)
        self._parts = _even_parts(layout.first_cell * states)
        self._longest, self._local = int(cells.max()) * (states + 1), threading.local()
        self._calls = 0

    def __call__(self, counts: Tables, steps: int = 0, tolerance: float = _TOLERANCE) -> Estimate:
        cells, mass = self._layout.for_kernels(counts)
        tables, model = np.empty_like(cells), self.model
        steps = steps or (_STEPS if self._calls and model.states > 1 else _FIRST_STEPS)

        def run(part: slice) -> None:
            if not hasattr(self._local, "work"):
                self._local.work = np.empty((WORK_ROWS, self._longest))
            solve(model, cells, tables, self._local.work, part.start, part.stop, steps, tolerance)

        map_threads(run, self._parts, len(cells) > _CELLS_WORTH_A_THREAD)
        self._calls += 1
        hidden = (mass + 1) / (mass + 1).sum()
        log_prior = np.log(hidden).sum() - (model.precisions * model.squares).sum() / 2
        return Estimate(self._layout.for_network(tables, hidden), float(log_prior))

    def learn_priors(self) -> None:
        """The logits stay as they are."""
        model, own = self.model, self._own
        if self._factors and self._calls % 2:  # it takes as long as the tables do
            precision = model.precisions[OWN, self.priors.intercepts, None]
            posterior = model.effects[own], precision, model.variances[own]
            means = self._factors.learn(model.means[own], *posterior)
            model.effects[own] += model.means[own] - means
            model.means[own] = means
        self.priors.learn(model.squares, model.freedom)


def _even_parts(first_cell: np.ndarray) -> list[slice]:
    """Runs of variables with about equally many cells."""
    parts = thread_count() * (1 + first_cell[-1] // _CELLS_PER_SLICE)
    cuts = np.unique(np.searchsorted(first_cell, np.linspace(0, first_cell[-1], parts + 1)))
    return list(map(slice, cuts[:-1].tolist(), cuts[1:].tolist()))
