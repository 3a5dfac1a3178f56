"""What a user may ask of a learner, and which search honours what.

Each field of `Options` is the one declaration of a flag of `learn`, a keyword of `bncli.learn`
and a key in the `runs` of a config. To add an option, add a field here and a keyword to the
signature of `bncli.learn`, and to that of `bncli.frontier` if it says `frontier=`.

`bncli --help` imports this module, so it must import nothing heavy.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from bncli.errors import InputError, suggestion
from bncli.learning.option_types import (
    Option,
    arcs,
    byte_count,
    count,
    name,
    name_lists,
    option,
    real,
    switch,
    whole,
)
from bncli.limits import MAX_RESAMPLES, MAX_STATES
from bncli.spelling import KEY_OF_KEYWORD, spelled

SCORES = ("jtc", "bic", "ll", "aic", "bdeu")
ESTIMATORS = ("counts", "loglinear")
DEFAULT_LAMBDA = 0.5
DEFAULT_LARGEST_BUDGET = 10_000_000  # of a frontier
DEFAULT_TARGET_BUDGET = 10_000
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

_SCORED = tuple(key for key, search in SEARCHES.items() if search.scores)
_OVER_DAGS = ("greedy", "anneal", "order")
_CLASSIFIERS = ("tan", "naive-bayes")


# fmt: off
@dataclass(frozen=True)
class Options:
    """Checked settings of one run. Build them with `parse_options`."""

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
        default_help=f"{DEFAULT_LAMBDA} for jtc", scores=("jtc", "bic"),
    )
    incremental: bool = option(
        True, switch, None, "Compile the whole graph for each candidate: slower, same network.",
        searches=("greedy",),
    )
    max_parents: int | None = option(
        None, whole(0), "K", "The most parents of one variable.",
        searches=_SCORED, with_target=True, frontier=True,
    )
    max_family_size: int = option(
        100_000, whole(1), "N", "The most cells in one variable's table.",
        searches=_SCORED, with_target=True, frontier=True,
    )
    pseudo_count: float = option(
        1.0, real("[0, 1e12]"), "X", "Added to every count.",
        fitting=True, frontier=True,
    )
    seed: int = option(
        0, whole(0, math.inf), "S", "Fixes random choices.",
        fitting=True, with_target=True, frontier=True,
    )
    require: tuple[tuple[str, str], ...] = option(
        (), arcs, "A B", "Keep the arc A -> B.",
        searches=_OVER_DAGS, with_target=True, frontier=True,
    )
    forbid: tuple[tuple[str, str], ...] = option(
        (), arcs, "A B", "Never add the arc A -> B.",
        searches=_OVER_DAGS, with_target=True, frontier=True,
    )
    tiers: tuple[tuple[str, ...], ...] = option(
        (), name_lists, "FILE",
        "YAML with lines like `- [age, sex]`. No arc points to an earlier tier.",
        searches=_OVER_DAGS, with_target=True, frontier=True,
    )
    max_size: int | None = option(
        None, whole(1), "N", "The most entries in the junction tree.",
        searches=("greedy", "anneal", "ges"), with_target=True,
        frontier=f"The largest budget. [default: {DEFAULT_LARGEST_BUDGET}]",
    )
    max_bytes: int | None = option(
        None, byte_count, "SIZE", "The most ROM plus RAM of `export --float`, as in 32kB.",
        searches=("greedy", "anneal", "ges"), with_target=True,
    )
    time_limit: float | None = option(
        None, real("(0, inf)"), "SECONDS", "Stop then, with the best so far.",
        searches=("greedy", "anneal"), with_target=True, frontier="The time for the whole sweep.",
    )
    iterations: int | None = option(
        None, whole(1), "N", "The number of moves that anneal tries.",
        searches=("anneal",), frontier="The number of moves tried at each budget.",
    )
    ess: float = option(
        1.0, real("(0, inf)"), "X", "The equivalent sample size of bdeu.",
        scores=("bdeu",),
    )
    significance: float = option(
        0.05, real("(0, 1)"), "P", "The level of pc's tests.",
        searches=("pc",),
    )
    class_variable: str | None = option(
        None, name, "COL", "What tan and naive-bayes predict.",
        searches=_CLASSIFIERS,
    )
    bootstrap: int | None = option(
        None, count(MAX_RESAMPLES), "N",
        "Search N resamples of the rows, keep their consensus, and give each arc's strength.",
    )
    target: str | None = option(
        None, name, "COL",
        f"Spend the budget, by default {DEFAULT_TARGET_BUDGET} entries, on predicting this column.",
        with_target=True, frontier="Judge networks by how well they predict this column.",
    )
    best_fit: bool = option(
        False, switch, None,
        "Within the budget, choose the penalty, tables and hidden states that predict best.",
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

    def changed(self) -> dict[str, Any]:
        """The settings that are not at their defaults, as JSON values.

        Seeds and run names derive from these, so a new option changes none until it is used.
        """
        changed = {key: value for key, value in vars(self).items() if value != OPTIONS[key].default}
        return json.loads(json.dumps(changed))

    def record(self) -> dict[str, Any]:
        """What a model keeps of how it was learned."""
        return self.changed() | {"search": self.search or None}


OPTIONS: dict[str, Option] = {field.name: field.metadata["option"] for field in fields(Options)}
FIELD_OF_KEY = {key: field for field, key in KEY_OF_KEYWORD.items()}


def settings_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments, its `locals()`, that are options."""
    return {key: value for key, value in arguments.items() if key in OPTIONS}


def parse_options(settings: Mapping[str, Any], structure_given: bool = False) -> Options:
    """Check settings, keyed by field or by config key, and fill in the defaults.

    None means not given. A setting that the search or score cannot honour is refused.
    """
    given = _given(settings)
    _check_tables(given)
    if structure_given:
        _check_fitting(given)
        return Options(**given, search=NO_SEARCH)
    if "target" in given:
        _check_with_target(given)
        if "max_bytes" not in given:
            given.setdefault("max_size", DEFAULT_TARGET_BUDGET)
        return Options(**given, search=TARGET_SEARCH)
    options = Options(**given)
    budgeted = options.max_size or options.max_bytes or options.best_fit
    search = options.search if "search" in given or not budgeted else "anneal"
    if search not in SEARCHES:
        raise InputError(f"there is no search {search!r}; {suggestion(search, SEARCHES)}")
    score = _score(search, options.score)
    lam = DEFAULT_LAMBDA if score == "jtc" and options.lam is None else options.lam
    options = replace(options, search=search, score=score, lam=lam)
    _check_honoured(options, given)
    _check_combination(options)
    return options


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The checked values. An empty list, or a switch left as it was, asks for nothing."""
    given = {}
    for key, value in settings.items():
        if value is None:
            continue
        if (field := FIELD_OF_KEY.get(key, key)) not in OPTIONS:
            valid = [KEY_OF_KEYWORD.get(field, field) for field in OPTIONS]
            raise InputError(f"there is no setting {key!r}; {suggestion(key, valid)}")
        declared = OPTIONS[field]
        try:
            value = declared.type(value)
        except InputError as error:
            raise InputError(f"{spelled(field)} {error}") from None
        if not (isinstance(value, bool | tuple) and value == declared.default):
            given[field] = value
    return given


def _named(field: str, value: Any) -> str:
    return spelled(field, value if isinstance(value, bool) else None)


def _score(search: str, score: str | None) -> str | None:
    scores = SEARCHES[search].scores
    if score is None:
        return scores[0] if scores else None
    if score not in SCORES:
        raise InputError(f"there is no score {score!r}; {suggestion(score, SCORES)}")
    if score not in scores:
        takes = f"it takes {', '.join(scores)}" if scores else "it takes no score"
        raise InputError(f"the search {search!r} cannot use {spelled('score', score)}; {takes}")
    return score


def _check_fitting(given: Mapping[str, Any]) -> None:
    for field, value in given.items():
        if not OPTIONS[field].fitting:
            raise InputError(
                f"{spelled('structure')} skips the search, "
                f"so it cannot honour {_named(field, value)}"
            )


def _check_tables(given: Mapping[str, Any]) -> None:
    if (tables := given.get("tables", ESTIMATORS[0])) not in ESTIMATORS:
        raise InputError(f"there are no tables {tables!r}; {suggestion(tables, ESTIMATORS)}")
    if tables == "loglinear" and "pseudo_count" in given:
        raise InputError(
            f"{spelled('tables', tables)} has priors of its own, "
            f"so it cannot honour {spelled('pseudo_count')}"
        )


def _check_best_fit(options: Options) -> None:
    if options.max_size is None and options.max_bytes is None:
        raise InputError(
            f"{spelled('best_fit', True)} needs a budget, such as {spelled('max_size', 10_000)}"
        )
    if options.score != "bic":
        raise InputError(
            f"{spelled('best_fit', True)} chooses its own score, "
            f"so it cannot honour {spelled('score', options.score)}"
        )
    if options.lam is not None and (options.hidden or 1) > 1:
        raise InputError(
            f"{spelled('best_fit', True)} does not search by BIC beside a hidden variable: "
            f"give {spelled('lam')} or {spelled('hidden')}, not both"
        )


def _check_with_target(given: Mapping[str, Any]) -> None:
    for field, value in given.items():
        if not OPTIONS[field].with_target:
            raise InputError(
                f"{spelled('target')} chooses its own search and tables, "
                f"so it cannot honour {_named(field, value)}"
            )


def _check_honoured(options: Options, given: Mapping[str, Any]) -> None:
    for field, value in sorted(given.items()):
        searches, scores = OPTIONS[field].searches, OPTIONS[field].scores
        if scores and options.score and options.score not in scores:
            needed = " or ".join(spelled("score", score) for score in scores)
            raise InputError(f"{_named(field, value)} needs {needed}, not {options.score}")
        if (searches and options.search not in searches) or (scores and not options.score):
            raise InputError(f"the search {options.search!r} cannot honour {_named(field, value)}")


def _check_combination(options: Options) -> None:
    """The rules that join two options."""
    if options.best_fit:
        _check_best_fit(options)
    if options.bootstrap and (options.best_fit or options.refits):
        raise InputError(
            f"{spelled('bootstrap')} fits plain counts; save its model, and give that as "
            f"{spelled('structure')} with {spelled('tables')} or {spelled('hidden')}"
        )
    if options.search in _CLASSIFIERS and options.class_variable is None:
        raise InputError(
            f"the search {options.search!r} needs {spelled('class_variable')}, "
            "the variable to predict"
        )
    if options.time_limit is not None and options.iterations is not None:
        raise InputError(f"give {spelled('time_limit')} or {spelled('iterations')}, not both")
