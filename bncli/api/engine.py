"""Asking a network questions."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bncli.api.evidence import Evidence, EvidenceReader, Likelihoods
from bncli.errors import InputError, TooLarge, listing
from bncli.graph.dag import weight
from bncli.inference.findings import Findings
from bncli.inference.marginal_map import likeliest_joint_state
from bncli.inference.posterior import joint_posterior
from bncli.inference.propagator import Propagator
from bncli.limits import MAX_JOINT_STATES
from bncli.model.network import Network, check_network, count_text
from bncli.progress import note
from bncli.tables.cases import CaseEncoder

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
        self._reader = EvidenceReader(network)

    def __reduce__(self) -> tuple[type["Engine"], tuple[Network]]:
        """A pickle or a copy holds the network alone, and compiles it again."""
        return type(self), (self._network,)

    def query(
        self,
        evidence: Evidence | None = None,
        targets: str | Iterable[str] | None = None,
        *,
        mpe: bool = False,
        likelihoods: Likelihoods | None = None,
    ) -> Answer:
        """The posterior of each of `targets`, or of every variable but the hidden, given one case.

        `evidence` maps variables to states, or to raw numbers if they are binned; None and NaN are
        unobserved. `likelihoods` maps variables to a weight for each state, which is 0 for those
        not named. With `mpe`, the answer also gives the targets' states in the likeliest joint
        state of all variables, the hidden summed out. Evidence of probability zero raises
        `ImpossibleEvidence`.

        >>> import bncli
        >>> engine = bncli.Engine(bncli.read_network("asia"))
        >>> answer = engine.query({"smoke": "yes", "xray": "yes"})
        >>> round(answer.marginals["lung"]["yes"], 3), round(answer.log_evidence, 3)
        (0.646, -2.579)
        >>> engine.query({"smoke": "yes", "xray": "yes"}, ["lung", "tub"], mpe=True).mpe
        {'lung': 'yes', 'tub': 'no'}
        """
        findings = self._reader.findings(evidence, likelihoods)
        chosen = self._network.visible if targets is None else self._reader.positions(targets)
        propagator, log_scale = self._propagator.weighted(findings.log_likelihoods)
        posteriors, logs = propagator.marginals(findings.codes[:, None])
        if (log_evidence := logs.item() + log_scale) == -math.inf:
            raise self._reader.impossible(findings)
        # Each zip stops at its variable's last state, and leaves the rest to the next.
        rest, variables = iter(posteriors[0].tolist()), self._network.variables
        marginals = {v.name: dict(zip(v.states, rest)) for v in variables}  # noqa: B905
        if targets is not None or self._network.hidden:
            marginals = {variables[v].name: marginals[variables[v].name] for v in chosen}
        best = self._named(chosen, self._mpe(propagator, findings)[list(chosen)]) if mpe else None
        return Answer(marginals, log_evidence, best)

    def joint(
        self,
        targets: str | Iterable[str],
        evidence: Evidence | None = None,
        *,
        likelihoods: Likelihoods | None = None,
    ) -> dict[tuple[str, ...], float]:
        """The posterior of each joint state of `targets`, which need share no clique.

        >>> import bncli
        >>> engine = bncli.Engine(bncli.read_network("asia"))
        >>> round(engine.joint(["tub", "bronc"], {"dysp": "yes"})["no", "yes"], 3)
        0.824
        """
        findings, chosen = self._reader.findings(evidence, likelihoods), self._targets(targets)
        if (size := weight(chosen, self._network.cards)) > MAX_JOINT_STATES:
            raise TooLarge(
                f"the targets have {count_text(size)} joint states; "
                f"the limit is {MAX_JOINT_STATES:,}"
            )
        if (table := joint_posterior(self._propagator, chosen, findings)) is None:
            raise self._reader.impossible(findings)
        states = product(*(self._network.variables[v].states for v in chosen))
        return dict(zip(states, table.ravel().tolist(), strict=True))

    def map(
        self,
        targets: str | Iterable[str],
        evidence: Evidence | None = None,
        *,
        likelihoods: Likelihoods | None = None,
    ) -> dict[str, str]:
        """The likeliest joint state of `targets`, with all other variables summed out.

        >>> import bncli
        >>> bncli.Engine(bncli.read_network("asia")).map(["tub", "bronc"], {"dysp": "yes"})
        {'tub': 'no', 'bronc': 'yes'}
        """
        findings, chosen = self._reader.findings(evidence, likelihoods), self._targets(targets)
        if (codes := likeliest_joint_state(self._network, chosen, findings)) is None:
            raise self._reader.impossible(findings)
        return self._named(chosen, codes)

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
        absent = set(self._network.names) - given - set(self._network.hidden)
        if (unused := given - set(self._network.names)) and absent:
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

    def _targets(self, targets: str | Iterable[str]) -> list[int]:
        if not (chosen := self._reader.positions(() if targets is None else targets)):
            raise InputError("name at least one target")
        return chosen

    def _mpe(self, propagator: Propagator, findings: Findings) -> np.ndarray:
        """A hidden variable gets its likeliest state given the explanation that leaves it out."""
        codes, visible = findings.codes.copy(), list(self._network.visible)
        if self._network.hidden:
            codes[visible] = likeliest_joint_state(self._network, visible, findings)
        return propagator.most_probable(codes[:, None])[0][:, 0]

    def _named(self, chosen: Sequence[int], codes: Iterable[int]) -> dict[str, str]:
        variables = [self._network.variables[v] for v in chosen]
        return {v.name: v.states[code] for v, code in zip(variables, codes, strict=True)}
