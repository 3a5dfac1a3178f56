"""Tables 7.1 to 7.12, with each published row under ours, and the table of other learners."""

from collections.abc import Iterator, Sequence

from bncli.report import measures as m
from bncli.report.document import Cell, Table, TableRow
from bncli.report.measures import Measure
from bncli.report.published import ORIGINALS
from bncli.report.study import SWEPT_SCORES, Run, Study

EXPERIMENT = Measure("experiment", "Experiment")
STATUS = Measure("status", "Status")
_SOURCE = Measure("source", "Source")
_OURS, _THEIRS = "bncli", "2008"

_RESULTS = (
    *(m.LEARN_TIME, m.STEPS, m.CPT_SIZE, m.TREE_SIZE, m.BEST_TREE),
    *(m.INFERENCE, m.FAST_INFERENCE, m.KL, m.BIC, m.LL, m.TEST_LL),
)
_ACCURACY = (m.ACC_TEST, m.ACC_TRAIN)
_LEARNERS = (
    *(m.TEST_LL, m.BIC, m.KL, m.SHD, m.ACC_TEST),
    *(m.CPT_SIZE, m.BEST_TREE, m.LEARN_TIME, m.FAST_INFERENCE),
)


def gold_table(studies: Sequence[Study]) -> Table:
    """Table 7.1."""
    sizes = (m.CPT_SIZE, m.TREE_SIZE)
    rows = []
    for study in studies:
        for name, source, version in _versions(study):
            if version.gold:
                cells = [name, source, version.about["variables"], *map(version.gold.mean, sizes)]
                rows.append(TableRow(cells, source == _THEIRS))
    columns = [EXPERIMENT, _SOURCE, Measure("variables", "Nodes", decimals=0), *sizes]
    return Table("table-7.1", "Table 7.1: The gold-standard networks", columns, rows)


def cases_table(studies: Sequence[Study]) -> Table:
    """Table 7.2."""
    counts = [
        Measure("variables", "Variables", decimals=0),
        Measure("train_cases", "Training cases", decimals=0),
        Measure("test_cases", "Test cases", decimals=0),
    ]
    rows = []
    for study in studies:
        for name, source, version in _versions(study):
            cells = [name, source, *(version.about[count.key] for count in counts)]
            rows.append(TableRow([*cells, len(version.replicates)], source == _THEIRS))
    columns = [EXPERIMENT, _SOURCE, *counts, Measure("replicates", "Replicates", decimals=0)]
    return Table("table-7.2", "Table 7.2: The data sets", columns, rows)


def _versions(study: Study) -> Iterator[tuple[str, str, Study]]:
    yield study.title, study.source, study
    if study.published:
        yield ORIGINALS[study.name].title, _THEIRS, study.published


def results_table(study: Study) -> Table:
    """One of tables 7.3 to 7.7."""
    number = ORIGINALS[study.name].results_table if study.published else None
    return _sweep_table(study, number, "results", "Learning and inference", _RESULTS)


def accuracy_table(study: Study) -> Table:
    """One of tables 7.8 to 7.12."""
    number = ORIGINALS[study.name].accuracy_table if study.published else None
    return _sweep_table(study, number, "accuracy", "Classification", _ACCURACY)


def _sweep_table(
    study: Study, number: str | None, kind: str, topic: str, measures: Sequence[Measure]
) -> Table:
    ours, theirs = _by_score(study), _by_score(study.published) if study.published else {}
    order = ["gold", *SWEPT_SCORES]
    # The CSV has no title, so the rows themselves say that they are of a stand-in.
    our_source = "stand-in" if study.about.get("stand_in") else _OURS if theirs else ""
    rows = []
    for key in sorted(ours | theirs, key=lambda key: (order.index(key[0]), key[1])):
        for source, run in ((our_source, ours.get(key)), (_THEIRS, theirs.get(key))):
            if run:
                cells: list[Cell] = [run.setting.score_name, run.setting.lam, source]
                cells += [*map(run.mean, measures), _status(run, study, measures)]
                rows.append(TableRow(cells, source == _THEIRS))
    columns = [Measure("score", "Score"), m.LAMBDA, _SOURCE, *measures, STATUS]
    slug = f"table-{number}" if number else f"{kind}-{study.name}"
    title = f"{f'Table {number}: ' if number else ''}{topic} on {study.title}"
    caption = _published_caption(study, measures)
    return Table(slug, title, columns, rows, caption).without_empty_columns()


def _by_score(study: Study) -> dict[tuple[str, float], Run]:
    runs = filter(None, [study.gold, *study.swept])
    return {(run.setting.score, run.setting.lam or 0): run for run in runs}


def _published_caption(study: Study, measures: Sequence[Measure]) -> str:
    if not study.published:
        return ""
    original = ORIGINALS[study.name]
    caption = f"Rows marked {_THEIRS} are the values published for {original.title}."
    if study.about.get("stand_in"):
        caption += " Ours come from a stand-in, so compare trends, not values."
    return f"{caption} {original.caveat}".strip() if m.LL in measures else caption


def _status(run: Run, study: Study, measures: Sequence[Measure]) -> str:
    """What went wrong, and what makes a time in this row less than a plain measurement."""
    marks, rows = [run.trouble], run.rows.values()
    cases = study.about["train_cases"]
    if m.INFERENCE in measures and any(r.get("infer_full_cases", cases) < cases for r in rows):
        marks.append("scaled")
    if m.LEARN_TIME in measures and not all(row.get("timed_alone", True) for row in rows):
        marks.append("shared")
    return ", ".join(filter(None, marks))


def learners_table(study: Study) -> Table:
    rows = [
        TableRow([run.setting.label, *map(run.mean, _LEARNERS), _status(run, study, _LEARNERS)])
        for run in filter(None, [study.gold, *study.other_learners])
    ]
    columns = [Measure("learner", "Learner"), *_LEARNERS, STATUS]
    title = f"Learners on {study.title}"
    return Table(f"learners-{study.name}", title, columns, rows).without_empty_columns()
