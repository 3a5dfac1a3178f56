import numpy as np
import pytest

from bncli.inference.filtering import answers
from bncli.inference.filtering import forecast as forecasting
from bncli.inference.filtering.filter import Filter
from bncli.inference.filtering.forecast import forecast
from bncli.inference.filtering.simulation import simulate
from bncli.inference.propagator import Propagator
from bncli.model.chronology import readings_of
from bncli.model.measurement import Measurement
from bncli.model.network import Network
from bncli.model.series import Lagged, Series
from bncli.model.unrolling import unroll
from bncli.model.variable import Variable
from tests.inference.naive_series import as_data, random_series, textbook_kalman

KINDS = [(3, 0), (0, 3), (2, 2)]


def drawn(network, rows, blank=0.0, seed=0):
    readings = readings_of(simulate(network, rows, seed))
    return np.where(np.random.default_rng(seed).random(readings.shape) < blank, np.nan, readings)


def unrolled_answer(network, readings):
    """The `summary` of the last row, and the log-evidence of all."""
    whole = unroll(network, len(readings))
    data = as_data(whole.variables, readings.reshape(1, -1))
    last = [v + len(whole.names) - len(network.names) for v in network.continuous]
    found = Propagator(whole).posteriors(data.codes, data.numbers, last)
    return summary(found, 0, sum(network.cards)), found.log_evidence[0]


def summary(found, row, width):
    numbers = [found.numbers[v] for v in sorted(found.numbers)]
    moments = [x[row] for each in numbers for x in (each.mean, each.sd, each.quantile(0.9))]
    return np.append(found.marginals[row, -width:], moments)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_with_the_past_observed_filtering_equals_the_unrolled_network(kind, seed):
    network = random_series(seed, *kind)
    readings, withheld = drawn(network, 5), [0, sum(kind) - 1]
    data = as_data(network.variables, readings)
    found = Filter(network, withheld, network.continuous).posteriors(data)
    for t in range(5):
        known = readings[: t + 1].copy()
        known[t, withheld] = np.nan
        expected, log_evidence = unrolled_answer(network, known)
        before = unrolled_answer(network, readings[:t])[1] if t else 0.0
        assert summary(found, t, sum(network.cards)) == pytest.approx(expected, abs=1e-8)
        assert found.log_evidence[t] == pytest.approx(log_evidence - before)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [1, 3])
def test_forecasts_equal_the_unrolled_network(kind, rows):
    network = random_series(1, *kind)
    readings, seen = drawn(network, rows), Filter(network, (), network.continuous)
    seen.posteriors(as_data(network.variables, readings))
    found = forecast(seen, 0, 3)
    for t in range(3):
        known = np.vstack([readings, np.full((t + 1, sum(kind)), np.nan)])
        expected = unrolled_answer(network, known)[0]
        assert summary(found, t, sum(network.cards)) == pytest.approx(expected, abs=1e-8)


def test_a_simulated_forecast_is_near_the_exact_one(monkeypatch):
    network = random_series(2, 2, 2)
    seen = Filter(network, (), network.continuous)
    seen.posteriors(as_data(network.variables, drawn(network, 4)))
    exact = summary(forecast(seen, 0, 3), 2, 7)
    monkeypatch.setattr(forecasting, "_MOST_UNROLLED", 0)
    simulated = summary(forecast(seen, 0, 3), 2, 7)
    assert simulated == pytest.approx(exact, abs=0.1)
    assert not np.allclose(simulated, exact)


@pytest.mark.parametrize("seed", range(5))
def test_with_blank_numbers_filtering_equals_the_textbook_kalman_filter(seed):
    network = random_series(seed, 0, 4, lags=3)
    readings = drawn(network, 80, [0.03, 0.1, 0.3, 0.6, 0.9][seed], seed)
    found = Filter(network, (), range(4)).posteriors(as_data(network.variables, readings))
    means, variances, logs = map(np.array, zip(*textbook_kalman(network, readings), strict=True))
    assert np.transpose([found.numbers[v].mean for v in range(4)]) == pytest.approx(means)
    found_variances = np.transpose([found.numbers[v].sd ** 2 for v in range(4)])
    assert found_variances == pytest.approx(variances, abs=1e-9)
    assert found.log_evidence == pytest.approx(logs)


def test_a_regime_that_is_never_read_is_filtered_exactly():
    variables = Variable("regime", ("a", "b")), Variable("x", (), None, Measurement())
    tables = np.array([[0.9, 0.1], [0.2, 0.8]]), np.array([[0, 0.5, 1.0], [2, -0.3, 0.5]])
    series = Series(((Lagged(0, 1),), (Lagged(0, 0), Lagged(1, 1))), tables)
    network = Network(variables, ((), (0,)), ([0.5, 0.5], [[0, 1], [2, 1]]), series=series)
    readings = drawn(network, 7)
    readings[:, 0] = np.nan
    found = Filter(network, (), [1]).posteriors(as_data(variables, readings))
    expected, log_evidence = unrolled_answer(network, readings)
    assert summary(found, 6, 3) == pytest.approx(expected)
    assert found.log_evidence.sum() == pytest.approx(log_evidence)


def test_with_blank_labels_filtering_is_near_the_unrolled_network():
    errors, ignorant = [], []
    for seed in range(12):
        network = random_series(seed, 2, 2)
        readings = drawn(network, 5, 0.3, seed)
        readings[-1, [0, 3]] = np.nan
        exact = unrolled_answer(network, readings)[0]
        for rows, kept in ((readings, errors), (readings[-1:], ignorant)):
            found = Filter(network, (), [2, 3]).posteriors(as_data(network.variables, rows))
            kept.append(abs(summary(found, -1, 7) - exact).mean())
    assert np.mean(errors) < np.mean(ignorant) / 4  # than if the past were ignored


@pytest.mark.parametrize("kind", KINDS)
def test_batches_and_interleaved_groups_change_nothing(kind):
    network = random_series(4, *kind)
    parts = [drawn(network, 12, 0.15, seed) for seed in range(2)]
    width, wanted = sum(network.cards), network.continuous
    alone = [Filter(network, [0], wanted).posteriors(as_data(network.variables, x)) for x in parts]
    mixed = as_data(network.variables, np.hstack(parts).reshape(24, -1), groups=np.arange(24) % 2)
    stream = Filter(network, [0], wanted)
    for start, stop in ((0, 1), (1, 1), (1, 4), (4, 5), (5, 6), (6, 17), (17, 24)):
        found = stream.posteriors(mixed.take_rows(slice(start, stop)), sort=False)
        for row in range(start, stop):
            expected = summary(alone[row % 2], row // 2, width)
            assert summary(found, row - start, width) == pytest.approx(expected)


def test_no_lag_reaches_across_a_gap_and_the_order_of_rows_does_not_matter():
    network = random_series(0, 1, 2)
    readings, times = drawn(network, 10, 0.1), np.r_[0:5, 7:12].astype(float)
    apart = [
        Filter(network).posteriors(as_data(network.variables, x)) for x in np.split(readings, 2)
    ]
    expected = np.concatenate([part.log_evidence for part in apart])
    order = np.random.default_rng(0).permutation(10)
    data = as_data(network.variables, readings[order], times[order])
    assert Filter(network).posteriors(data).log_evidence == pytest.approx(expected[order])


def test_simulated_rows_have_the_distribution_of_the_unrolled_network():
    network = random_series(3, 2, 2)
    third = np.array([drawn(network, 3, seed=seed)[2] for seed in range(600)])
    exact = unrolled_answer(network, np.full((3, 4), np.nan))[0]
    assert (third[:, 0] == 0).mean() == pytest.approx(exact[0], abs=0.06)
    assert [third[:, 3].mean(), third[:, 3].std()] == pytest.approx(
        exact[-3:-1], abs=0.15 * exact[-2]
    )
    assert (drawn(network, 50)[:20] == drawn(network, 20)).all()
    assert simulate(network, 0, 0).rows == 0


def test_numbers_with_too_many_labels_for_the_engine_get_the_same_answers(monkeypatch):
    network = random_series(5, 2, 3)
    data = as_data(network.variables, drawn(network, 8))
    exact = Filter(network, [3], [3]).posteriors(data)
    monkeypatch.setattr(answers, "MOST_ENTRIES", 0)
    stepwise = Filter(network, [3], [3])
    assert not stepwise.batched
    found = stepwise.posteriors(data)
    assert found.log_evidence == pytest.approx(exact.log_evidence)
    assert found.numbers[3].quantile(0.9) == pytest.approx(exact.numbers[3].quantile(0.9))
