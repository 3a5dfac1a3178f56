"""What a user may ask of a learner, and which search honours what.

The flags of `learn`, the keywords of `bncli.learn` and the `runs` of a config all end here.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bncli.errors import InputError, suggestion

SCORES = ("jtc", "bic", "ll", "aic", "bdeu")
DEFAULT_LAMBDA = 0.5
DEFAULT_MAX_FAMILY_SIZE = 100_000

_LIMITS = {"max_parents", "max_family_size"}
_ARCS = {"require", "forbid", "tiers"}


@dataclass(frozen=True)
class Search:
    """A row of `SEARCHES`. The first of `scores` is the default; `takes` lists further options."""

    function: str  # module:function, imported on use so that checking options needs no numba
    scores: tuple[str, ...]
    takes: set[str]


_BIC_FIRST = ("bic", "jtc", "ll", "aic", "bdeu")
SEARCHES = {
    "greedy": Search(
        "greedy:search_greedy",
        SCORES,
        _LIMITS | _ARCS | {"max_size", "incremental", "time_limit"},
    ),
    "anneal": Search(
        "anneal.search:search_anneal",
        _BIC_FIRST,
        _LIMITS | _ARCS | {"max_size", "time_limit", "iterations"},
    ),
    "ges": Search("ges:search_ges", _BIC_FIRST, _LIMITS | {"max_size"}),
    "order": Search("order:search_order", ("bic", "ll", "aic", "bdeu"), _LIMITS | _ARCS),
    "pc": Search("pc:search_pc", (), {"significance"}),
    "chow-liu": Search("trees:search_chow_liu", (), set()),
    "tan": Search("trees:search_tan", (), {"class_variable"}),
    "naive-bayes": Search("trees:search_naive_bayes", (), {"class_variable"}),
}

_Positive = Annotated[float, Field(gt=0)]
_Count = Annotated[int, Field(ge=1, le=2**62)]


class Options(BaseModel):
    """Checked settings of one run. Build them with `parse_options`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    search: str = "greedy"
    score: str | None = None  # None only where the search takes no score
    lam: Annotated[float, Field(gt=0, le=1)] | None = None  # None is the textbook score
    incremental: bool = True
    max_parents: Annotated[int, Field(ge=0, le=2**62)] | None = None
    max_family_size: _Count = DEFAULT_MAX_FAMILY_SIZE
    pseudo_count: Annotated[float, Field(ge=0, le=1e12)] = 1.0
    seed: Annotated[int, Field(ge=0)] = 0
    require: tuple[tuple[str, str], ...] = ()
    forbid: tuple[tuple[str, str], ...] = ()
    tiers: tuple[tuple[str, ...], ...] = ()
    max_size: _Count | None = None
    time_limit: _Positive | None = None
    iterations: _Count | None = None
    ess: _Positive = 1.0
    significance: Annotated[float, Field(gt=0, lt=1)] = 0.05
    class_variable: str | None = None


# Python reserves these two words, so the fields have other names.
FIELD_OF_KEY = {"lambda": "lam", "class": "class_variable"}
_FLAGS = {"lam": "--lambda", "class_variable": "--class", "incremental": "--no-incremental"}
_ALWAYS = {"search", "pseudo_count", "seed"}
_SCORE_TAKES = {"jtc": {"lam"}, "bic": {"lam"}, "bdeu": {"ess"}}


def flag(field: str) -> str:
    return _FLAGS.get(field, "--" + field.replace("_", "-"))


def parse_options(settings: Mapping[str, Any]) -> Options:
    """Check settings, keyed by field or by config key, and fill in the defaults.

    None means not given. A setting that the search or score cannot honour is refused.
    """
    given = {FIELD_OF_KEY.get(k, k): v for k, v in settings.items() if v is not None}
    options = _typed(given)
    name = options.search if "search" in given or options.max_size is None else "anneal"
    if name not in SEARCHES:
        raise InputError(f"there is no search {name!r}; {suggestion(name, SEARCHES)}")
    score = _score(name, options.score)
    _check_honoured(name, score, options)
    lam = DEFAULT_LAMBDA if score == "jtc" and options.lam is None else options.lam
    return options.model_copy(update={"search": name, "score": score, "lam": lam})


def _typed(given: dict[str, Any]) -> Options:
    keys = {field: key for key, field in FIELD_OF_KEY.items()}
    for key in given.keys() - Options.model_fields.keys():
        valid = [keys.get(field, field) for field in Options.model_fields]
        raise InputError(f"there is no setting {key!r}; {suggestion(key, valid)}")
    try:
        return Options(**given)
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][0])
        cause = "must be in (0, 1]" if field == "lam" else first["msg"].removeprefix("Input ")
        raise InputError(f"{keys.get(field, field)} {cause}, not {first['input']!r}") from None


def _score(search: str, score: str | None) -> str | None:
    scores = SEARCHES[search].scores
    if score is None:
        return scores[0] if scores else None
    if score not in SCORES:
        raise InputError(f"there is no score {score!r}; {suggestion(score, SCORES)}")
    if score not in scores:
        takes = f"it takes {', '.join(scores)}" if scores else "it takes no score"
        raise InputError(f"the search {search!r} cannot use --score {score}: {takes}")
    return score


def _check_honoured(search: str, score: str | None, options: Options) -> None:
    takes = _ALWAYS | {"score"} | SEARCHES[search].takes | _SCORE_TAKES.get(score or "", set())
    for field in sorted(options.model_fields_set - takes):
        if getattr(options, field) in ((), True) and field in _ARCS | {"incremental"}:
            continue  # these ask for nothing
        scores = [name for name, fields in _SCORE_TAKES.items() if field in fields]
        if scores and score:
            raise InputError(f"{flag(field)} needs --score {' or '.join(scores)}, not {score}")
        raise InputError(f"the search {search!r} cannot honour {flag(field)}")
    if "class_variable" in takes and options.class_variable is None:
        raise InputError(f"the search {search!r} needs --class, the variable to predict")
    if options.time_limit is not None and options.iterations is not None:
        raise InputError("give --time-limit or --iterations, not both")
