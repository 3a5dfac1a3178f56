"""The `runs` of a config: each entry is a grid, and each of its points a run."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

from bncli.errors import InputError, TooLarge, located, suggestion
from bncli.learning.options.declarations import FIELD_OF_KEY, OPTIONS, Options
from bncli.learning.options.settings import parse_options
from bncli.limits import MAX_RUNS
from bncli.spelling import KEY_OF_KEYWORD, spelled

_OWN_KEYS = ("structure", "learner")  # either takes the place of a search
_KEYS = [*(KEY_OF_KEYWORD.get(field, field) for field in OPTIONS), *_OWN_KEYS]
_NOT_GRIDS = [key for key, declared in OPTIONS.items() if declared.takes_list]


@dataclass(frozen=True)
class Run:
    """Unless `seeded`, the seed in `options` is yet to be derived."""

    options: Options
    seeded: bool
    structure: str | None = None  # a file
    learner: str | None = None  # a function

    @property
    def own(self) -> dict[str, str]:
        """The user's structure or learner under its key; empty for a search of ours."""
        return {key: name for key in _OWN_KEYS if (name := getattr(self, key))}


def expand_runs(entries: list[dict[str, Any]]) -> dict[Run, str]:
    """Every point of every grid, once, with its place in the file."""
    grids = [{key: _choices(key, value) for key, value in entry.items()} for entry in entries]
    check_run_count(sum(math.prod(map(len, grid.values())) for grid in grids))
    runs: dict[Run, str] = {}
    for number, grid in enumerate(grids, 1):
        place = f"runs, entry {number}"
        with located(place):
            _check_grid(grid)
            for values in itertools.product(*grid.values()):
                runs.setdefault(_run(dict(zip(grid, values, strict=True))), place)
    return runs


def check_run_count(count: int) -> None:
    if count > MAX_RUNS:
        raise TooLarge(f"this asks for {count:,} runs; the limit is {MAX_RUNS:,}")


def _choices(key: str, value: Any) -> list[Any]:
    return value if isinstance(value, list) and key not in _NOT_GRIDS else [value]


def _check_grid(grid: dict[str, list[Any]]) -> None:
    for key, field in FIELD_OF_KEY.items():
        if field in grid:  # or one setting could be given twice, under its two names
            raise InputError(f"write {key!r}, not {field!r}")
    for key, values in grid.items():
        if key not in _KEYS:
            raise InputError(f"there is no setting {key!r}; {suggestion(key, _KEYS)}")
        if not values:
            raise InputError(f"{key!r} is an empty list")
    if all(key in grid for key in _OWN_KEYS):
        raise InputError("give 'structure' or 'learner', not both")
    for key in grid if "learner" in grid else ():
        if key != "learner" and not OPTIONS[FIELD_OF_KEY.get(key, key)].fitting:
            raise InputError(f"a learner makes its own search, so it cannot honour {spelled(key)}")


def _run(settings: dict[str, Any]) -> Run:
    own = {key: settings.pop(key) for key in _OWN_KEYS if key in settings}
    for key, name in own.items():
        if not (name and isinstance(name, str)):
            what = "a file" if key == "structure" else "a function"
            raise InputError(f"{key!r} must name {what}, not {name!r:.80}")
    return Run(parse_options(settings, bool(own)), "seed" in settings, **own)
