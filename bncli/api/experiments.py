"""What `bench`, and `sample` and `learn` with a config, call."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bncli.errors import InputError
from bncli.experiment.config import Config, load_config
from bncli.experiment.execution.executors import open_pool
from bncli.experiment.learners import LearnerFile
from bncli.experiment.pipeline import Experiment, Stage, Summary
from bncli.files import PathLike
from bncli.model.variable import first_repeated
from bncli.progress import Progress, silent
from bncli.spelling import spelled, spelling_for


def run_stage(
    configs: Sequence[PathLike],
    stage: Stage,
    folder: PathLike,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    replicates: int | None = None,
    learners: PathLike | None = None,
    progress: Progress = silent,
) -> list[Summary]:
    """Do what is missing of a stage and of those before it. All configs are checked first.

    `learners` is the Python file that defines the functions which runs name as their `learner`.
    """
    with spelling_for("config"):
        loaded = [load_config(config, replicates) for config in configs]
    if (name := first_repeated(config.name.casefold() for config in loaded)) is not None:
        raise InputError(f"two configs are named {name!r}, and would share one results folder")
    if learners is None and stage != "sample":
        _refuse_learners(loaded)
    file = None if learners is None else LearnerFile.read(learners)
    with _each_note_once():
        with spelling_for("config"):
            experiments = [Experiment(config, Path(folder), file) for config in loaded]
        with open_pool(jobs, scheduler) as pool, spelling_for("config"):
            return [experiment.run(stage, pool, progress) for experiment in experiments]


def _refuse_learners(configs: Sequence[Config]) -> None:
    """A config may come from anyone, so it cannot say which code to run."""
    for config in configs:
        for run, place in config.runs.items():
            if run.learner:
                raise InputError(
                    f"{config.path}: {place}: name the Python file that defines {run.learner!r}: "
                    f"bncli bench {shlex.quote(str(config.path))} {spelled('learners', 'FILE.py')}"
                )


@contextmanager
def _each_note_once() -> Iterator[None]:
    """Every replicate and every run would otherwise say the same things."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in seen
        seen.add(record.getMessage())
        return new

    logger = logging.getLogger("bncli")
    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
