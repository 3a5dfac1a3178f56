import json
import subprocess

import pytest

import bncli
from tests.exporting import models

pytestmark = models.needs("node")

# Objects come back as lists of pairs, so that only own properties count.
_ASK = """
import { readFileSync } from "node:fs";
const results = [];
for (const [url, cases] of JSON.parse(readFileSync(0, "utf8"))) {
  const { query } = await import(url);
  results.push(cases.map((evidence) => {
    try {
      const { marginals, logEvidence } = query(evidence);
      return [Object.entries(marginals).map(([v, ps]) => [v, Object.entries(ps)]), logEvidence];
    } catch (error) {
      return String(error);
    }
  }));
}
console.log(JSON.stringify(results));
"""


@pytest.fixture
def ask(tmp_path):
    """Answer each job's cases, all in one process. A job is (network, targets, cases)."""

    def call(*jobs):
        work = []
        for k, (network, targets, cases) in enumerate(jobs):
            bncli.export(network, path := tmp_path / f"{k}.mjs", targets=targets)
            work.append([path.as_uri(), cases])
        command = ["node", "--input-type=module", "-e", _ASK]
        printed = subprocess.check_output(command, input=json.dumps(work).encode(), timeout=120)
        return [[_unpacked(result) for result in results] for results in json.loads(printed)]

    return call


def _unpacked(result):
    return result if isinstance(result, str) else ({v: dict(ps) for v, ps in result[0]}, result[1])


def check(ask, jobs):
    def findings(network, case):
        return {v.name: v.states[k] for v, k in zip(network.variables, case, strict=True) if k >= 0}

    asked = ask(*((n, targets, [findings(n, c) for c in codes.T]) for n, targets, codes in jobs))
    for (network, targets, codes), results in zip(jobs, asked, strict=True):
        names = targets or network.names
        states = [(v, s) for v in names for s in network.variables[network.names.index(v)].states]
        answers = []
        for result in results:
            if isinstance(result, str):
                assert result.startswith("ImpossibleEvidence: ")
                answers.append(None)
            else:
                assert set(result[0]) == set(names)
                answers.append(([result[0][v][s] for v, s in states], result[1]))
        models.check_answers(network, codes, answers, 1e-9, targets)


def test_random_networks_give_the_engines_answers(ask):
    networks = [*map(models.random_model, range(60)), bncli.read_network("alarm"), models.latent()]
    jobs = [
        (network, network.names[::-4] if seed % 3 == 0 else None, models.cases_for(network, seed))
        for seed, network in enumerate(networks)
    ]
    check(ask, jobs)


def test_no_evidence_underflows(ask):
    check(ask, [(network, None, codes) for network, codes in models.hard_cases()])


def test_names_and_labels_stay_text(ask):
    network = models.awkward()
    check(ask, [(network, None, models.cases_for(network))])


def test_values_mean_what_they_mean_to_the_engine(ask):
    heats = [-3, 0.1, "0.11", " 20 ", 2e1, "−4", 1e300, "broken", " hot", None]
    cases = [{"heat": heat} for heat in heats] + [{"summer": s} for s in (0, 1.5, "1.50")]
    engine = bncli.Engine(models.weather())
    for case, (marginals, log) in zip(cases, ask((models.weather(), None, cases))[0], strict=True):
        expected = engine.query(case)
        assert marginals["heat"] == pytest.approx(expected.marginals["heat"]), case
        assert log == pytest.approx(expected.log_evidence)


def test_unknown_evidence_throws(ask):
    cases = [{"toString": "a"}, {"summer": 1}, {"heat": "0x10"}, {"heat": "constructor"}, "heat"]
    assert [error.split(";")[0] for error in ask((models.weather(), None, cases))[0]] == [
        'RangeError: there is no variable "toString"',
        'RangeError: "1" is not a state of "summer"',
        'RangeError: "0x10" is not a state of "heat"',
        'RangeError: "constructor" is not a state of "heat"',
        "TypeError: the evidence must be an object or a Map from variables to states",
    ]
