"""The verdicts on the nine observations, as sentences and tables."""

import math
from collections.abc import Collection, Iterator, Sequence

from bncli.report.document import Table, TableRow
from bncli.report.measures import Measure
from bncli.report.observations import SWEEPS
from bncli.report.study import Study
from bncli.report.tables import EXPERIMENT
from bncli.report.verdicts import FAILS, HOLDS, NOT_TESTED, UNCLEAR, Finding, Rule

_VERDICT = Measure("verdict", "Verdict")


def summary(findings: Sequence[Finding]) -> str:
    counts = [
        f"{count} {one if count == 1 else many}"
        for verdict, one, many in (
            (HOLDS, "holds", "hold"),
            (FAILS, "fails", "fail"),
            (UNCLEAR, "is unclear", "are unclear"),
            (NOT_TESTED, "is not tested here", "are not tested here"),
        )
        if (count := sum(finding.verdict == verdict for finding in findings))
    ]
    listed = " and ".join(filter(None, [", ".join(counts[:-1]), counts[-1]]))
    paper = "the paper, Karlsen and Pedersen (2008)"
    first = f"Of the nine observations in section 7.2 of {paper}, {listed}."
    studies = {check.study for finding in findings for check in finding.checks}
    return " ".join([first, *_caveats(studies)])


def _caveats(studies: Collection[Study]) -> Iterator[str]:
    if any(len(study.replicates) == 1 for study in studies):
        yield "A verdict from one replicate has no error bar, and another sample may overturn it."
    if not all(row.get("timed_alone", True) for study in studies for row in study.rows):
        yield "Some runs were timed beside other work, which weakens the verdicts on 2, 5 and 6."


def verdict_table(findings: Sequence[Finding]) -> Table:
    columns = [Measure("observation", "Observation"), _VERDICT, Measure("where", "By experiment")]
    rows = [
        TableRow([f"{f.observation.number}. {f.observation.claim}", f.verdict, _where(f)])
        for f in findings
    ]
    return Table("observations", "The nine observations", columns, rows)


def _where(finding: Finding) -> str:
    sentences = []
    for verdict in (HOLDS, FAILS, UNCLEAR, NOT_TESTED):
        if titles := [title for title, its in finding.by_study.items() if its == verdict]:
            sentences.append(f"{verdict.capitalize()} on {', '.join(titles)}.")
    sentences += _lacking(finding)
    return " ".join(sentences) or f"It needs {SWEEPS}, in an {finding.observation.scope}."


def _lacking(finding: Finding) -> list[str]:
    """A sentence for each rule that could not be tested."""
    untested = [check for check in finding.checks if check.verdict == NOT_TESTED]
    sentences = (f"On {c.study.title} it lacks {c.rule.lacks(c.study)}." for c in untested)
    return list(dict.fromkeys(sentences))


def evidence_table(finding: Finding) -> Table:
    """Every number behind one verdict."""
    observation = finding.observation
    columns = [
        Measure("rule", "Rule"),
        Measure("needs", "Needs"),
        EXPERIMENT,
        Measure("value", "Found"),
        _VERDICT,
    ]
    rows = [
        TableRow([rule.text, range_text(rule), check.study.title, check.estimate, check.verdict])
        for rule in observation.rules
        for check in finding.checks
        if check.rule is rule
    ]
    title = f"Observation {observation.number}: {finding.verdict}"
    which = "at least one" if observation.somewhere else "every"
    caption = f"{observation.claim} To hold, it must do so on {which} {observation.scope}."
    caption = " ".join([caption, *_lacking(finding)])
    return Table(f"observation-{observation.number}", title, columns, rows, caption)


def range_text(rule: Rule) -> str:
    low, high = (f"{bound:,.10g}".replace("-", "−") for bound in (rule.at_least, rule.at_most))
    if math.isinf(rule.at_most):
        return f"≥ {low}"
    return f"≤ {high}" if math.isinf(rule.at_least) else f"{low} to {high}"
