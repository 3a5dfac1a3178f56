"""Paired comparisons beyond the published tables: incremental compilation, and equal tree size."""

import math
from collections.abc import Sequence

from bncli.report import measures as m
from bncli.report.document import Cell, Table, TableRow
from bncli.report.estimates import Estimate, geometric_mean_of, mean_of
from bncli.report.measures import Measure, number_text
from bncli.report.study import SWEPT_SCORES, Run, Study
from bncli.report.tables import EXPERIMENT, STATUS

_TIE = 1e-9  # nats per case


def speedup(incremental: Run, full: Run) -> Estimate | None:
    times = [(incremental.value(m.LEARN_TIME, r), full.value(m.LEARN_TIME, r)) for r in full.rows]
    return geometric_mean_of(slow / fast for fast, slow in times if fast > 0)


def same_network(incremental: Run, full: Run) -> bool | None:
    """Whether the two agree on all that identifies a network here; None if none can be compared."""
    pairs = [
        (incremental.value(measure, replicate), full.value(measure, replicate))
        for replicate in full.rows
        for measure in (m.STEPS, m.CPT_SIZE, m.TREE_SIZE, m.LL)
    ]
    known = [(a, b) for a, b in pairs if not math.isnan(a - b)]
    return all(math.isclose(a, b, rel_tol=1e-12) for a, b in known) if known else None


def incremental_table(studies: Sequence[Study]) -> Table:
    columns = [
        EXPERIMENT,
        Measure("learner", "Learner"),
        Measure("incremental_s", "Incremental (s)"),
        Measure("full_s", "Full (s)"),
        Measure("speedup", "Speed-up"),
        Measure("same_network", "Same network"),
        STATUS,
    ]
    rows = []
    for study in studies:
        for incremental, full in study.recompiled:
            cells: list[Cell] = [study.title, incremental.setting.label]
            cells += [incremental.mean(m.LEARN_TIME), full.mean(m.LEARN_TIME)]
            same = {True: "yes", False: "no", None: ""}[same_network(incremental, full)]
            trouble = full.trouble or incremental.trouble
            rows.append(TableRow([*cells, speedup(incremental, full), same, trouble]))
    caption = (
        "Speed-up is the geometric mean of the paired ratios. The same network means equal steps, "
        "CPT size, tree size and log-likelihood in every replicate."
    )
    title = "Learning time with incremental and with full compilation"
    return Table("incremental", title, columns, rows, caption).without_empty_columns()


def incremental_summary(studies: Sequence[Study]) -> str | None:
    pairs = [pair for study in studies for pair in study.recompiled]
    gains = [gain.mean for pair in pairs if (gain := speedup(*pair))]
    if not gains:
        return None
    span = " to ".join(dict.fromkeys(number_text(gain, 1) for gain in (min(gains), max(gains))))
    same = [answer for pair in pairs if (answer := same_network(*pair)) is not None]
    return (
        f"Compiling the whole graph for each candidate takes {span} times as long as compiling "
        f"incrementally. The two learn the same network in {sum(same)} of {len(same)} settings."
    )


def _rival(study: Study, score: str, budget: int, replicate: int) -> Run | None:
    """Of a λ sweep's networks within the budget, the one that fits the test cases best."""
    within = [
        run
        for run in study.sweeps[score].values()
        if run.value(m.BEST_TREE, replicate) <= budget
        and not math.isnan(run.value(m.TEST_LL, replicate))
    ]
    return max(within, key=lambda run: run.value(m.TEST_LL, replicate), default=None)


def _against(study: Study, run: Run, score: str) -> tuple[Estimate | None, Estimate | None]:
    """The rival's tree size, and the budget search's gain over it in test log-likelihood."""
    rivals = {r: _rival(study, score, run.setting.max_size or 0, r) for r in run.rows}
    found = {r: rival for r, rival in rivals.items() if rival}
    sizes = [rival.value(m.BEST_TREE, r) for r, rival in found.items()]
    gains = [run.value(m.TEST_LL, r) - rival.value(m.TEST_LL, r) for r, rival in found.items()]
    return mean_of(sizes, m.BEST_TREE.bounds), mean_of(gains)


def budget_table(studies: Sequence[Study]) -> Table:
    columns = [EXPERIMENT, Measure("method", "Method"), Measure("max_size", "Budget", decimals=0)]
    columns += [m.BEST_TREE, m.TEST_LL]
    both = any(study.best_fits for study in studies)
    for score in SWEPT_SCORES:
        columns += [
            Measure(f"{score}_jt_size", f"{score.upper()}'s tree", decimals=0),
            Measure(f"gain_over_{score}", f"Gain over {score.upper()}", decimals=3),
        ]
    rows = []
    for study in studies:
        for run in [*study.budgeted, *study.best_fits]:
            method = "best fit" if run.setting.best_fit else "budget search" if both else ""
            cells: list[Cell] = [study.title, method, run.setting.max_size]
            cells += [run.mean(m.BEST_TREE), run.mean(m.TEST_LL)]
            cells += [cell for score in SWEPT_SCORES for cell in _against(study, run, score)]
            rows.append(TableRow([*cells, run.trouble]))
    caption = (
        "In each replicate the rival is the greedy network, of any λ, that fits the test cases "
        "best among those within the budget. A gain is the row's test log-likelihood "
        "less the rival's, in nats per case, over the replicates that have a rival. A blank means "
        "that no λ gave so small a tree."
    )
    title = "Budget search against greedy search within the same tree size"
    return Table("budgets", title, [*columns, STATUS], rows, caption).without_empty_columns()


def budget_summary(studies: Sequence[Study]) -> str | None:
    clauses = []
    for score in SWEPT_SCORES:
        runs = [(study, run) for study in studies for run in study.budgeted]
        gains = [gain for study, run in runs if (gain := _against(study, run, score)[1])]
        if gains:
            better = sum(gain.low > _TIE for gain in gains)
            worse = sum(gain.high < -_TIE for gain in gains)
            clauses.append(
                f"Against the best greedy {score.upper()} network within the same size, budget "
                f"search fits the test cases better at {better} of {len(gains)} budgets "
                f"and worse at {worse}."
            )
    return " ".join(clauses) or None
