"""An experiment from config to results: sample, learn, bench."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

from bncli.errors import located
from bncli.experiment import exports
from bncli.experiment.benchmark import Row
from bncli.experiment.config import Config
from bncli.experiment.execution import own_tasks, tasks
from bncli.experiment.execution.executors import Pool
from bncli.experiment.execution.scheduler import Job, Runner, Step
from bncli.experiment.grid import Run
from bncli.experiment.identity import gold_identity, identity, options_of
from bncli.experiment.learners import LearnerFile
from bncli.experiment.provenance import code_digest, versions
from bncli.experiment.results import write_results
from bncli.experiment.store import Store
from bncli.experiment.trials import Trial, network_key, replicate_seeds, trials_of
from bncli.learning.options.declarations import Options
from bncli.learning.prepare import prepare
from bncli.model.arcs import dag_over
from bncli.model.network import Network
from bncli.progress import Progress, muted

Stage = Literal["sample", "learn", "bench"]


@dataclass
class Summary:
    """What a stage left in `folder`. `computed` counts the rows that were not yet stored."""

    name: str
    folder: Path
    replicates: int
    rows: list[Row] = field(default_factory=list)
    computed: int = 0


class Experiment:
    """Making one reads the inputs and checks the runs against them, and writes nothing."""

    def __init__(self, config: Config, results: Path, learners: LearnerFile | None = None) -> None:
        self.config, self._folder = config, results / config.name
        self._trials = trials_of(config)
        self._first = self._trials.trial(0)
        self._learners, self._learners_key = learners, learners and learners.key
        self._hardware: dict[str, str] = {}
        for run, place in config.runs.items():
            with located(f"{config.path}: {place}"):
                self._check(run)

    def _check(self, run: Run) -> None:
        train = self._first.train
        with muted():
            prepare(train, run.options)
        if run.structure:
            given, names = self.config.structures[run.structure], [v.name for v in train.variables]
            with located(run.structure):
                if isinstance(given, Network):
                    dag_over([*names, *(set(given.hidden) - set(names))], given.arcs)
                else:
                    dag_over(names, given)
        if run.learner and self._learners:
            self._learners.function(run.learner)

    def run(self, stage: Stage, pool: Pool, progress: Progress) -> Summary:
        config = self.config
        summary = Summary(config.name, self._folder, config.replicates)
        if stage == "sample":
            for replicate in range(config.replicates):
                progress(replicate, config.replicates, config.name)
                self._trial(replicate)
            return summary
        limits = {k: v for k, v in vars(config.limits).items() if v and k != "jt_size"}
        runner = Runner(pool, Store(self._folder / "store", limits))
        runner.run(self._jobs(stage, summary.rows, progress))
        summary.computed = len(runner.computed)
        learned = {row["run_id"] for row in summary.rows if "jt_size" in row}
        exports.drop_other_models(self._folder, learned)
        if stage == "bench":
            write_results(self._folder, summary.rows, self._about())
        return summary

    def _trial(self, replicate: int) -> Trial:
        trial = self._trials.trial(replicate) if replicate else self._first
        exports.export_data(self._folder, replicate, trial)
        return trial

    def _jobs(self, stage: Stage, rows: list[Row], progress: Progress) -> Iterator[Job]:
        """Each job fills in a row that is already in its place, whenever it finishes."""
        config, finished = self.config, 0
        total = (len(config.runs) + (self._first.gold is not None)) * config.replicates

        def job(row: Row, first: Step, trial: Trial) -> Job:
            nonlocal finished
            progress(finished, total, f"{config.name} {row['run_id']}")
            yield from self._steps(row, first, trial, stage)
            finished += 1

        for replicate in range(config.replicates):
            trial = self._trial(replicate)
            for columns, first in self._first_steps(replicate, trial):
                rows.append({"name": config.name, "status": "ok", "timed_alone": True} | columns)
                yield job(rows[-1], first, trial)

    def _first_steps(self, replicate: int, trial: Trial) -> Iterator[tuple[Row, Step]]:
        """For each network of a replicate, its identity and the step that provides it."""
        if trial.gold is not None:
            seed = replicate_seeds(self.config, replicate)["train"]
            inputs = "gold", network_key(trial.gold), trial.train_key
            work = partial(tasks.gold_step, trial.gold, trial.train)
            yield gold_identity(replicate, seed), Step(inputs, tasks.warm_up_benchmark, work)
        for run in self.config.runs:
            options = options_of(self.config, run, replicate)
            yield identity(run, options, replicate), self._learning(run, options, trial)

    def _learning(self, run: Run, options: Options, trial: Trial) -> Step:
        train, inputs = trial.train, (options.changed(), trial.train_key)
        warm_up = partial(tasks.warm_up_learning, options, train.complete)
        if run.structure:
            given = self.config.structures[run.structure]
            key = network_key(given) if isinstance(given, Network) else sorted(given)
            work = partial(own_tasks.structure_step, train, options, given)
            return Step(("structure", key, *inputs), warm_up, work)
        if run.learner:
            assert self._learners is not None
            learner = self._learners, run.learner
            warm_up = partial(own_tasks.warm_up_learner, options, train.complete, *learner)
            work = partial(own_tasks.learner_step, train, options, *learner)
            return Step(("learner", self._learners_key, run.learner, *inputs), warm_up, work)
        return Step(("learn", *inputs), warm_up, partial(tasks.learn_step, train, options))

    def _steps(self, row: Row, first: Step, trial: Trial, stage: Stage) -> Job:
        made = self._enter(row, (yield first))
        if made is None:
            return
        exports.export_model(self._folder, row["run_id"], made["model"])
        if stage == "bench":
            # Keyed by the network itself: runs that learn the same one share its benchmark.
            limit = self.config.limits.jt_size
            work = partial(tasks.bench_step, made["model"], trial, limit)
            inputs = "bench", made["key"], trial.key, limit
            self._enter(row, (yield Step(inputs, tasks.warm_up_benchmark, work)))

    def _enter(self, row: Row, outcome: dict[str, Any]) -> dict[str, Any] | None:
        """Put a step's outcome in its row, and return its result if it has one."""
        if "result" not in outcome:
            row.update(status=outcome["status"], note=outcome["note"])
            return None
        host = outcome["host"]
        self._hardware[host] = outcome["hardware"]
        row.update(outcome["result"]["row"])
        row["timed_on"] = " + ".join(dict.fromkeys([row.get("timed_on", host), host]))
        row["timed_alone"] &= outcome["alone"]
        return outcome["result"]

    def _about(self) -> dict[str, Any]:
        config, first = self.config, self._first
        assert first.test is not None
        return {
            "name": config.name,
            "source": ", ".join(path.name for path in config.files),
            "stand_in": config.stand_in,
            "bundled": config.is_bundled,
            "variables": len(first.train.variables),
            "train_cases": first.train.rows,
            "test_cases": first.test.rows,
            "replicates": config.replicates,
            "folds": self._trials.order,
            "jt_size_limit": config.limits.jt_size,
            "seed": config.seed,
            "seeds": [replicate_seeds(config, r) for r in range(config.replicates)],
            "code": code_digest(),
            "versions": versions(),
            "hardware": dict(sorted(self._hardware.items())),
        }
