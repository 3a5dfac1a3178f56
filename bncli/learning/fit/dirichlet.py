"""Tables from counts and a Dirichlet prior that another model's tables give."""

import numpy as np

from bncli.inference.divergence import family_joints
from bncli.inference.propagator import Propagator
from bncli.learning.fit import Estimate, Tables
from bncli.model.experience import Experience
from bncli.model.network import Network


class Prior:
    """A model's tables as pseudo-counts that are worth `rows` rows.

    A model that remembers its counts has those scaled, so that at their own worth an update goes
    on exactly where the last one ended. Any other gives the counts that it expects in `rows` rows.
    """

    def __init__(self, model: Network, rows: float) -> None:
        self._tables, self._rows, self._smoothing = model.tables, rows, None
        if (known := model.experience) is None:
            self.counts = [rows * joint for joint in family_joints(Propagator(model))]
            return
        scale = rows / known.rows
        pairs = zip(model.tables, known.totals, strict=True)
        self.counts = [scale * totals[..., None] * table for table, totals in pairs]
        if known.pseudo_count is not None:
            self._smoothing = scale * known.pseudo_count

    def experience(self, counts: Tables, rows: float) -> Experience:
        """What is remembered after these counts of complete rows."""
        totals = (np.asarray((a + b).sum(-1)) for a, b in zip(self.counts, counts, strict=True))
        return Experience(tuple(totals), self._rows + rows, self._smoothing)

    def estimate(self, counts: Tables) -> Estimate:
        """An `Estimator`: the posterior mean."""
        tables, log_prior = [], 0.0
        for former, prior, seen in zip(self._tables, self.counts, counts, strict=True):
            cells = prior + seen
            totals = cells.sum(-1, keepdims=True)
            # A row that neither prior nor data can reach stays as it was.
            tables.append(np.divide(cells, totals, former.copy(), where=totals > 0))
            log_prior += float(prior[prior > 0] @ np.log(tables[-1][prior > 0]))
        return Estimate(tables, log_prior)
