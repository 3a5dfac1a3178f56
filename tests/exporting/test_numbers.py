"""Models with measurements, in C and in JavaScript."""

import json
import re
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bncli
from bncli import Network, Variable
from bncli.exporting.c_memory import float_bytes
from bncli.model.dataset import Dataset
from bncli.model.measurement import Measurement
from tests.exporting import hybrids, models
from tests.exporting.programs import SANITIZED, STRICT, output_of, run_program

pytestmark = [models.needs("gcc", "node"), pytest.mark.usefixtures("scratch_folder")]

_MAIN = f"""
static const double levels[] = {{{str(hybrids.LEVELS)[1:-1]}}};
static const double probes[] = {{{str(hybrids.PROBES)[1:-1]}}};
static REAL next(void) {{ double x = 0; return scanf("%lf", &x) == 1 ? (REAL)x : 0; }}
static void print(REAL x) {{ printf(" %.17g", (double)x); }}
"""

_ASK = """
import { readFileSync } from "node:fs";
const [levels, probes, jobs] = JSON.parse(readFileSync(0, "utf8"));
for (const [url, targets, cases] of jobs) {
  const { query, variables, ImpossibleEvidence } = await import(url);
  const said = ({ mean, sd, quantile, cdf, pdf }) =>
    [mean, sd, ...levels.flatMap((p, k) => [quantile(p), cdf(probes[k]), pdf(probes[k])])];
  for (const evidence of cases) {
    try {
      const { marginals, numbers, logEvidence } = query(evidence);
      const posteriors = targets.flatMap((name) => Object.values(marginals[name] ?? {}));
      const rest = variables.flatMap(({ name }) =>
        numbers[name] ? said(numbers[name]) : Array(11).fill(NaN));
      console.log([0, logEvidence, ...posteriors, ...rest].join(" "));
    } catch (error) {
      console.log(error instanceof ImpossibleEvidence ? "1 -inf" : "2 nan");
    }
  }
}
"""


def in_c(jobs, single=False):
    """All models go into one program."""
    headers, body, given = ["stdio", "string"], "", []
    for k, job in enumerate(jobs):
        bncli.export(job.network, f"m{k}.c", float=single, targets=job.names)
        headers.append(f"m{k}")
        body += f"#define NAME(part) m{k}_##part\n#define VARIABLES M{k}_VARIABLES\n"
        body += f'#define OUTPUTS M{k}_OUTPUTS\n#include "numbers_driver.c"\n'
        given.append(job.cases.rows)
        for row, codes in enumerate(job.cases.codes.T):
            for v, code in enumerate(codes):
                given += [code, job.cases.numbers[v][row] if v in job.cases.numbers else np.nan]
    includes = "".join(f'#include "{name}.h"\n' for name in headers)
    Path("main.c").write_text(f"{includes}{_MAIN}int main(void) {{\n{body}}}\n")
    flags = [f"-DREAL={'float' if single else 'double'}", "-I.", f"-I{Path(__file__).parent}"]
    sources = ["main.c", *(f"m{k}.c" for k in range(len(jobs)))]
    checks = SANITIZED if len(jobs) < 20 else []
    output_of("gcc", "-std=c99", *STRICT, "-Wdouble-promotion", *checks, *flags, *sources, "-lm")
    return _by_job(jobs, output_of("./a.out", given=" ".join(map(str, given))))


def in_float(jobs):
    return in_c(jobs, single=True)


def in_javascript(jobs):
    work = []
    for k, job in enumerate(jobs):
        bncli.export(job.network, path := Path(f"m{k}.mjs").resolve(), targets=job.names)
        work.append([path.as_uri(), job.names, [_findings(job, r) for r in range(job.cases.rows)]])
    given = json.dumps([hybrids.LEVELS, hybrids.PROBES, work]).replace("Infinity", "1e999")
    return _by_job(jobs, output_of("node", "--input-type=module", "-e", _ASK, given=given))


def _findings(job, row):
    numbers = {v: x[row] for v, x in job.cases.numbers.items() if not np.isnan(x[row])}
    return {
        variable.name: numbers[v] if v in numbers else variable.states[code]
        for v, variable in enumerate(job.network.variables)
        if (code := job.cases.codes[v, row]) >= 0
    }


def _by_job(jobs, printed):
    lines = iter([*map(float, line.split())] for line in printed.splitlines())
    return [[next(lines) for _ in range(job.cases.rows)] for job in jobs]


def check(run, jobs):
    for job, lines in zip(jobs, run(jobs), strict=True):
        hybrids.check(job, lines, 2e-4 if run is in_float else 1e-9)


everywhere = pytest.mark.parametrize("run", [in_c, in_float, in_javascript])


@everywhere
@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 312), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_random_networks_give_the_naive_answers(run, seeds):
    check(run, [hybrids.random_job(seed) for seed in seeds])


def number(name, **facts):
    return Variable(name, (), measurement=Measurement(**facts))


def two_sensors():
    """Each is a block of its own, and the third mode never occurs."""
    variables = [Variable("mode", ("a", "b", "c")), number("x"), number("y")]
    sensor = [[0, 1], [1, 1], [0, 1e4]]
    return Network(variables, [[], [0], [0]], [[0.3, 0.7, 0], sensor, sensor])


@pytest.mark.parametrize("run", [in_c, in_javascript])
def test_far_numbers_that_speak_against_each_other_are_weighed(run):
    check(run, [hybrids.job_of(two_sensors(), {1: 900, 2: -899.5}, {1: -60}, {2: 1e6})])


@everywhere
def test_a_number_past_all_reach_is_impossible_and_infinity_is_refused(run):
    job = hybrids.job_of(two_sensors(), {1: 1e30 if run is in_float else 1e300}, {1: np.inf})
    far, endless = run([job])[0]
    assert (far[:2], endless[0]) == ([1, -np.inf], 2)
    assert np.isnan(far[5:] + endless[5:]).all()


@everywhere
def test_an_almost_exact_sum_keeps_its_digits(run):
    tables = [[0, 1], [0, 1], [0, 1, 1, 1e-16]]
    network = Network([*map(number, "abs")], [[], [], [0, 1]], tables)
    _, log_evidence, mean, sd, *_ = run([hybrids.job_of(network, {2: 3.0})])[0][0]
    expected = -9 / 4 - np.log(4 * np.pi) / 2, 1.5, 0.5**0.5
    assert (log_evidence, mean, sd) == pytest.approx(expected, 1e-5 if run is in_float else 1e-12)


@pytest.mark.parametrize("run", [in_c, in_javascript])
def test_one_wild_value_in_the_warp_leaves_the_quantiles_exact(run):
    network = Network([number("x", warp=((0, 0), (2, 2), (1e99, 3)))], [[]], [[1, 0.25]])
    assert run([hybrids.job_of(network, {})])[0][0][7] == pytest.approx(1, abs=1e-12)  # the median


def rain(density=True):
    """Binned, with a spike at 0."""
    measurement = Measurement(0.1, 0, 9, quantiles=((0, 0), (0.1, 1, 9)), density=density)
    variables = [Variable("rain", ("dry", "wet"), (0.05,), measurement), Variable("mud", "ny")]
    return Network(variables, [[], [0]], [[0.7, 0.3], [[0.9, 0.1], [0.2, 0.8]]])


@everywhere
def test_bins_alone_give_numbers_and_a_spike_is_hit(run):
    codes, numbers = [[-1, 1, 0], [-1, -1, 1]], {0: np.array([np.nan, 500, 0])}
    job = hybrids.Job(rain(), Dataset(rain().variables, codes, numbers=numbers), [0, 1])
    (lines,) = run([job])
    hybrids.check(job, lines, 1e-5 if run is in_float else 1e-9)
    assert lines[0][11] == 0  # the median


def test_bins_without_a_density_cost_the_c_nothing():
    network = rain(density=False)
    bare = replace(network, variables=[replace(v, measurement=None) for v in network.variables])
    assert float_bytes(network) == float_bytes(bare) < float_bytes(rain())


def test_what_a_float_cannot_hold_is_said(caplog):
    def meter(mean, variance):
        return Network([number("meter")], [[]], [[mean, variance]])

    bncli.export(meter(3000, 1), "m.c", float=True)
    bncli.export(meter(1e30, 1), "m.c")
    assert not caplog.text
    bncli.export(meter(3e7, 1), "m.c", float=True)
    assert "too few digits for the small deviations of 'meter'" in caplog.text
    with pytest.raises(bncli.InputError, match="'meter' are beyond the range of float"):
        bncli.export(meter(1e30, 1e50), "m.c", float=True)


@models.needs("g++")
@pytest.mark.parametrize("seed", [1, 4])
def test_the_budgets_bytes_are_those_of_the_structs_also_in_cpp(seed):
    network = hybrids.random_job(seed).network
    bncli.export(network, "m.c", float=True)
    Path("main.cpp").write_text(
        '#include <stdio.h>\n#include "m.c"\n'
        'int main(void) { printf("%zu", sizeof model + sizeof(m_work)); }'
    )
    output_of("g++", "-O2", *STRICT, "main.cpp")
    assert int(output_of("./a.out")) == float_bytes(network)


@pytest.mark.parametrize(("target", "expected"), [("x", 0.5860), ("mode", 0.4140)])
def test_the_example_in_the_header_runs(target, expected):
    bncli.export(two_sensors(), "m.c", targets=target)
    example = Path("m.h").read_text().split("Example:")[1].split(" */")[0]
    printed = run_program(textwrap.dedent(re.sub(r"(?m)^ \*", "", example)))
    assert float(printed) == pytest.approx(expected, abs=1e-4)
