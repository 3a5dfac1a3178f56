"""From the settings that a user gave to checked `Options`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bncli.errors import InputError, suggestion
from bncli.learning.options.declarations import (
    CLASSIFIERS,
    DEFAULT_BUDGET,
    DEFAULT_LAMBDA,
    ESTIMATORS,
    FIELD_OF_KEY,
    NO_SEARCH,
    OPTIONS,
    SCORES,
    SEARCHES,
    SERIES_SEARCH,
    TARGET_SEARCH,
    Options,
)
from bncli.spelling import KEY_OF_KEYWORD, spelled


def settings_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments, its `locals()`, that are options."""
    return {key: value for key, value in arguments.items() if key in OPTIONS}


def parse_options(settings: Mapping[str, Any], structure_given: bool = False) -> Options:
    """Check settings, keyed by field or by config key, and fill in the defaults.

    None means not given. A setting that the search or score cannot honour is refused.
    """
    given = _given(settings)
    _check_tables(given)
    if given.keys() & {"time", "lags", "every"}:
        _check_with_time(given, structure_given)
        return Options(**given, search=SERIES_SEARCH)
    if structure_given:
        _check_fitting(given)
        return Options(**given, search=NO_SEARCH)
    if given.keys() & {"target", "best_fit"} and "max_bytes" not in given:
        given.setdefault("max_size", DEFAULT_BUDGET)
    if "target" in given:
        _check_with_target(given)
        return Options(**given, search=TARGET_SEARCH)
    options = Options(**given)
    budgeted = options.max_size or options.max_bytes or options.best_fit
    search = options.search if "search" in given or not budgeted else "anneal"
    if search not in SEARCHES:
        raise InputError(f"there is no search {search!r}; {suggestion(search, SEARCHES)}")
    score = _score(search, options.score)
    options = replace(options, search=search, score=score)
    if score == "jtc" and options.lam is None:
        options = replace(options, lam=DEFAULT_LAMBDA, lam_is_default=True)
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
        if "ess" in given and field in ("pseudo_count", "tables", "hidden", "time"):
            raise InputError(
                f"{spelled('ess')} takes the model's own tables as the prior, "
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


def _check_with_time(given: Mapping[str, Any], structure_given: bool) -> None:
    if "time" not in given:
        raise InputError(
            f"{spelled(min(given.keys() & {'lags', 'every'}))} needs {spelled('time')}"
        )
    others = [_named(field, given[field]) for field in given if not OPTIONS[field].with_time]
    if others := others + [spelled("structure")] * structure_given:
        raise InputError(
            f"{spelled('time')} chooses its own search and tables, so it cannot honour {others[0]}"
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
    if options.search in CLASSIFIERS and options.class_variable is None:
        raise InputError(
            f"the search {options.search!r} needs {spelled('class_variable')}, "
            "the variable to predict"
        )
    if options.time_limit is not None and options.iterations is not None:
        raise InputError(f"give {spelled('time_limit')} or {spelled('iterations')}, not both")
