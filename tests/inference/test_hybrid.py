import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

from bncli import Network, Variable, read_network
from bncli.inference import hybrid, posterior
from bncli.inference.completion import likeliest_completions
from bncli.inference.findings import Findings
from bncli.inference.marginal_map import likeliest_joint_state
from bncli.inference.propagator import Propagator, log_probabilities
from bncli.model.measurement import Measurement
from bncli.model.sampling import forward_sample, hide
from tests.inference.naive import margin
from tests.inference.naive_hybrid import answer, case_of, random_hybrid, random_hybrid_cases

GARDEN = Path(__file__).parents[1] / "formats/samples/garden_version_3.json"


def close(expected, tolerance=1e-9):
    return pytest.approx(expected, rel=tolerance, abs=tolerance, nan_ok=True)


def trial(seed, rows=4, **sizes):
    network = random_hybrid(seed, **sizes)
    data = random_hybrid_cases(network, rows, seed)
    return network, data, [answer(network, *case_of(data, row)) for row in range(rows)]


def findings_of(data, row, likelihoods=None):
    codes, numbers = case_of(data, row)
    return Findings(codes, likelihoods or {}, {v: x for v, x in numbers.items() if codes[v] >= 0})


def discrete(network):
    return [v for v in range(len(network.cards)) if v not in network.continuous]


@pytest.mark.parametrize("seed", range(300))
def test_posteriors_and_evidence_equal_the_dense_computation(seed):
    network, data, answers = trial(seed)
    propagator, logs = Propagator(network), [each.log_evidence for each in answers]
    found = propagator.posteriors(data.codes, data.numbers, network.continuous)
    assert found.log_evidence == close(logs)
    assert log_probabilities(network, data.codes, data.numbers) == close(logs)
    assert found.marginals == close(np.array([each.marginals() for each in answers]))
    means = propagator.means(data.codes, data.numbers)[2]
    for v, number in found.numbers.items():
        assert means[v] == close(number.mean, 1e-6)
        cdf, pdf, quantile = number.cdf(0.3), number.pdf(0.3), number.quantile(0.05)
        for row, naive in enumerate(answers):
            if data.codes[v, row] >= 0:
                assert (number.mean[row], number.sd[row]) == (data.numbers[v][row], 0)
                assert (quantile[row], cdf[row]) == (number.mean[row], number.mean[row] <= 0.3)
            elif naive.log_evidence == -np.inf:
                assert np.isnan([number.mean[row], cdf[row], quantile[row]]).all()
            else:
                assert (number.mean[row], number.sd[row]) == close(naive.mean_and_sd(v))
                assert (cdf[row], pdf[row]) == close((naive.cdf(v, 0.3), naive.pdf(v, 0.3)))
                assert naive.cdf(v, quantile[row]) == close(0.05)


@pytest.mark.parametrize("seed", range(40))
def test_joint_and_likeliest_states_honour_numbers(seed, monkeypatch):
    network, data, answers = trial(seed)
    propagator, targets = Propagator(network), discrete(network)[:2]
    filled = propagator.most_probable(data.codes, data.numbers)[0]
    summed = likeliest_completions(propagator, data.codes, data.numbers, discrete(network)[2:])[0]
    assert np.array_equal(filled[list(network.continuous)], data.codes[list(network.continuous)])
    for row, naive in enumerate(answers):
        findings, joint = findings_of(data, row), margin(naive.joint, targets)
        states = likeliest_joint_state(network, targets, findings)
        if naive.log_evidence == -np.inf:
            assert states is None
            continue
        assert naive.joint[tuple(filled[:, row])] == close(naive.joint.max())
        assert joint[tuple(states)] == close(joint.max()) == joint[tuple(summed[targets, row])]
        for entries in (0, 10**9):  # by elimination, and by propagation
            monkeypatch.setattr(posterior, "_ENTRIES_PER_VARIABLE", entries)
            assert posterior.joint_posterior(propagator, targets, findings) == close(joint)


@pytest.mark.parametrize("seed", [s for s in range(15) if discrete(random_hybrid(s))])
def test_likelihoods_weigh_the_states(seed):
    network, data, _ = trial(seed)
    v = discrete(network)[-1]
    data.codes[discrete(network)] = -1
    naive, weights = answer(network, *case_of(data, 1)), 1.0 + np.arange(network.cards[v])
    weighted, scale = Propagator(network).weighted({v: np.log(weights)})
    expected = naive.log_evidence + np.log(margin(naive.joint, [v]) @ weights)
    assert weighted.log_evidence(data.codes, data.numbers)[1] + scale == close(expected)


@pytest.mark.parametrize("seed", range(30))
def test_expected_counts_and_moments(seed):
    network, data, answers = trial(seed)
    possible = np.array([each.log_evidence > -np.inf for each in answers])
    answers = [each for each, kept in zip(answers, possible, strict=True) if kept]
    data = replace(data, weights=np.array([1, 2.5, 0.5, 3])).take_rows(possible)
    centres = np.arange(len(network.cards)) / 3
    found = Propagator(network, cases=data.codes).expected(data, centres)
    pairs = list(zip(data.weights, answers, strict=True))
    assert found.ll == close(sum(w * each.log_evidence for w, each in pairs))
    for v in discrete(network):
        family = [*network.parents[v], v]
        assert found.counts[v] == close(sum(w * margin(each.joint, family) for w, each in pairs))
    axes = list(range(len(network.cards)))
    for block, moments in zip(network.blocks, found.moments, strict=True):
        expected, members = 0, list(block.members)
        for w, each in pairs:
            y = np.insert((each.means - centres)[..., members], 0, 1, -1)
            products = y[..., None] * y[..., None, :]
            products[..., 1:, 1:] += each.covariances[..., members, :][..., members]
            kept = [*block.parents, 20, 21]
            expected += w * np.einsum(each.joint, axes, products, [*axes, 20, 21], kept)
        assert moments == close(expected)


@pytest.mark.parametrize("seed", range(12))
def test_draws_follow_the_posterior(seed):
    network, data, _ = trial(seed, warps=seed % 2)
    data.codes[discrete(network)] = -1
    naive, findings = answer(network, *case_of(data, 1)), findings_of(data, 1)
    by_rows = Propagator(network).draw(*findings.repeated(10_000), seed)
    for drawn in (by_rows, posterior.posterior_sample(network, findings, 10_000, seed)):
        shares = [np.bincount(drawn.codes[v], minlength=n) for v, n in enumerate(network.cards)]
        assert np.concatenate(shares) / 10_000 == pytest.approx(naive.marginals(), abs=0.025)
        for v, x in drawn.numbers.items():
            if v in findings.numbers:
                assert (x == findings.numbers[v]).all()
            else:
                assert naive.cdf(v, np.quantile(x, 0.2)) == pytest.approx(0.2, abs=0.02)
        if not seed % 2:  # unwarped, so the sum of all has a known variance
            sums, w = naive.means.sum(-1), naive.joint
            variance = (
                w * (naive.covariances.sum((-1, -2)) + (sums - (w * sums).sum()) ** 2)
            ).sum()
            assert sum(drawn.numbers.values()).var() == pytest.approx(variance, rel=0.1, abs=1e-9)


def test_slices_and_threads_change_nothing(monkeypatch):
    network = read_network(GARDEN)
    data = hide(forward_sample(network, 500, 0), 0.4, 0)

    def results():
        propagator = Propagator(network)
        found = propagator.posteriors(data.codes, data.numbers, [3])
        drawn, means = (f(data.codes, data.numbers) for f in (propagator.draw, propagator.means))
        moments = propagator.expected(data).moments[0].ravel()
        rest = found.numbers[3].quantile(0.3), drawn.numbers[3], means[2][2], moments
        return np.concatenate([found.log_evidence, *rest])

    whole = results()
    monkeypatch.setattr(hybrid, "_SLICE_NS", 3e4)
    assert results() == close(whole, 1e-12)
    assert Propagator(network).posteriors(data.codes[:, :0], {}, [1, 3]).numbers[3].sd.shape == (0,)


def test_more_configurations_than_run_side_by_side():
    means = np.arange(300.0)
    variables = Variable("h", range(300)), Variable("x", (), None, Measurement())
    network = Network(variables, [(), (0,)], [np.full(300, 1 / 300), np.c_[means, np.ones(300)]])
    marginals = Propagator(network).marginals(np.array([[-1], [0]]), {1: np.array([255.5])})[0]
    assert marginals[0, :300] == close(norm.pdf(255.5 - means) / norm.pdf(255.5 - means).sum())


@pytest.mark.parametrize("v", [1, 2, 3])
def test_a_far_finding_lowers_the_evidence_ever_more_and_gives_no_nan(v):
    network = read_network(GARDEN)
    far = np.array([20, 1e3, 1e9, 1e30, 1e140])
    codes = np.full((4, len(far)), -1)
    codes[v] = int(v == 1)
    found = Propagator(network).posteriors(codes, {v: far}, [1, 2, 3])
    assert np.isfinite(found.log_evidence).all() and (np.diff(found.log_evidence) < 0).all()
    assert found.marginals[:, :2].sum(1) == close(np.ones(len(far)))
    for number in found.numbers.values():
        share = number.share > 0
        assert np.isfinite([number.mean, number.sd, number.quantile(0.9)])[:, share].all()
    if v > 1:
        beyond = np.array([1e160, 1e300, -1.7e308, np.inf, -np.inf])
        assert (Propagator(network).log_evidence(codes, {v: beyond}) == -np.inf).all()


def test_an_exact_sum_costs_no_digits():
    noise = 1e-22
    total = {"intercept": 0, "a": 1, "b": 1, "variance": noise}
    tables = {"a": [1, 4], "b": [2, 9], "total": total}
    network = Network.from_tables(tables, states={"a": [], "b": []})
    found = Propagator(network).posteriors(np.array([[-1], [-1], [0]]), {2: np.array([16.0])}, [0])
    assert found.log_evidence[0] == close(norm.logpdf(16, 3, 13**0.5), 1e-13)
    assert (found.numbers[0].mean[0], found.numbers[0].sd[0] ** 2) == close((5, 36 / 13), 1e-13)


@pytest.mark.parametrize("v", [1, 3])
def test_the_ranked_probability_score_and_the_binned_posterior_agree_with_draws(v):
    propagator, case = Propagator(read_network(GARDEN)), Findings(np.array([-1, -1, 0, -1]))
    case = case._replace(numbers={2: 12.0})
    number = propagator.posteriors(*case.case, [v]).numbers[v]
    drawn = propagator.draw(*case.repeated(200_000)).numbers[v]
    assert np.isfinite(drawn).mean() == pytest.approx(number.share[0], abs=0.005)
    drawn = drawn[np.isfinite(drawn)]
    assert (number.mean[0], number.sd[0]) == pytest.approx((drawn.mean(), drawn.std()), rel=0.015)
    assert number.cdf(5)[0] == pytest.approx((drawn <= 5).mean(), abs=0.005)
    assert number.cdf(number.quantile(np.array([0.6, 0.999]))) == close([0.6, 0.999])
    grid = np.linspace(-400, 1000, 140_001)[:-1] + 0.005
    cdf = number.cdf(grid)
    for x in (-300, 0, 7, 500):
        assert number.crps(x)[0] == pytest.approx(((cdf - (grid >= x)) ** 2).sum() / 100, rel=2e-3)


def test_a_binned_number_has_the_density_of_its_place_in_the_bin():
    network = read_network(GARDEN)
    codes, numbers = np.array([[0, 0], [1, 1], [-1, -1], [-1, -1]]), {1: np.array([2.0, np.nan])}
    density = 0.99 * 0.5 / 2.8 + 0.01 / (31 + 28)
    assert np.exp(log_probabilities(network, codes, numbers)) == close([0.16 * density, 0.16])
    rain = network.variables[1]
    rain = replace(rain, measurement=replace(rain.measurement, density=False))
    network = replace(network, variables=(network.variables[0], rain, *network.variables[2:]))
    assert np.exp(log_probabilities(network, codes, numbers)) == close([0.16, 0.16])


def test_a_discrete_query_declares_no_kernel_of_blocks():
    program = """
import bncli
from bncli.native.kernels import declared
engine = bncli.Engine(bncli.read_network("asia"))
engine.query({"smoke": "yes"}, mpe=True), engine.joint(["tub", "bronc"])
print(*(kernel.name for kernel in declared()))"""
    names = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "sliced" in names
    assert not any(word in names for word in ("block_kernels", "factors", "mixtures"))


def test_the_tabled_normal_is_right_far_into_its_tails():
    network, x = Network.from_tables({"x": [0, 1]}, states={"x": []}), np.linspace(-37, 37, 99_991)
    number = Propagator(network).posteriors(np.array([[-1]]), {}, [0]).numbers[0]
    for found, exact in ((number.cdf(x), norm.cdf(x)), (number.pdf(x), norm.pdf(x))):
        assert abs(found - exact).max() < 1e-13 and abs(found / exact - 1).max() < 1e-9
    p = np.array([0, 1e-30, 1e-9, 0.5, 1 - 1e-6, 1])
    assert number.quantile(p) == close(norm.ppf(p))
