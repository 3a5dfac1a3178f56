"""A run's identity: its seed, its name and the columns that say what it was."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from bncli.experiment.config import Config
from bncli.experiment.grid import Run
from bncli.experiment.provenance import derived_seed, digest
from bncli.learning.options.declarations import Options
from bncli.spelling import KEY_OF_KEYWORD

RUN_ID = re.compile(r"r\d+-.+-[0-9a-f]{8}")
_OWN_COLUMNS = {"search", "score", "lam", "max_size", "incremental", "seed"}


def options_of(config: Config, run: Run, replicate: int) -> Options:
    """The run's options with its seed. `incremental` must change nothing but the time."""
    if run.seeded:
        return run.options
    settings = replace(run.options, incremental=True).changed() | run.own
    return replace(run.options, seed=derived_seed(config.seed, replicate, settings))


def identity(run: Run, options: Options, replicate: int) -> dict[str, Any]:
    settings = _settings(run)
    search = next(iter(run.own), options.search)
    names = [re.sub(r"\W+", "_", Path(name).name)[:40] for name in run.own.values()]
    words = [search, *names, options.score, options.lam, options.max_size]
    label = "-".join(str(word) for word in words if word is not None)
    return {
        "run_id": f"r{replicate}-{label}-{digest(options.incremental, settings)[:8]}",
        "replicate": replicate,
        "seed": options.seed,
        "search": search,
        "score": options.score,
        "lambda": options.lam,
        "max_size": options.max_size,
        "incremental": options.incremental,
        "settings": settings,
    }


def gold_identity(replicate: int, seed: int) -> dict[str, Any]:
    return {
        "run_id": f"r{replicate}-gold",
        "replicate": replicate,
        "seed": seed,
        "score": "gold",
        "incremental": True,
    }


def _settings(run: Run) -> str:
    """What tells this run from others of its replicate, beyond the columns."""
    given = {key: value for key, value in run.options.changed().items() if key not in _OWN_COLUMNS}
    if run.seeded:
        given["seed"] = run.options.seed
    return " ".join(
        f"{KEY_OF_KEYWORD.get(field, field)}={_compact(value)}"
        for field, value in [*run.own.items(), *sorted(given.items())]
    )


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
