"""The target's logits as a sum of effects, each of one input or of two.

Coefficients have Gaussian priors. Each effect has a variance of its own, which MacKay's rule sets
from the data and shrinks towards that of the other effects of its order.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from bncli.learning.fit.loglinear.priors import pooled_variances
from bncli.learning.strategies.target.bases import basis_of
from bncli.learning.strategies.target.cliques import Factors
from bncli.learning.strategies.target.descent import minimise
from bncli.learning.strategies.target.terms import Term, Terms
from bncli.model.dataset import MISSING, Dataset

_ROUNDS, _STEPS = 6, 15  # updates of the variances, and steps of descent between them
_TOLERANCE = 0.05  # standard errors of a coefficient
_POOLED = 6.0  # the degrees of freedom that the pool lends to each variance
_FIRST_VARIANCE = 0.3
_INTERCEPT_VARIANCE = 25.0


class Effect(NamedTuple):
    coefficients: np.ndarray  # an axis for each input's basis, and one for the free logits
    variance: float = _FIRST_VARIANCE


def free_logits(classes: int) -> int:
    """Two classes need one logit. More get one each, so that the prior treats them alike."""
    return 1 if classes == 2 else classes


def all_logits(free: np.ndarray) -> np.ndarray:
    """The last axis, widened from the free logits to one for each class."""
    return free * [-0.5, 0.5] if free.shape[-1] == 1 else free


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def along_inputs(matrices: Sequence[np.ndarray], table: np.ndarray) -> np.ndarray:
    """Multiply each input's axis of a table by its matrix."""
    for axis, matrix in enumerate(matrices):
        turned = table.swapaxes(0, axis)
        product = matrix @ turned.reshape(len(turned), -1)
        table = product.reshape(-1, *turned.shape[1:]).swapaxes(0, axis)
    return table


class Logistic:
    """A model under training, on rows that all have the target."""

    def __init__(self, data: Dataset, target: int) -> None:
        self.data, self._target = data, target
        self.basis = cache(partial(basis_of, data))
        self.width = free_logits(data.cards[target])
        counts = np.bincount(data.codes[target], data.row_weights(), data.cards[target])
        counts[counts == 0] = min(0.5, counts.sum() / len(counts)) or 1.0  # none is impossible
        self.log_prior = np.log(counts / counts.sum())
        centred = self.log_prior - self.log_prior.mean()
        self.intercept = np.diff(centred) if self.width == 1 else centred
        self.effects: dict[Term, Effect] = {}

    def add(self, term: Term, variance: float = _FIRST_VARIANCE) -> None:
        shape = [self.basis(v).shape[1] for v in term]
        self.effects[term] = Effect(np.zeros((*shape, self.width)), variance)

    def tables(self) -> dict[Term, np.ndarray]:
        """Each effect's free logits, by the states of its inputs."""
        return {
            term: along_inputs([self.basis(v) for v in term], effect.coefficients)
            for term, effect in self.effects.items()
        }

    def factors(self, *orders: int) -> Factors:
        """The effects of so many inputs, as logits of all classes. The intercept has none."""
        tables = {(): self.intercept, **self.tables()}.items()
        return [((*t, self._target), all_logits(table)) for t, table in tables if len(t) in orders]

    def effect_sizes(self) -> np.ndarray:
        """For each variable, the root mean square of its main effect over the rows."""
        sizes, weights = np.zeros(len(self.data.cards)), self.data.row_weights()
        for (v, *others), table in self.tables().items():
            if not others:
                squares = (table**2).mean(1)[self.data.codes[v]] * (self.data.codes[v] != MISSING)
                sizes[v] = np.sqrt(weights @ squares / max(weights.sum(), 1))
        return sizes

    def fit(self, checkpoint: Callable[[], None], rounds: int = _ROUNDS) -> None:
        """`checkpoint` is called often. Should it raise, the model stays at its last round."""
        for done in range(rounds if self.effects else 0):
            if done:
                self._update_variances()
            self.descend(checkpoint, _STEPS, _TOLERANCE)

    def descend(self, checkpoint: Callable[[], None], steps: int, tolerance: float) -> None:
        """Improve the coefficients, with the variances fixed."""
        terms = Terms(list(self.effects), self.data.cards)
        effects = self.effects.values()
        sizes = [self.width, *(effect.coefficients.size for effect in effects)]
        precision = 1 / np.repeat([_INTERCEPT_VARIANCE, *(e.variance for e in effects)], sizes)
        point = _flat([self.intercept, *(effect.coefficients for effect in effects)])
        shapes = [(self.width,), *(effect.coefficients.shape for effect in effects)]
        ends = np.cumsum([0, *sizes]).tolist()
        bases = [[self.basis(v) for v in term] for term in self.effects]

        def parts(point: np.ndarray) -> list[np.ndarray]:
            return [point[a:b].reshape(s) for a, b, s in zip(ends, ends[1:], shapes, strict=False)]

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            checkpoint()
            intercept, *coefficients = parts(point)
            tables = list(map(along_inputs, bases, coefficients))
            logits = terms.sums(tables, self.data.codes, self.width) + intercept
            loss, residuals, _ = self._loss(logits)
            pull = precision * point
            return loss + pull @ point / 2, _flat(self._project(terms, residuals, 1)) + pull

        curvature = _flat(self._project(terms, self.derivatives()[1], 2)) + precision
        self.intercept, *found = parts(minimise(objective, point, curvature, steps, tolerance))
        self.effects = {
            term: effect._replace(coefficients=coefficients)
            for (term, effect), coefficients in zip(self.effects.items(), found, strict=True)
        }

    def derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and second derivatives of the loss in each row's free logits."""
        terms, tables = Terms(list(self.effects), self.data.cards), list(self.tables().values())
        logits = terms.sums(tables, self.data.codes, self.width) + self.intercept
        _, residuals, p = self._loss(logits)
        return residuals, p * (1 - p) * self.data.row_weights()[:, None]

    def _loss(self, logits: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The weighted log-loss, its derivative, and the probabilities of the free logits."""
        answers, weights = self.data.codes[self._target], self.data.row_weights()
        if self.width == 1:
            z = logits[:, 0]
            small = np.exp(-abs(z))
            p = np.where(z > 0, 1, small) / (1 + small)
            losses = np.log1p(small) + np.maximum(z, 0) - answers * z
            return float(weights @ losses), ((p - answers) * weights)[:, None], p[:, None]
        true = np.arange(len(answers)), answers
        logits -= logits.max(1, keepdims=True)
        chosen, p = logits[true], np.exp(logits, out=logits)
        p /= (sums := p.sum(1, keepdims=True))
        residuals = p * weights[:, None]
        residuals[true] -= weights
        return float(weights @ (np.log(sums[:, 0]) - chosen)), residuals, p

    def _project(self, terms: Terms, values: np.ndarray, power: int) -> list[np.ndarray]:
        """For each coefficient, the sum over rows of `values` times its feature to this power."""
        inputs = {v for term in self.effects for v in term}
        bases = {v: (self.basis(v) if power == 1 else self.basis(v) ** power).T for v in inputs}
        totals = zip(self.effects, terms.totals(values, self.data.codes), strict=True)
        return [values.sum(0), *(along_inputs([bases[v] for v in t], x) for t, x in totals)]

    def _update_variances(self) -> None:
        terms = Terms(list(self.effects), self.data.cards)
        curvatures = self._project(terms, self.derivatives()[1], 2)[1:]
        effects = list(self.effects.values())
        squares = np.array([(effect.coefficients**2).sum() for effect in effects])
        settled = [effect.variance * h for effect, h in zip(effects, curvatures, strict=True)]
        freedom = np.array([(share / (1 + share)).sum() for share in settled])
        orders = np.eye(2)[[len(term) - 1 for term in self.effects]]
        by_order = squares[:, None] * orders, freedom[:, None] * orders
        variances = (pooled_variances(*by_order, _FIRST_VARIANCE, _POOLED)[0] * orders).sum(1)
        self.effects = {
            term: effect._replace(variance=variance)
            for term, effect, variance in zip(self.effects, effects, variances, strict=True)
        }


def _flat(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([array.ravel() for array in arrays])
