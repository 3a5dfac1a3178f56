from pathlib import Path

import numpy as np
import pytest

from bncli import InputError, Network, Variable, read_network
from bncli.model.bin_densities import BinDensities, fit_quantiles
from bncli.model.measurement import Measurement
from bncli.model.sampling import forward_sample, hide
from tests.inference.naive_hybrid import answer, random_hybrid

GARDEN = Path(__file__).parents[1] / "formats/samples/garden_version_3.json"


def fitted(numbers, edges, resolution=0.0):
    measurement = Measurement(resolution, quantiles=fit_quantiles(numbers, None, edges))
    return BinDensities(Variable("x", range(len(edges) + 1), edges, measurement))


@pytest.fixture
def skewed():
    return np.random.default_rng(0).lognormal(size=4000)


def test_density_cdf_moments_and_draws_are_of_one_distribution(skewed):
    densities = fitted(skewed, [0.5, 2.0])
    for b, (low, high) in enumerate([(-3, 0.5), (0.5, 2), (2, 250)]):
        x = np.linspace(low, high, 100_001)[1:]
        mass = np.exp(densities.log_density(x)) * (x[1] - x[0])
        assert mass.cumsum() == pytest.approx(densities.cdf(x)[:, b], abs=2e-3)
        assert mass.sum() == pytest.approx(1, abs=2e-3)
        shares = (np.arange(200_000) + 0.5) / 200_000
        drawn = densities.draw(np.full(len(shares), b), shares)
        assert abs(densities.cdf(drawn)[:, b] - shares).max() < 1e-9
        assert drawn.mean() == pytest.approx(densities.means[b], rel=1e-4)
        assert drawn.var() == pytest.approx(densities.variances[b], rel=5e-3)
        assert drawn.mean() == pytest.approx(skewed[(skewed > low) & (skewed <= high)].mean(), 0.05)


def test_quantiles_are_few_and_no_training_values(skewed):
    for rows in (1, 10, 4000):
        knots = np.concatenate(fit_quantiles(skewed[:rows], None, [0.5, 2.0]))
        assert len(knots) <= 3 * 17 and not np.isin(knots, skewed).any()


def test_weights_count_as_copies(skewed):
    weights = np.arange(300) % 4
    copies = fit_quantiles(skewed[:300].repeat(weights), None, [1.0])
    assert fit_quantiles(skewed[:300], weights, [1.0]) == copies


def test_spikes_stay_spikes(skewed):
    numbers = np.concatenate([np.zeros(9000), np.round(100 * skewed) + 1, np.full(4000, 9999)])
    densities = fitted(numbers, [0.5], 1.0)
    shares = np.linspace(0.0001, 0.9999, 1000)
    assert not densities.draw(np.zeros(1000, int), shares).any()
    assert (densities.draw(np.ones(1000, int), shares) == 9999).mean() == pytest.approx(
        0.5, abs=0.08
    )
    assert np.exp(densities.log_density(np.array([0.0, 9999]))) == pytest.approx([1, 0.5], abs=0.08)


def test_the_gap_beside_a_far_spike_does_not_spoil_a_bins_moments():
    usual = np.random.default_rng(0).normal(89, 1, 1000)
    densities = fitted(np.append(usual, [-9999] * 50), [-5000.0])
    assert densities.means == pytest.approx([-9999, usual.mean()], abs=0.02)
    assert densities.variances**0.5 == pytest.approx([0, 1], abs=0.3)


@pytest.mark.parametrize("edges", [[], [1.0], [-5.0, 1.0, 500.0]])
@pytest.mark.parametrize("constant", [False, True])
def test_the_density_falls_ever_further_outside_the_data(skewed, edges, constant):
    densities = fitted(np.ones(50) if constant else skewed, edges)
    for sign in (-1, 1):
        logs = densities.log_density(sign * np.array([1e3, 1e4, 1e9, 1e200]))
        assert np.isfinite(logs).all() and (np.diff(logs) < 0).all()
        assert logs[0] < densities.log_density(np.ones(1) if constant else skewed).min()


def test_numbers_are_rounded_to_their_columns_precision_and_sign():
    x = np.array([-0.04, 0.31, -7.26, 1e308])
    assert repr(Measurement(0.1).rounded(x).tolist()) == "[0.0, 0.3, -7.3, 1e+308]"
    assert Measurement(0.25, 0, 9).rounded(x[:3]).tolist() == [0, 0.25, 0]
    assert Measurement(5, -9, 0).rounded(x).tolist() == [0, 0, -5, 0]


@pytest.mark.parametrize("seed", range(8))
def test_samples_follow_the_joint_distribution(seed):
    network = random_hybrid(seed)
    data, prior = (
        forward_sample(network, 40_000, seed),
        answer(network, [-1] * len(network.cards), {}),
    )
    for v, x in data.numbers.items():
        for share in (0.1, 0.5, 0.9):
            assert prior.cdf(v, np.quantile(x, share)) == pytest.approx(share, abs=0.012)
        assert np.array_equal(forward_sample(network, 10, seed).numbers[v], x[:10])


def test_sampled_numbers_agree_with_their_codes_and_are_hidden_with_them():
    data = hide(forward_sample(read_network(GARDEN), 5000, 0), 0.2, 0)
    rain, growth = data.numbers[1], data.numbers[3]
    assert (rain[data.codes[1] == 0] == 0).all() and (rain[data.codes[1] == 1] > 0).all()
    assert np.array_equal(np.isnan(rain), np.isin(data.codes[1], [-1, 2]))
    assert np.array_equal(np.isnan(growth), data.codes[3] < 0)
    assert np.nanmin(growth) == 0 and np.nanmax(growth % 1) == 0


def test_gaussians_go_out_and_in_by_name():
    garden = read_network(GARDEN)
    table = garden.table("growth")
    assert table.loc["some"].to_dict() == {"intercept": -1.5, "warmth": 0.2, "variance": 0.5}
    table.loc["some", "warmth"] = 3
    assert garden.with_table("growth", table).tables[3][1].tolist() == [-1.5, 3, 0.5]
    rebuilt = Network.from_tables({name: garden.table(name) for name in garden.names})
    assert set(rebuilt.arcs) == set(garden.arcs)
    assert rebuilt.table("growth").equals(garden.table("growth"))
    tables = {"x": [1, 4], "y": {"intercept": 0, "x": 2, "variance": 1}}
    assert Network.from_tables(tables, states={"x": []}).arcs == [("x", "y")]
    with pytest.raises(InputError, match=r"'warmth': row for season=fall: .* variance above 0"):
        garden.with_table("warmth", [[1, 1], [1, 0]])
    with pytest.raises(InputError, match="must name 'intercept', 'variance', not 'mean'"):
        garden.with_table("warmth", {"spring": {"mean": 1}, "fall": [1, 1]})
