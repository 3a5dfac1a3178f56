"""`bncli bench`, and the part of `sample` and `learn` that takes a config."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from bncli.cli.console import json_option, print_json, progress_bar
from bncli.cli.data_options import data_options
from bncli.limits import MAX_REPLICATES
from bncli.progress import note

if TYPE_CHECKING:
    from bncli.experiment.pipeline import Stage, Summary

_CONFIG_OPTIONS = {"output", "jobs", "scheduler", "replicates", "learners"}
_MOST_NOTED = 10  # rows that are not ok; the rest are in results.csv


@click.command("bench")
@click.argument("sources", nargs=-1, required=True, metavar="CONFIG... | MODEL")
@click.option("-o", "--output", metavar="FOLDER", help="Where results go. [default: results]")
@click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    default=1,
    metavar="N",
    help="Runs at a time. More than 1 disturbs the timings. [default: 1]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option(
    "--replicates",
    type=click.IntRange(1, MAX_REPLICATES),
    metavar="N",
    help="In place of each config's own.",
)
@click.option(
    "--learners",
    metavar="FILE.py",
    help="Run this file, for the functions that runs name as learner.",
)
@click.option("--train", metavar="DATA", help="Benchmark MODEL on these cases.")
@click.option("--test", metavar="DATA", help="Held-out cases for MODEL.")
@click.option("--gold", metavar="NETWORK", help="The true network, for kl_bits and shd.")
@click.option(
    "--unknown",
    type=click.Choice(["error", "missing"]),
    default="error",
    help="What a value is that MODEL has no state for. [default: error]",
)
@data_options
@json_option
def command(sources: tuple[str, ...], **options: Any) -> int:
    """Run the experiments of configs, or benchmark one model.

    A CONFIG is a YAML file or a bundled name. Finished runs are kept, so a second call does only
    what is missing. The exit status is 1 if a run failed or timed out; a network that is merely
    too large is no failure.

    \b
    Examples:
      bncli bench asia alarm -o results
      bncli bench model.json --train train.csv --test test.csv --gold alarm
    """
    if options["train"] is not None:
        if len(sources) > 1 or is_config(sources[0]):
            raise click.UsageError("--train goes with one MODEL; a config names its own data.")
        refuse_options(_CONFIG_OPTIONS, "a CONFIG, not with --train")
        return _bench_model(sources[0], options)
    every = click.get_current_context().params.keys()
    refuse_options(every - _CONFIG_OPTIONS - {"sources"}, "MODEL --train DATA")
    if model := next((s for s in sources if Path(s).suffix and not is_config(s)), None):
        raise click.UsageError(f"{model} is no .yaml config; to benchmark a model, give --train.")
    given = {name: options[name] for name in _CONFIG_OPTIONS - {"output"}}
    return run_configs(sources, "bench", options["output"], **given)


def is_config(argument: str) -> bool:
    return Path(argument).suffix.lower() in (".yaml", ".yml")


def refuse_options(names: set[str], goes_with: str) -> None:
    """Refuse those of these options that were given: they belong to the command's other form."""
    context = click.get_current_context()
    for option in context.command.params:
        given = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        if given and option.name in names:
            raise click.UsageError(f"{option.opts[-1]} goes with {goes_with}.")


def run_configs(
    configs: Sequence[str], stage: "Stage", folder: str | Path | None, **options: Any
) -> int:
    """Run a stage, print a line for each experiment, and return the exit status."""
    from bncli.api.experiments import run_stage

    with progress_bar(stage, "replicates" if stage == "sample" else "runs") as progress:
        summaries = run_stage(configs, stage, folder or "results", progress=progress, **options)
    for summary in summaries:
        _print_summary(summary, stage)
    statuses = {row["status"] for summary in summaries for row in summary.rows}
    return int(bool(statuses - {"ok", "too_large"}))


def _print_summary(summary: "Summary", stage: "Stage") -> None:
    if stage == "sample":
        click.echo(f"{summary.name}: training and test cases are in {summary.folder / 'data'}")
        return
    troubled = [row for row in summary.rows if row["status"] != "ok"]
    for row in sorted(troubled, key=lambda row: row["status"] == "too_large")[:_MOST_NOTED]:
        note(f"{summary.name} {row['run_id']}: {row['status']}: {row['note']}")
    counts = Counter(row["status"] for row in summary.rows)
    tally = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    place = summary.folder / ("results.csv" if stage == "bench" else "models")
    work = f"{summary.computed:,} computed now, {len(summary.rows) - summary.computed:,} reused"
    click.echo(f"{summary.name}: {tally} ({work}) in {place}")


def _bench_model(model: str, options: dict[str, Any]) -> int:
    from bncli.experiment.single import bench_model

    files = options["train"], options["test"], options["gold"]
    row = bench_model(model, *files, options["layout"], options["unknown"])
    if options["as_json"]:
        infinite = {key: None for key, value in row.items() if value in (math.inf, -math.inf)}
        for key in infinite:
            note(f"{key} is {row[key]}, which JSON shows as null: the model rules out some cases")
        print_json(row | infinite)
        return 0
    for key, value in row.items():
        click.echo(f"{key:<17}{value:.8g}" if isinstance(value, float) else f"{key:<17}{value}")
    return 0
