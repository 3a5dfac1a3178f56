"""One experiment's rows, grouped by setting so that replicates can be averaged and paired."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from bncli.report.estimates import Estimate, mean_of
from bncli.report.measures import Measure

Row = Mapping[str, Any]
SWEPT_SCORES = ("jtc", "bic")
_SCORE_NAMES = {"bdeu": "BDeu", "gold": "Gold"}
_OWN = re.compile(r'(learner|structure)=("(?:[^"\\]|\\.)*") ?')  # first in `settings`
# Settings that make a run another kind of model than the budget figure's lines show.
_OTHER_MODEL = re.compile(r'(^| )(tables="loglinear"|hidden=|target=|bootstrap=)')
_STATUS_WORDS = {"too_large": "too large", "timeout": "timed out"}


class Setting(NamedTuple):
    """What the replicates of one run share."""

    search: str
    score: str
    lam: float | None
    max_size: int | None
    incremental: bool
    others: str

    @property
    def score_name(self) -> str:
        return _SCORE_NAMES.get(self.score, self.score.upper())

    @property
    def own(self) -> bool:
        """Whether the network comes from the user's function or file, not from a search of ours."""
        return bool(_OWN.match(self.others))

    @property
    def best_fit(self) -> bool:
        return "best_fit=true" in self.others.split() and not self.own

    @property
    def label(self) -> str:
        if own := _OWN.match(self.others):
            kind = "graph of" if own[1] == "structure" else ""
            return f"{kind} {json.loads(own[2])} {self.others[own.end() :]}".strip()
        parts = [
            self.search if self.score != "gold" else "",
            self.score_name,
            "" if self.lam is None else f"λ={self.lam:g}",
            "" if self.max_size is None else f"≤{self.max_size:,}",
            "" if self.incremental else "not incremental",
            self.others,
        ]
        return " ".join(filter(None, parts))


@dataclass(frozen=True)
class Run:
    """A setting and its row in each replicate."""

    setting: Setting
    rows: Mapping[int, Row]

    def value(self, measure: Measure, replicate: int) -> float:
        """NaN where the replicate has no such value."""
        value = self.rows.get(replicate, {}).get(measure.key)
        return math.nan if value is None else float(value)

    def values(self, measure: Measure) -> list[float]:
        return [self.value(measure, replicate) for replicate in self.rows]

    def mean(self, measure: Measure) -> Estimate | None:
        return mean_of(self.values(measure), measure.bounds)

    def status(self, replicate: int) -> str | None:
        return self.rows.get(replicate, {}).get("status")

    @property
    def trouble(self) -> str:
        """How many replicates ended otherwise than well, in words; empty if none did."""
        counts = Counter(row["status"] for row in self.rows.values() if row["status"] != "ok")
        share = f"{{}} of {len(self.rows)} " if len(self.rows) > 1 else ""
        return ", ".join(
            share.format(count) + _STATUS_WORDS.get(status, status)
            for status, count in sorted(counts.items())
        )


@dataclass(frozen=True, eq=False)
class Study:
    """`about` is that of `Results`. `published` holds the 2008 values of the same experiment."""

    name: str
    runs: list[Run]
    about: Mapping[str, Any]
    published: "Study | None" = None

    @property
    def title(self) -> str:
        return f"{self.name} (stand-in)" if self.about.get("stand_in") else self.name

    @property
    def source(self) -> str:
        """Whose network or data this is. Results of the first release do not say."""
        bundled = self.about.get("bundled", self.published is not None)
        return "bncli" if bundled else self.about["source"]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for run in self.runs for row in run.rows.values()]

    @cached_property
    def replicates(self) -> list[int]:
        return sorted({replicate for run in self.runs for replicate in run.rows})

    @cached_property
    def gold(self) -> Run | None:
        return next((run for run in self.runs if run.setting.score == "gold"), None)

    @cached_property
    def sweeps(self) -> dict[str, dict[float, Run]]:
        """For each of the two scores, greedy search by rising λ; empty without two values of λ.

        Where a config sweeps λ under several other settings, the longest sweep is the one.
        """
        sweeps = {}
        for score in SWEPT_SCORES:
            by_others: dict[str, dict[float, Run]] = defaultdict(dict)
            for run in self.runs:
                search, its_score, lam, max_size, incremental, others = run.setting
                if (search, its_score, max_size) == ("greedy", score, None) and incremental and lam:
                    by_others[others][lam] = run
            longest = max(by_others.values(), key=len, default={})
            sweeps[score] = dict(sorted(longest.items())) if len(longest) > 1 else {}
        return sweeps

    @cached_property
    def swept(self) -> list[Run]:
        return [run for sweep in self.sweeps.values() for run in sweep.values()]

    @cached_property
    def recompiled(self) -> list[tuple[Run, Run]]:
        """Pairs of runs that differ only in this: the first is incremental, the second is not."""
        by_setting = {run.setting: run for run in self.runs}
        twins = [(by_setting.get(r.setting._replace(incremental=True)), r) for r in self.runs]
        return [(twin, run) for twin, run in twins if twin and twin is not run]

    @cached_property
    def _within_budgets(self) -> list[Run]:
        """By rising budget, if there is a λ sweep to set them beside."""
        runs = [r for r in self.runs if r.setting.search == "anneal" and r.setting.max_size]
        runs = [
            run
            for run in runs
            if run.setting.best_fit or not _OTHER_MODEL.search(run.setting.others)
        ]
        return sorted(runs, key=lambda run: run.setting.max_size or 0) if self.swept else []

    @cached_property
    def budgeted(self) -> list[Run]:
        return [run for run in self._within_budgets if not run.setting.best_fit]

    @cached_property
    def best_fits(self) -> list[Run]:
        return [run for run in self._within_budgets if run.setting.best_fit]

    @cached_property
    def own(self) -> list[Run]:
        return [run for run in self.runs if run.setting.own]

    @cached_property
    def other_learners(self) -> list[Run]:
        """The runs that are part of none of the above."""
        twins = [full for _, full in self.recompiled if self.swept]
        taken = [*self.swept, *self._within_budgets, *twins]
        settings = {run.setting for run in taken}
        return [r for r in self.runs if r.setting not in settings and r is not self.gold]


def group_runs(table: pd.DataFrame) -> list[Run]:
    """The rows of a results table by setting, in the order in which they first appear."""
    groups: dict[Setting, dict[int, Row]] = defaultdict(dict)
    for record in table.to_dict("records"):
        row = {key: value for key, value in record.items() if not (pd.isna(value) or value == "")}
        setting = Setting(
            row.get("search", ""),
            row.get("score", ""),
            row.get("lambda"),
            int(row["max_size"]) if "max_size" in row else None,
            bool(row.get("incremental", True)),
            row.get("settings", ""),
        )
        groups[setting][int(row["replicate"])] = row
    return [Run(setting, rows) for setting, rows in groups.items()]
