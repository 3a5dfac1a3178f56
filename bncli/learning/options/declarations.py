"""What a user may ask of a learner, and which search honours what.

Each field of `Options` is the one declaration of a flag of `learn`, a keyword of `bncli.learn`
and a key in the `runs` of a config. To add an option, add a field here and a keyword to the
signature of `bncli.learn`, and to that of `bncli.frontier` if it says `frontier=`.

`bncli --help` imports this module, so it must import nothing heavy.
"""

import json
import math
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from bncli.learning.options.types import (
    Option,
    arcs,
    byte_count,
    count,
    duration,
    name,
    name_lists,
    names,
    option,
    real,
    switch,
    whole,
)
from bncli.limits import MAX_RESAMPLES, MAX_STATES
from bncli.spelling import KEY_OF_KEYWORD

SCORES = ("jtc", "bic", "ll", "aic", "bdeu")
ESTIMATORS = ("counts", "loglinear")
DEFAULT_LAMBDA = 0.5
# A block pays for every coefficient in every configuration, so at 0.5 it gets too few parents.
CONTINUOUS_LAMBDA = 0.9
DEFAULT_LARGEST_BUDGET = 10_000_000  # of a frontier
DEFAULT_BUDGET = 10_000  # for a target, and for best fit
# Of exported C, if tables fill the cliques: 4 for the cell, 2.5 for half a message's entry, links.
BYTES_PER_ENTRY = 7


class Search(NamedTuple):
    function: str  # module:function in `search`, imported on use
    scores: tuple[str, ...] = ()  # the first is the default


_BIC_FIRST = ("bic", "jtc", "ll", "aic", "bdeu")
SEARCHES = {
    "greedy": Search("greedy:search_greedy", SCORES),
    "anneal": Search("anneal.search:search_anneal", _BIC_FIRST),
    "ges": Search("ges:search_ges", _BIC_FIRST),
    "order": Search("order:search_order", ("bic", "ll", "aic", "bdeu")),
    "pc": Search("pc:search_pc"),
    "chow-liu": Search("trees:search_chow_liu"),
    "tan": Search("trees:search_tan"),
    "naive-bayes": Search("trees:search_naive_bayes"),
}
NO_SEARCH = ""  # the structure is given
TARGET_SEARCH = "target"  # the learner for a target has a search of its own
SERIES_SEARCH = "series"  # and so has that for a series

_SCORED = tuple(key for key, search in SEARCHES.items() if search.scores)
_OVER_DAGS = ("greedy", "anneal", "order")
CLASSIFIERS = ("tan", "naive-bayes")


# fmt: off
@dataclass(frozen=True)
class Options:
    """Checked settings of one run. Build them with `settings.parse_options`."""

    search: str = option(
        "greedy", name, "NAME", f"One of {', '.join(SEARCHES)}.",
        default_help="greedy, but anneal within a budget",
    )
    score: str | None = option(  # None only where the search takes no score
        None, name, "NAME", f"One of {', '.join(SCORES)}.",
        default_help="jtc for greedy, else bic",
    )
    lam: float | None = option(  # None is the textbook score
        None, real("(0, 1]"), "X", "The weight of fit against size, in (0, 1], for jtc or bic.",
        default_help=f"{DEFAULT_LAMBDA} for jtc; {CONTINUOUS_LAMBDA} with continuous variables",
        scores=("jtc", "bic"),
    )
    incremental: bool = option(
        True, switch, None, "Compile the whole graph for each candidate: slower, same network.",
        searches=("greedy",),
    )
    max_parents: int | None = option(
        None, whole(0), "K", "The most parents of one variable.",
        searches=_SCORED, with_target=True, frontier=True, with_time=True,
    )
    max_family_size: int = option(
        100_000, whole(1), "N", "The most cells in one variable's table.",
        searches=_SCORED, with_target=True, frontier=True, with_time=True,
    )
    pseudo_count: float = option(
        1.0, real("[0, 1e12]"), "X", "Added to every count.",
        fitting=True, frontier=True, with_time=True,
    )
    seed: int = option(
        0, whole(0, math.inf), "S", "Fixes random choices.",
        fitting=True, with_target=True, frontier=True, with_time=True,
    )
    require: tuple[tuple[str, str], ...] = option(
        (), arcs, "A B", "Keep the arc A -> B.",
        searches=_OVER_DAGS, with_target=True, frontier=True, with_time=True,
    )
    forbid: tuple[tuple[str, str], ...] = option(
        (), arcs, "A B", "Never add the arc A -> B.",
        searches=_OVER_DAGS, with_target=True, frontier=True, with_time=True,
    )
    tiers: tuple[tuple[str, ...], ...] = option(
        (), name_lists, "FILE",
        "YAML with lines like `- [age, sex]`. No arc points to an earlier tier.",
        searches=_OVER_DAGS, with_target=True, frontier=True, with_time=True,
    )
    max_size: int | None = option(
        None, whole(1), "N", "The most entries in the junction tree.",
        searches=("greedy", "anneal", "ges"), with_target=True,
        frontier=f"The largest budget. [default: {DEFAULT_LARGEST_BUDGET}]", with_time=True,
    )
    max_bytes: int | None = option(
        None, byte_count, "SIZE", "The most ROM plus RAM of `export --float`, as in 32kB.",
        searches=("greedy", "anneal", "ges"), with_target=True, with_time=True,
    )
    time_limit: float | None = option(
        None, real("(0, inf)"), "SECONDS", "Stop then, with the best so far.",
        searches=("greedy", "anneal"), with_target=True, frontier="The time for the whole sweep.",
        with_time=True,
    )
    iterations: int | None = option(
        None, whole(1), "N", "The number of moves that anneal tries.",
        searches=("anneal",), frontier="The number of moves tried at each budget.",
    )
    ess: float | None = option(
        None, real("(0, inf)"), "N",
        "With --structure MODEL, its tables are a prior worth N rows. Also that of bdeu.",
        default_help="1 for bdeu", scores=("bdeu",), fitting=True,
    )
    significance: float = option(
        0.05, real("(0, 1)"), "P", "The level of pc's tests.",
        searches=("pc",),
    )
    class_variable: str | None = option(
        None, name, "COL", "What tan and naive-bayes predict.",
        searches=CLASSIFIERS,
    )
    bootstrap: int | None = option(
        None, count(MAX_RESAMPLES), "N",
        "Search N resamples of the rows, keep their consensus, and give each arc's strength.",
    )
    target: str | None = option(
        None, name, "COL",
        f"Spend the budget, by default {DEFAULT_BUDGET} entries, on predicting this column.",
        with_target=True, with_time=True,
        frontier="Judge networks by how well they predict this column.",
    )
    group: str | None = option(
        None, name, "COL", "Rows with the same value belong together, as one patient's visits do.",
        fitting=True, with_target=True, frontier=True, with_time=True,
    )
    time: tuple[str, ...] = option(
        (), names, "COL",
        "The rows are a series, with this time. Give it twice for a date and a time of day.",
        with_time=True,
    )
    lags: int | None = option(
        None, count(1000), "N", "With --time, the most rows that a parent may lie back.",
        default_help="4", with_time=True,
    )
    every: str | None = option(
        None, duration, "STEP", "With --time, bring the rows to this step, as in 10min.",
        with_time=True,
    )
    best_fit: bool = option(
        False, switch, None,
        f"Choose the model that predicts best within the budget, by default {DEFAULT_BUDGET}.",
        searches=("anneal",), with_target=True, frontier=True,
    )
    tables: str | None = option(
        None, name, "NAME", f"How tables are fitted: {' or '.join(ESTIMATORS)}.",
        default_help="counts, but chosen for the best fit", fitting=True, frontier=True,
    )
    hidden: int | None = option(
        None, count(MAX_STATES), "K", "Add a hidden variable of K states, a parent of all.",
        default_help="none, but chosen for the best fit", fitting=True, frontier=True,
    )
    # fmt: on
    # These two are no flags. They follow from what the model's file can hold.
    continuous: bool = True
    warp: bool = True
    lam_is_default: bool = field(default=False, compare=False)  # the data may then change it

    @property
    def takes_continuous(self) -> bool:
        searched = self.search in (NO_SEARCH, TARGET_SEARCH, SERIES_SEARCH, "greedy", "anneal")
        return self.continuous and searched and self.score != "bdeu" and not self.bootstrap

    @property
    def likely_budget(self) -> int | None:
        """The entries that the budgets allow, as far as is known before learning."""
        if self.max_bytes is None:
            return self.max_size
        return min(1 + self.max_bytes // BYTES_PER_ENTRY, self.max_size or self.max_bytes)

    @property
    def refits(self) -> bool:
        """Whether the tables are more than the smoothed counts of the searched graph."""
        return self.tables == "loglinear" or (self.hidden or 1) > 1

    @property
    def anytime(self) -> bool:
        """Whether Ctrl-C keeps the best model so far. Other learners have none until they end."""
        return self.search in ("anneal", TARGET_SEARCH) or self.refits

    def changed(self) -> dict[str, Any]:
        """The settings that are not at their defaults, as JSON values.

        Seeds and run names derive from these, so a new option changes none until it is used.
        """
        changed = {k: v for k, v in vars(self).items() if k in OPTIONS and v != OPTIONS[k].default}
        return json.loads(json.dumps(changed))

    def record(self) -> dict[str, Any]:
        """What a model keeps of how it was learned."""
        return self.changed() | {"search": self.search or None}


OPTIONS: dict[str, Option] = {
    each.name: each.metadata["option"] for each in fields(Options) if each.metadata
}
FIELD_OF_KEY = {key: each for each, key in KEY_OF_KEYWORD.items()}
