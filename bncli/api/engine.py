"""Asking a network questions."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from bncli.api.evidence import Evidence, EvidenceReader, Likelihoods
from bncli.api.numbers import Number
from bncli.errors import InputError, TooLarge, listing
from bncli.graph.dag import weight
from bncli.inference.findings import Findings
from bncli.inference.marginal_map import likeliest_joint_state
from bncli.inference.posterior import joint_posterior
from bncli.inference.propagator import Propagator
from bncli.limits import MAX_JOINT_STATES
from bncli.model.dataset import Dataset
from bncli.model.network import Network, check_network, count_text
from bncli.progress import note
from bncli.tables.encoding.cases import CaseEncoder

if TYPE_CHECKING:
    import pandas as pd

    from bncli.api.marginal_frames import MarginalFrames
    from bncli.inference.intervals import Intervals


@dataclass(slots=True)
class Answer:
    """What `Engine.query` returns: `marginals` of states, and `numbers` of measurements.

    A binned variable may be in both. `log_evidence` is in nats, and with numbers among the
    findings it is a density in their units. `mpe` is None unless asked for. It unpacks into
    `marginals, log_evidence, mpe`.
    """

    marginals: dict[str, dict[str, float]]
    log_evidence: float
    mpe: dict[str, str] | None
    numbers: dict[str, Number]

    def __getitem__(self, index: int | slice) -> Any:
        return (self.marginals, self.log_evidence, self.mpe)[index]


class Engine:
    """Exact inference in one network: compile once, then ask many times, from any thread.

    A network whose junction tree would not fit in memory raises `TooLarge` at once.
    """

    def __init__(self, network: Network) -> None:
        check_network(network)
        self._network = network
        self._propagator = Propagator(network)
        self._reader = EvidenceReader(network)
        self._measured = {v for v, each in enumerate(network.variables) if each.measurement}
        self._labels = [(each.name, each.states or ("",)) for each in network.variables]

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

        `evidence` maps variables to states, or measurements to numbers; None and NaN are
        unobserved. `likelihoods` maps variables to a weight for each state, which is 0 for those
        not named. With `mpe`, the answer also gives the targets' states in the likeliest joint
        state of all variables, the hidden and the continuous summed out. Evidence of probability
        zero raises `ImpossibleEvidence`.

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
        wanted = [v for v in chosen if v in self._measured] if self._measured else []
        posteriors, logs, measured = propagator.posteriors(*findings.case, wanted=wanted)
        if (log_evidence := logs.item() + log_scale) == -math.inf:
            raise self._reader.impossible(findings)
        # Each zip stops at its variable's last state, and leaves the rest to the next.
        rest, variables = iter(posteriors[0].tolist()), self._network.variables
        marginals = {name: dict(zip(states, rest)) for name, states in self._labels}  # noqa: B905
        if targets is not None or self._network.hidden or self._measured:
            chosen = [v for v in chosen if variables[v].states]
            marginals = {variables[v].name: marginals[variables[v].name] for v in chosen}
        best = self._named(chosen, self._mpe(propagator, findings)[list(chosen)]) if mpe else None
        numbers = {
            variables[v].name: Number(measured[v]) for v in wanted if measured[v].share[0] > 0
        }
        return Answer(marginals, log_evidence, best, numbers)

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

    def intervals(
        self,
        evidence: Evidence | None = None,
        targets: str | Iterable[str] | None = None,
        *,
        likelihoods: Likelihoods | None = None,
    ) -> dict[str, dict[str, tuple[float, float]]] | None:
        """A 90% credible interval for each probability of `query`, taking the arcs as right.

        It is None unless the model remembers the counts that it was fitted to. Each state of each
        target costs about one query.

        >>> import bncli
        >>> asia = bncli.read_network("asia")
        >>> model = bncli.learn(bncli.sample(asia, 1000), structure=asia.arcs)
        >>> low, high = bncli.Engine(model).intervals({"xray": "yes"}, "lung")["lung"]["yes"]
        >>> round(low, 2), round(high, 2)
        (0.43, 0.57)
        """
        marginals = self.query(evidence, targets, likelihoods=likelihoods).marginals
        if self._intervals is None:
            return None
        findings = self._reader.findings(evidence, likelihoods)
        found = self._intervals.of(findings, self._reader.positions(marginals))
        # Smoothing can carry the model's own answer past what the counts alone support.
        return {
            name: {
                state: (min(low, p), max(high, p))
                for (state, p), (low, high) in zip(marginal.items(), ends.tolist(), strict=True)
            }
            for (name, marginal), ends in zip(marginals.items(), found, strict=True)
        }

    @cached_property
    def _intervals(self) -> "Intervals | None":
        if self._network.experience is None or self._network.continuous:
            return None
        from bncli.inference.intervals import Intervals

        return Intervals(self._network, self._network.experience)

    def marginals(self, cases: "pd.DataFrame") -> "pd.DataFrame":
        """The posterior of every variable for each row, under the columns (variable, state).

        Columns are matched by name. NaN, and a variable without a column, are unobserved. A row
        of probability zero is NaN throughout. Hidden variables are summed out, and get no columns.
        A continuous variable has "mean" and "sd" in place of states.

        >>> import bncli, pandas as pd
        >>> engine = bncli.Engine(bncli.read_network("asia"))
        >>> engine.marginals(pd.DataFrame({"smoke": ["yes", None]}))["lung"].round(3)
        state    yes     no
        0      0.100  0.900
        1      0.055  0.945
        """
        return self._frames.of(self._cases(cases), cases.index)

    def log_evidence(self, cases: "pd.DataFrame") -> "pd.Series":
        """The log-probability of each row's observed cells, in nats; -inf if it is impossible.

        Cases are read as in `marginals`. Numbers count by their density, in their own units.

        >>> import bncli, pandas as pd
        >>> engine = bncli.Engine(bncli.read_network("asia"))
        >>> engine.log_evidence(pd.DataFrame({"smoke": ["yes", None]})).round(3).abs().tolist()
        [0.693, 0.0]
        """
        import pandas as pd

        data = self._cases(cases)
        logs = self._propagator.log_evidence(data.codes, data.numbers)
        return pd.Series(logs, cases.index, name="log_evidence")

    def _cases(self, cases: "pd.DataFrame") -> Dataset:
        data = CaseEncoder(self._network.variables).encode(cases)
        given = {str(name) for name in cases.columns.tolist()}
        absent = set(self._network.names) - given - set(self._network.hidden)
        if (unused := given - set(self._network.names)) and absent:
            note(f"not used as evidence, being no variables: {listing(sorted(unused))}")
        return data

    @cached_property
    def _frames(self) -> "MarginalFrames":
        from bncli.api.marginal_frames import MarginalFrames  # single queries start without pandas

        return MarginalFrames(self._propagator)

    def _targets(self, targets: str | Iterable[str]) -> list[int]:
        if not (chosen := self._reader.positions(() if targets is None else targets)):
            raise InputError("name at least one target")
        if names := [self._network.names[v] for v in chosen if v in self._network.continuous]:
            raise InputError(
                f"continuous variables have no joint states; leave out {listing(names)}"
            )
        return chosen

    def _mpe(self, propagator: Propagator, findings: Findings) -> np.ndarray:
        """A hidden variable gets its likeliest state given the explanation that leaves it out."""
        network, codes = self._network, findings.codes.copy()
        if network.hidden:
            visible = [v for v in network.visible if network.variables[v].states]
            codes[visible] = likeliest_joint_state(network, visible, findings)
        return propagator.most_probable(codes[:, None], findings.case[1])[0][:, 0]

    def _named(self, chosen: Sequence[int], codes: Iterable[int]) -> dict[str, str]:
        variables = [self._network.variables[v] for v in chosen]
        return {v.name: v.states[code] for v, code in zip(variables, codes, strict=True)}
