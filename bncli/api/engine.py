"""Asking a network questions."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bncli.errors import ImpossibleEvidence, InputError, listing
from bncli.inference.propagator import Propagator
from bncli.model.dataset import CODE, MISSING
from bncli.model.network import Network, check_network
from bncli.model.variable import position_of
from bncli.progress import note
from bncli.tables.cases import CaseEncoder
from bncli.tables.lookup import Lookup, is_blank

if TYPE_CHECKING:
    import pandas as pd


class Answer(NamedTuple):
    """What `Engine.query` returns. `log_evidence` is in nats; `mpe` is None unless asked for."""

    marginals: dict[str, dict[str, float]]
    log_evidence: float
    mpe: dict[str, str] | None


class Engine:
    """Exact inference in one network: compile once, then ask many times, from any thread.

    A network whose junction tree would not fit in memory raises `TooLarge` at once.
    """

    def __init__(self, network: Network) -> None:
        check_network(network)
        self._network = network
        self._propagator = Propagator(network)
        self._positions = {name: v for v, name in enumerate(network.names)}
        self._lookups = [Lookup(variable) for variable in network.variables]
        self._codes = {
            (variable.name, state): (v, code)
            for v, variable in enumerate(network.variables)
            for code, state in enumerate(variable.states)
        }

    def __reduce__(self) -> tuple[type["Engine"], tuple[Network]]:
        """A pickle or a copy holds the network alone, and compiles it again."""
        return type(self), (self._network,)

    def query(
        self,
        evidence: Mapping[str, Any] | None = None,
        targets: str | Iterable[str] | None = None,
        *,
        mpe: bool = False,
    ) -> Answer:
        """The posterior of each of `targets`, or of every variable, given one case.

        `evidence` maps variables to states, or to raw numbers if they are binned; None and NaN are
        unobserved. With `mpe`, the answer also gives the targets' states in the likeliest joint
        state of all variables. Evidence of probability zero raises `ImpossibleEvidence`.

        >>> import bncli
        >>> engine = bncli.Engine(bncli.read_network("asia"))
        >>> answer = engine.query({"smoke": "yes", "xray": "yes"})
        >>> round(answer.marginals["lung"]["yes"], 3), round(answer.log_evidence, 3)
        (0.646, -2.579)
        >>> engine.query({"smoke": "yes", "xray": "yes"}, ["lung", "tub"], mpe=True).mpe
        {'lung': 'yes', 'tub': 'no'}
        """
        codes = self._case({} if evidence is None else evidence)
        posteriors, logs = self._propagator.marginals(codes)
        if (log_evidence := logs.item()) == -math.inf:
            raise self._impossible(codes[:, 0])
        # Each zip stops at its variable's last state, and leaves the rest to the next.
        rest, variables = iter(posteriors[0].tolist()), self._network.variables
        marginals = {v.name: dict(zip(v.states, rest)) for v in variables}  # noqa: B905
        if targets is not None:
            chosen = [targets] if isinstance(targets, str) else targets
            names = [variables[position_of(name, self._positions)].name for name in chosen]
            marginals = {name: marginals[name] for name in names}
        return Answer(marginals, log_evidence, self._explain(codes, marginals) if mpe else None)

    def marginals(self, cases: "pd.DataFrame") -> "pd.DataFrame":
        """The posterior of every variable for each row, under the columns (variable, state).

        Columns are matched by name. NaN, and a variable without a column, are unobserved. A row
        of probability zero is NaN throughout. Hidden variables are summed out, and get no columns.

        >>> import bncli, pandas as pd
        >>> engine = bncli.Engine(bncli.read_network("asia"))
        >>> engine.marginals(pd.DataFrame({"smoke": ["yes", None]}))["lung"].round(3)
        state    yes     no
        0      0.100  0.900
        1      0.055  0.945
        """
        import pandas as pd  # here, so that single queries start without it

        posteriors = self._propagator.marginals(self._cases(cases))[0]
        if self._network.hidden:
            shown = [name not in self._network.hidden for name in self._network.names]
            posteriors = posteriors[:, np.repeat(shown, self._network.cards)]
        return pd.DataFrame(posteriors, cases.index, self._columns.copy(), copy=False)

    def log_evidence(self, cases: "pd.DataFrame") -> "pd.Series":
        """The log-probability of each row's observed cells, in nats; -inf if it is impossible.

        Cases are read as in `marginals`.

        >>> import bncli, pandas as pd
        >>> engine = bncli.Engine(bncli.read_network("asia"))
        >>> engine.log_evidence(pd.DataFrame({"smoke": ["yes", None]})).round(3).abs().tolist()
        [0.693, 0.0]
        """
        import pandas as pd

        logs = self._propagator.log_evidence(self._cases(cases))
        return pd.Series(logs, cases.index, name="log_evidence")

    def _cases(self, cases: "pd.DataFrame") -> np.ndarray:
        codes = CaseEncoder(self._network.variables).encode(cases).codes
        given = {str(name) for name in cases.columns.tolist()}
        absent = self._positions.keys() - given - set(self._network.hidden)
        if (unused := given - self._positions.keys()) and absent:
            note(f"not used as evidence, being no variables: {listing(sorted(unused))}")
        return codes

    @cached_property
    def _columns(self) -> "pd.MultiIndex":
        import pandas as pd

        # Levels in the model's order count as sorted, which spares pandas' warning on lookup.
        variables = [self._network.variables[v] for v in self._network.visible]
        labels = pd.Index([state for v in variables for state in v.states], dtype=str)
        states, levels = labels.factorize()
        codes = [np.repeat(np.arange(len(variables)), [len(v.states) for v in variables]), states]
        names = [variable.name for variable in variables]
        return pd.MultiIndex([names, levels], codes, names=["variable", "state"])

    def _case(self, evidence: Mapping[str, Any]) -> np.ndarray:
        codes = [MISSING] * len(self._positions)
        for finding in evidence.items():
            known = self._codes.get(finding) if type(finding[1]) is str else None
            v, code = known or self._interpret(*finding)
            codes[v] = code
        return np.array(codes, CODE)[:, None]

    def _interpret(self, name: str, value: Any) -> tuple[int, int]:
        v = position_of(name, self._positions)
        if is_blank(value):
            return v, MISSING
        if (code := self._lookups[v].code(value)) < 0:
            raise InputError(self._lookups[v].complaint(value))
        return v, code

    def _explain(self, codes: np.ndarray, names: Iterable[str]) -> dict[str, str]:
        filled = self._propagator.most_probable(codes)[0][:, 0]
        best = {v.name: v.states[k] for v, k in zip(self._network.variables, filled, strict=True)}
        return {name: best[name] for name in names}

    def _impossible(self, case: np.ndarray) -> ImpossibleEvidence:
        findings = zip(self._network.variables, case, strict=True)
        shown = listing(f"{v.name}={v.states[code]}" for v, code in findings if code != MISSING)
        return ImpossibleEvidence(f"the model gives probability zero to the evidence {shown}")
