import math

import pytest
from scipy import stats

from bncli.report.estimates import geometric_mean_of, mean_of
from bncli.report.findings import evidence_table, verdict_table
from bncli.report.observations import OBSERVATIONS
from bncli.report.verdicts import judge
from bncli.report.write import study_of
from tests.report.made_up import published_rows, results, row


def finding(number, **rows_by_name):
    studies = [study_of(results(name, rows)) for name, rows in rows_by_name.items()]
    return judge(OBSERVATIONS[number - 1], studies)


def changed(rows, score, key, value, replicates=None):
    """The rows, with one column of one score replaced by a function of the row."""
    return [
        row | {key: value(row)}
        if row["score"] == score and (replicates is None or row["replicate"] in replicates)
        else row
        for row in rows
    ]


def falling(row):
    return 1000 / row["lambda"]


# For each rule in turn: an experiment whose published values meet it, and a change that breaks it.
FLIPS = [
    (1, 0, "hut", "jtc", "jt_size_search", falling),
    (1, 1, "hut", "bic", "jt_size_search", lambda row: 5000),
    (2, 0, "alarm", "jtc", "infer_full_s", falling),
    (2, 1, "alarm", "bic", "infer_full_s", falling),
    (3, 0, "hut", "jtc", "cpt_size", falling),
    (3, 1, "hut", "bic", "cpt_size", falling),
    (3, 2, "hut", "jtc", "ll", lambda row: -1000 * row["lambda"]),
    (3, 3, "hut", "bic", "ll", lambda row: -1000 + 1e-11 * row["lambda"]),
    (3, 4, "hut", "jtc", "cpt_size", lambda row: 1e6 ** row["lambda"]),
    (4, 0, "big_dense", "bic", "jt_size_search", lambda row: 9_999_999),
    (5, 0, "alarm", "jtc", "learn_s", lambda row: 2 * row["learn_s"]),
    (6, 0, "hut", "jtc", "learn_s", lambda row: 100 + row["lambda"]),
    (7, 0, "alarm", "jtc", "acc_train", lambda row: 0.7),
    (7, 1, "alarm", "jtc", "acc_test", lambda row: 0.95),
    (8, 0, "plant", "jtc", "acc_test", lambda row: row["acc_train"]),
    (9, 0, "asia", "jtc", "acc_test", lambda row: 0.88),
    (9, 0, "asia", "jtc", "acc_test", lambda row: 0.83),
    (9, 1, "asia", "jtc", "kl_bits", lambda row: 0.01 + row["kl_bits"]),
    (9, 2, "asia", "bic", "jt_size_search", lambda row: 100),
]


@pytest.mark.parametrize(("number", "rule", "name", "score", "key", "value"), FLIPS)
def test_made_up_results_flip_each_rule(number, rule, name, score, key, value):
    rows = published_rows(name)
    assert finding(number, **{name: rows}).verdict == "holds"
    flipped = finding(number, **{name: changed(rows, score, key, value)})
    assert (flipped.checks[rule].verdict, flipped.verdict) == ("fails", "fails")


def test_every_rule_has_a_flip():
    rules = {(o.number, r) for o in OBSERVATIONS for r in range(len(o.rules))}
    assert rules == {flip[:2] for flip in FLIPS}


@pytest.mark.parametrize("number", range(1, 10))
def test_the_published_tables_bear_out_the_published_observations(number):
    # Elsam's table lacks the tree sizes of BIC and one likelihood, which 1 and 3 need.
    names = ["asia", "alarm", "hut", "big_dense"] + ["plant"] * (number not in (1, 3))
    assert finding(number, **{name: published_rows(name) for name in names}).verdict == "holds"


def test_replicates_that_disagree_leave_it_unclear():
    rows = published_rows("alarm", 6)
    assert finding(5, alarm=rows).verdict == "holds"
    for replicates, verdict in ((range(2), "unclear"), (range(6), "fails")):
        slow = changed(rows, "jtc", "learn_s", lambda row: 3 * row["learn_s"], replicates)
        assert finding(5, alarm=slow).verdict == verdict


def test_comparison_is_paired_so_a_small_steady_lead_shows_through_noisy_samples():
    rows = published_rows("alarm", 6)
    for score, lead in (("gold", 0), ("jtc", 0), ("bic", 0.001)):
        level = lambda row, lead=lead: 0.5 + 0.05 * row["replicate"] + lead  # noqa: E731
        rows = changed(rows, score, "acc_test", level)
    assert finding(7, alarm=rows).verdict == "holds"


def test_one_experiment_refutes_an_always_but_not_a_sometimes():
    hut, alarm = published_rows("hut"), published_rows("alarm")
    always = finding(2, hut=hut, alarm=changed(alarm, "jtc", "infer_full_s", falling))
    sometimes = finding(6, hut=hut, alarm=alarm)
    assert always.by_study == sometimes.by_study == {"hut (stand-in)": "holds", "alarm": "fails"}
    assert (always.verdict, sometimes.verdict) == ("fails", "holds")


def test_a_network_too_large_to_time_counts_as_the_slowest():
    assert finding(2, plant=published_rows("plant")).checks[1].estimate.mean > 0.8


def test_what_the_results_cannot_show_is_not_tested():
    rows = published_rows("alarm")
    assert finding(8, alarm=rows).verdict == "not tested"
    assert finding(1, alarm=[row for row in rows if row["score"] != "bic"]).verdict == "not tested"
    lost = changed(rows, "jtc", "learn_s", lambda row: math.nan)
    assert finding(5, alarm=lost).verdict == "not tested"


def test_intervals_are_students():
    sample = [3.0, 1.5, 4.25, 9.0, 2.0]
    expected = stats.ttest_1samp(sample, 0).confidence_interval()
    assert mean_of([*sample, math.nan]) == pytest.approx((3.95, *expected, 5))
    assert geometric_mean_of(map(math.exp, sample))[1:3] == pytest.approx(
        [*map(math.exp, expected)]
    )
    assert mean_of([2.0]) == (2, 2, 2, 1)
    assert mean_of([math.nan]) is None
    assert mean_of([1.0, math.inf]).mean == math.inf


def where(found):
    return verdict_table([found]).rows[0].cells[-1]


def test_what_was_not_tested_names_the_runs_that_it_lacks():
    rows = published_rows("alarm")
    without = [row for row in rows if (row["score"], row["lambda"]) != ("bic", 0.5)]
    assert where(finding(5, alarm=without)) == (
        "Not tested on alarm. "
        "On alarm it lacks greedy BIC at λ = 0.5, with a value for “Learning (s)”."
    )
    assert where(finding(8, alarm=rows)) == (
        "It needs greedy JTC and greedy BIC, each at 3 or more values of λ, "
        "in an experiment on a data set."
    )
    apart = finding(1, alarm=changed(rows, "bic", "lambda", lambda row: row["lambda"] - 0.01))
    assert apart.verdict == "unclear"
    assert "lacks greedy JTC and BIC at the same 2 values of λ" in evidence_table(apart).caption


@pytest.mark.parametrize("observation", OBSERVATIONS, ids=lambda o: o.number)
def test_every_rule_can_say_what_it_lacks(observation):
    kept = ("search", "score", "lambda", "replicate")
    rows = [row(**{key: r[key] for key in kept}, status="failed") for r in published_rows("hut")]
    study = study_of(results("hut", rows))
    for rule in observation.rules:
        assert rule.estimate(study) is None and rule.lacks(study).startswith("greedy ")
