"""Evidence by name, as callers give it, turned into codes."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from bncli.errors import ImpossibleEvidence, InputError, listing, located
from bncli.inference.findings import Findings
from bncli.model.dataset import CODE, MISSING
from bncli.model.network import Network
from bncli.model.variable import position_of
from bncli.tables.encoding.lookup import Lookup, is_blank

Evidence = Mapping[str, Any]
Likelihoods = Mapping[str, Mapping[Any, float]]


class EvidenceReader:
    """Looks names and states up in one network, and refuses those that it lacks."""

    def __init__(self, network: Network) -> None:
        self._variables = network.variables
        self._positions = {name: v for v, name in enumerate(network.names)}
        self._lookups = [Lookup(variable) for variable in network.variables]
        self._codes = {
            (variable.name, state): (v, code)
            for v, variable in enumerate(network.variables)
            for code, state in enumerate(variable.states)
        }

    def position(self, name: str) -> int:
        return position_of(name, self._positions)

    def positions(self, names: str | Iterable[str]) -> list[int]:
        """Of one name or several, each once."""
        return list(dict.fromkeys(map(self.position, [names] if isinstance(names, str) else names)))

    def findings(
        self, evidence: Evidence | None, likelihoods: Likelihoods | None = None
    ) -> Findings:
        codes, numbers = [MISSING] * len(self._positions), {}
        for finding in _items(evidence, "evidence", "{'smoke': 'yes'}"):
            known = self._codes.get(finding) if type(finding[1]) is str else None
            v, code = known or self._interpret(*finding)
            codes[v] = code
            measured = not known and code != MISSING and self._variables[v].measurement
            if measured and not math.isnan(x := self._lookups[v].number(finding[1])):
                numbers[v] = x
        logs = {}
        for name, weights in _items(likelihoods, "likelihoods", "{'xray': {'yes': 0.8}}"):
            if codes[v := self.position(name)] != MISSING:
                raise InputError(f"{name!r} has both a finding and a likelihood; give one")
            with located(f"the likelihood of {name!r}"):
                logs[v] = self._log_weights(name, weights)
        return Findings(np.array(codes, CODE), logs, numbers)

    def impossible(self, findings: Findings) -> ImpossibleEvidence:
        values = {v: self._state_names(v, [findings.codes[v]]) for v in findings.variables}
        for v, logs in findings.log_likelihoods.items():
            values[v] = self._state_names(v, np.flatnonzero(logs > -np.inf))
        values |= {v: f"{x:.12g}" for v, x in findings.numbers.items()}
        shown = listing(f"{self._variables[v].name}={value}" for v, value in values.items())
        return ImpossibleEvidence(f"the model gives probability zero to the evidence {shown}")

    def _state_names(self, v: int, codes: Iterable[int]) -> str:
        states = self._variables[v].states
        return " or ".join(states[code] for code in codes) if states else ""

    def _interpret(self, name: str, value: Any) -> tuple[int, int]:
        v = self.position(name)
        if is_blank(value):
            return v, MISSING
        if (code := self._lookups[v].code(value)) < 0:
            cause = self._lookups[v].complaint(value)
            raise InputError(cause if repr(name) in cause else f"variable {name!r}: {cause}")
        return v, code

    def _log_weights(self, name: str, weights: Mapping[Any, float]) -> np.ndarray:
        if not (states := self._variables[self.position(name)].states):
            raise InputError("a continuous variable has no states to weigh; give it a number")
        given: dict[int, float] = {}
        for state, weight in _items(weights, "weights", f"{{{states[0]!r}: 0.8}}"):
            if (code := self._interpret(name, state)[1]) == MISSING:
                raise InputError(f"{state!r} is no state")
            if code in given:
                raise InputError(f"the state {states[code]!r} has two weights")
            if not (isinstance(weight, Real | np.bool_) and 0 <= float(weight) < math.inf):
                raise InputError(f"a weight is a finite number of at least 0, not {weight!r}")
            given[code] = float(weight)
        if not any(given.values()):
            raise InputError("some state needs a weight above 0")
        with np.errstate(divide="ignore"):
            return np.log([given.get(code, 0.0) for code in range(len(states))])


def _items(given: Any, what: str, example: str) -> Iterable[tuple[Any, Any]]:
    if given is None:
        return ()
    if not hasattr(given, "items"):  # a row of a DataFrame is no Mapping
        raise InputError(f"give the {what} as a dict like {example}, not as {type(given).__name__}")
    return given.items()
