import math

import pytest

from bncli.report import comparisons, tables
from bncli.report.document import Table, TableRow, cell_text
from bncli.report.estimates import Estimate
from bncli.report.measures import Measure, number_text
from bncli.report.published import published_study
from bncli.report.table_formats import as_frame, as_latex, as_markdown
from bncli.report.write import study_of
from tests.report.made_up import published_rows, results, row


def study(name, rows, **about):
    return study_of(results(name, rows, **about))


def sweep(score, sizes_and_fits, **more):
    return [
        row(score=score, jt_size=size, test_ll=fit, **{"lambda": (place + 1) / 10}, **more)
        for place, (size, fit) in enumerate(sizes_and_fits)
    ]


@pytest.mark.parametrize(
    ("name", "cases", "parameters"),
    [("asia", 1e3, 18), ("alarm", 1e4, 509), ("hut", 1e4, 6751), ("big_dense", 1e4, 3577)],
)
def test_published_gold_rows_have_the_bic_penalty_of_their_networks(name, cases, parameters):
    gold = published_study(name).gold.rows[0]
    assert gold["ll"] - gold["bic"] == pytest.approx(parameters * math.log(cases) / 2, abs=0.1)


def test_each_published_row_follows_ours_and_neither_grid_loses_a_row():
    ours = [row(score="jtc", cpt_size=7, **{"lambda": lam}) for lam in (0.5, 0.1)]
    table = tables.results_table(study("plant", ours))
    frame = as_frame(table)
    assert table.title == "Table 7.7: Learning and inference on plant (stand-in)"
    assert frame[["lambda", "source", "cpt_size"]].head(4).to_numpy().tolist() == [
        [0.1, "stand-in", 7],
        [0.2, "2008", 1706],
        [0.5, "stand-in", 7],
        [0.5, "2008", 2540],
    ]
    assert frame["bic"][3] == -229648.6  # its sign strayed into the next column in print


def test_the_original_is_not_called_a_stand_in():
    table = tables.results_table(study("hut", published_rows("hut"), stand_in=False))
    assert "stand-in" not in as_markdown(table) + as_latex(table) + as_frame(table).to_csv()


def test_means_intervals_and_marks():
    rows = [
        row(score="bic", replicate=r, learn_s=seconds, **{"lambda": 0.5}, **more)
        for r, (seconds, more) in enumerate(
            [
                (1.0, {"infer_full_cases": 50}),
                (2.0, {"timed_alone": False}),
                (3.0, {"status": "too_large"}),
                (None, {"status": "timeout"}),
            ]
        )
    ]
    table = tables.results_table(study("mine", [*rows, row(score="bic", **{"lambda": 0.9})]))
    marks = "1 of 4 timed out, 1 of 4 too large, scaled, shared"
    assert f"| BIC | 0.5 | 2.00 (0 to 4.48) | {marks} |" in as_markdown(table)
    first = as_frame(table).iloc[0]
    margin = 4.302653 / math.sqrt(3)
    assert [first["learn_s_low"], first["learn_s_high"]] == pytest.approx([0, 2 + margin])


@pytest.mark.parametrize(
    ("value", "decimals", "text"),
    [
        (-1234567.8, 0, "−1,234,568"),
        (0.00123456, None, "0.00123"),
        (-0.0001, 3, "0.000"),
        (2.0**70, 0, "1.18e21"),
        (-math.inf, 3, "−∞"),
    ],
)
def test_numbers(value, decimals, text):
    assert number_text(value, decimals) == text


def test_a_lopsided_interval_gives_both_ends():
    assert cell_text(Estimate(2, 1, 4, 5), Measure("x", "X")) == ("2.00", "(1.00 to 4.00)")


def test_names_stay_text_in_markdown_and_latex():
    name = "a|b *c* <i> $x_1$ 5% \\d\n[e](f) big_dense"
    table = Table("t", "T", [Measure("name", "Name")], [TableRow([name])])
    markdown = r"| a\|b \*c\* \<i\> \$x_1\$ 5% \\d \[e\](f) big_dense |"
    latex = r"a$|$b {*}c{*} $<$i$>$ \$x\_1\$ 5\% \textbackslash{}d {[}e{]}(f) big\_dense \\"
    assert markdown in as_markdown(table).splitlines()
    assert latex in as_latex(table).splitlines()


def test_incremental_against_full_is_paired_and_notices_another_network():
    quick = sweep("jtc", [(1, 0), (2, 0)], learn_s=2.0, ll=-5.0)
    slow = [quick[0] | {"learn_s": 8.0}, quick[1] | {"learn_s": 20.0, "ll": -6.0}]
    mine = study("mine", quick + [r | {"incremental": False} for r in slow])
    frame = as_frame(comparisons.incremental_table([mine]))
    assert frame[["speedup", "same_network"]].to_numpy().tolist() == [[4, "yes"], [10, "no"]]
    assert "4.0 to 10.0 times" in comparisons.incremental_summary([mine])
    assert "in 1 of 2 settings" in comparisons.incremental_summary([mine])
    assert mine.other_learners == []


def test_a_budget_meets_the_best_greedy_network_that_fits_it():
    greedy = sweep("jtc", [(50, -9.0), (100, -8.0), (100, -8.5), (101, -1.0)])
    greedy += sweep("bic", [(90, -7.0), (5000, -2.0)])
    budgets = [
        row(search="anneal", score="bic", max_size=size, jt_size=size, test_ll=fit)
        for size, fit in ((100, -7.5), (60, -8.75))
    ]
    mine = study("mine", greedy + budgets)
    frame = as_frame(comparisons.budget_table([mine]))
    assert frame["jtc_jt_size"].tolist() == [50, 100]
    assert frame["gain_over_jtc"].tolist() == [0.25, 0.5]
    assert frame["gain_over_bic"].tolist() == pytest.approx([math.nan, -0.5], nan_ok=True)
    summary = comparisons.budget_summary([mine])
    assert "better at 2 of 2 budgets and worse at 0" in summary
    assert "better at 0 of 1 budgets and worse at 1" in summary


def test_runs_that_differ_in_any_setting_are_never_averaged_together():
    rows = sweep("jtc", [(1, -1), (2, -2), (3, -3)])
    rows += sweep("jtc", [(8, -8), (9, -9)], settings="max_parents=1")
    mine = study("mine", rows)
    assert as_frame(tables.results_table(mine))["jt_size"].tolist() == [1, 2, 3]
    others = as_frame(tables.learners_table(mine))
    assert others["jt_size"].tolist() == [8, 9]
    assert others["learner"][0] == "greedy JTC λ=0.1 max_parents=1"


def test_no_interval_passes_what_is_possible():
    rows = [
        row(search="pc", replicate=r, jt_size=size, shd=r, acc_test=0.98 + r / 100, test_ll=-r - 1)
        for r, size in enumerate([10, 1000])
    ]
    table = tables.learners_table(study("mine", rows))
    [found] = as_frame(table).to_dict("records")
    assert (found["jt_size_low"], found["shd_low"], found["acc_test_high"]) == (0, 0, 1)
    assert found["test_ll_low"] < -7
    assert "| 505 (0 to 6,795) |" in as_markdown(table)


@pytest.mark.parametrize(
    ("name", "about", "source"),
    [
        ("mine", {"bundled": False}, "made-up"),
        ("alarm", {"bundled": False}, "made-up"),
        ("mine", {"bundled": True}, "bncli"),
        ("mine", {}, "made-up"),
        ("alarm", {}, "bncli"),
    ],
)
def test_only_what_bncli_ships_is_labelled_as_its_own(name, about, source):
    studies = [study(name, published_rows("alarm"), **about)]
    for table in (tables.gold_table(studies), tables.cases_table(studies)):
        assert as_frame(table)["source"][0] == source


def test_best_fit_has_its_own_rows_in_the_budget_table():
    budget = {"search": "anneal", "score": "bic", "max_size": 50, "jt_size": 50}
    rows = sweep("jtc", [(10, -9), (40, -8)])
    rows += [row(**budget, test_ll=-6, settings="best_fit=true"), row(**budget, test_ll=-7)]
    rows.append(row(**budget, test_ll=-5, settings="hidden=2"))
    assert [run.setting.others for run in study("mine", rows).other_learners] == ["hidden=2"]
    frame = as_frame(comparisons.budget_table([study("mine", rows)]))
    found = frame[["method", "gain_over_jtc"]].to_numpy().tolist()
    assert found == [["budget search", 1], ["best fit", 2]]
