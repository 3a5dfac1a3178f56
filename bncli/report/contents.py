"""What the report says, section by section. A section with nothing to show is left out."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeGuard

from bncli.report import comparisons, figures, findings, tables
from bncli.report import measures as m
from bncli.report.document import Figure, Section, Table, TableRow
from bncli.report.measures import Measure, number_text
from bncli.report.observations import OBSERVATIONS
from bncli.report.study import Study
from bncli.report.verdicts import NOT_TESTED, Finding, judge

Block = str | Table | Figure | None

_INTRODUCTION = (
    "Bayesian networks were learned under two scores. The junction tree criterion (JTC) charges a "
    "network for the size of its junction tree, which sets the cost of a query, and BIC for its "
    "parameters. In both, λ is the weight of the likelihood against that charge."
)
_GLOSSARY = (
    "Tree size counts the entries of the tree that the search "
    "scores, and best tree those of the one found for inference. CPT size counts table cells. "
    "Inference is the time to propagate all training cases, 40% missing, over whole tables; "
    "the fastest path does the same work by bncli's quickest exact method. KL is the mean "
    "divergence from the gold network's marginals. Accuracy uses 40% of the variables as evidence. "
    "LL and BIC are of the training cases. SHD counts the edges in which two essential graphs "
    "differ."
)
_STATUS_NOTE = (
    "Under Status, scaled means that inference was timed on a sample of the cases and scaled up, "
    "and shared that the run was timed beside other work."
)
_NOT_TARGETS = (
    "The published times are from a machine of 2008, and the published samples are not ours. The "
    "published JTC networks do not maximise their own score: at equal λ, expect larger trees and "
    "better fits here."
)


def sections(studies: Sequence[Study]) -> list[Section]:
    found = [judge(observation, studies) for observation in OBSERVATIONS]
    tested = [finding for finding in found if finding.verdict != NOT_TESTED]
    swept = [study for study in studies if study.swept]
    size_plots = [figures.draw_plot(plot, swept) for plot in figures.SIZE_PLOTS]
    drafts: dict[str, Iterable[Block]] = {
        "Findings": _findings(studies, found if tested else []),
        "Figures": [figures.draw_plot(plot, swept) for plot in figures.PUBLISHED_PLOTS],
        "Fit at a given tree size": size_plots,
        "Incremental compilation": [
            figures.draw_plot(figures.INCREMENTAL_PLOT, swept),
            comparisons.incremental_table(studies),
        ],
        "Budget search": _budget_search(swept),
        "Learners": _learners(studies),
        "Tables": _tables(studies, swept),
        "Evidence for the verdicts": _evidence(tested),
        "How to read this": _notes(studies),
    }
    kept = {title: list(filter(_has_content, blocks)) for title, blocks in drafts.items()}
    return [Section(title, blocks) for title, blocks in kept.items() if blocks]


def _has_content(block: Block) -> TypeGuard[str | Table | Figure]:
    return bool(block.rows if isinstance(block, Table) else block)


def _findings(studies: Sequence[Study], found: Sequence[Finding]) -> Iterable[Block]:
    if found:
        yield _INTRODUCTION
        yield findings.summary(found)
    yield comparisons.incremental_summary(studies)
    yield comparisons.budget_summary(studies)
    yield from map(_best_learner, studies)
    yield _unfinished(studies)
    yield _stand_ins(studies)
    if found:
        yield findings.verdict_table(found)


def _best_learner(study: Study) -> str | None:
    """The best fit, unless the experiment is a λ sweep, of which the observations speak."""
    runs = [run for run in study.runs if run is not study.gold] if study.other_learners else []
    fits = [(fit.mean, run) for run in runs if (fit := run.mean(m.TEST_LL))]
    if len(fits) < 2:
        return None
    best, run = max(fits, key=lambda pair: pair[0])
    size = run.mean(m.BEST_TREE)
    tree = f", with a tree of {number_text(size.mean, 0)} entries" if size else ""
    return (
        f"On {study.title}, the highest test log-likelihood of {len(fits):,} settings is that of "
        f"{run.setting.label}: {number_text(best, 3)} nats per case{tree}."
    )


def _unfinished(studies: Sequence[Study]) -> str | None:
    statuses = [row["status"] for study in studies for row in study.rows]
    counts = [
        f"{count:,} {words}"
        for status, words in (
            ("too_large", "gave a network too large to query"),
            ("timeout", "timed out"),
            ("failed", "failed"),
        )
        if (count := statuses.count(status))
    ]
    if not counts:
        return None
    return (
        f"Of {len(statuses):,} runs, {', '.join(counts)}. The tables mark them, and "
        "the note column of results.csv gives each cause."
    )


def _stand_ins(studies: Sequence[Study]) -> str | None:
    names = [study.name for study in studies if study.about.get("stand_in")]
    if not names:
        return None
    return (
        f"Stand-ins take the place of networks or data that are not public: {', '.join(names)}. "
        "What holds or fails on a stand-in need not do so on the original."
    )


def _budget_search(studies: Sequence[Study]) -> Iterable[Block]:
    if any(study.budgeted or study.best_fits for study in studies):
        yield (
            "This goes beyond the paper's method: simulated annealing looks for the best network "
            "whose junction tree stays within a given number of entries."
        )
        if any(study.best_fits for study in studies):
            yield (
                "Best fit looks within the same budget for the model that predicts held-out "
                "cases best, and may give it log-linear tables and a hidden variable."
            )
        yield figures.draw_plot(figures.BUDGET_PLOT, studies)
        yield comparisons.budget_table(studies)


def _learners(studies: Sequence[Study]) -> Iterable[Block]:
    for study in studies:
        if study.other_learners:
            yield figures.draw_learners(study)
            yield tables.learners_table(study)


def _tables(studies: Sequence[Study], swept: Sequence[Study]) -> Iterable[Block]:
    if any(study.published for study in studies):
        yield _NOT_TARGETS
    yield tables.gold_table(studies)
    yield tables.cases_table(studies)
    yield from map(tables.results_table, swept)
    yield from map(tables.accuracy_table, swept)


def _evidence(tested: Sequence[Finding]) -> Iterable[Block]:
    if tested:
        yield (
            "Each rule compares runs on the same sample, and gives one number per replicate. It "
            "holds if the whole 95% interval of their mean lies in the range it needs, fails if "
            "none of it does, and is otherwise unclear. With one replicate that one number decides."
        )
    yield from map(findings.evidence_table, tested)


def _notes(studies: Sequence[Study]) -> Iterable[Block]:
    yield _GLOSSARY
    if any(len(study.replicates) > 1 for study in studies):
        yield (
            "Tables give the mean of the replicates that have a value, ± half its 95% interval "
            "(Student's t), or both its ends where it is cut off at what is possible, such as a "
            "size of zero. Ratios, and in figures all sizes, times and KL, are geometric means. "
            "Bands and bars are 95% intervals. They include the variation between samples, which "
            "the paired comparisons cancel, so two curves can overlap and yet differ clearly."
        )
    yield _STATUS_NOTE
    keys = {"source": "Source", "hardware": "Hardware", "versions": "Versions"}
    columns = [tables.EXPERIMENT, *(Measure(key, heading) for key, heading in keys.items())]
    rows = [TableRow([s.title, *(_flat(s.about.get(key)) for key in keys)]) for s in studies]
    yield Table("provenance", "Where the results come from", columns, rows)


def _flat(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {_flat(part)}" for key, part in value.items())
    return "" if value is None else str(value)
