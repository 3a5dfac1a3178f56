"""`bncli learn`."""

from typing import TYPE_CHECKING, Any

import click

from bncli import bundled
from bncli.cli.bench import is_config, run_configs
from bncli.cli.console import json_option, print_json, progress_bar
from bncli.cli.data_options import data_options
from bncli.cli.learn_options import column_options, learn_options, structure_option
from bncli.cli.strengths import strength_lines
from bncli.errors import InputError, shown

if TYPE_CHECKING:
    from bncli.learning.learn import Learned
    from bncli.model.network import Network


@click.command("learn")
@click.argument("source", metavar="DATA|CONFIG")
@click.option("-o", "--output", metavar="MODEL", help="The model file; for a CONFIG, the folder.")
@learn_options
@click.option(
    "--valid",
    metavar="DATA",
    help="Rows on which --best-fit or --target chooses. [default: rows held out, then taken back]",
)
@structure_option
@column_options
@data_options
@json_option
def command(
    source: str,
    output: str | None,
    settings: dict[str, Any],
    valid: str | None,
    structure: str | None,
    columns: dict[str, Any],
    layout: Any,
    as_json: bool,
) -> int:
    """Learn a network from a table, or the networks of an experiment.

    DATA is delimited text, perhaps gzipped, or Parquet. Rows with blanks are used too. The
    extension of MODEL chooses its format: .json, .bif, .net or .xml.

    \b
    Examples:
      bncli learn patients.csv -o model.json
      bncli learn patients.csv --max-size 10000 --best-fit -o model.json
      bncli learn sensors.csv --ignore time --bins 5 --max-size 10000 -o model.json
      bncli learn loans.csv --target default -o model.json
      bncli learn configs/asia.yaml -o results
    """
    if is_config(str(bundled.locate(source, "configs"))):
        if settings or valid or structure or columns or layout or as_json:
            raise InputError(f"{source} is a config, which holds its own settings; give only -o")
        return run_configs([source], "learn", output)
    if output is None:
        raise click.UsageError("Say where to save the model, as in -o model.json.")

    from bncli.api.learning import learn_table
    from bncli.formats.networks import check_output, write_network

    check_output(output)
    with progress_bar("Learning") as progress:
        learned = learn_table(source, layout, columns, settings, structure, progress, valid)
    write_network(learned.network, output)
    if as_json:
        print_json(_figures(learned))
    else:
        click.echo(_summary(learned, output))
    return 130 if learned.interrupted else 0


def _figures(learned: "Learned") -> dict[str, Any]:
    network = learned.network
    return {
        "rows": network.learned["rows"],
        "steps": learned.steps,
        "learn_s": learned.learn_s,
        "timed_out": learned.timed_out,
        "ll": learned.ll,
        "bic": learned.bic,
        "cpt_size": network.cpt_size,
        "jt_size_search": learned.jt_size_search,
        "jt_size": network.jt_size,
        **({"target": network.learned["target"]} if network.target else {}),
        **{
            key: network.learned[key]
            for key in ("resamples", "strength", "best_fit")
            if key in network.learned
        },
    }


def _exported_size(network: "Network") -> dict[str, str]:
    if (limit := network.learned["options"].get("max_bytes")) is None:
        return {}
    from bncli.exporting.c_memory import float_bytes

    return {"ROM and RAM": f"{float_bytes(network):,} of {limit:,} bytes, exported with --float"}


def _summary(learned: "Learned", output: str) -> str:
    from bncli.model.network import count_text

    network = learned.network
    lines = {
        "Rows": f"{network.learned['rows']:,}",
        "Variables": f"{len(network.variables):,}",
        "Arcs": f"{len(network.arcs):,}",
        "Log-likelihood": f"{learned.ll:,.1f}",
        "BIC": f"{learned.bic:,.1f}",
        "Table cells": f"{network.cpt_size:,}",
        "Junction tree": f"{count_text(network.jt_size)} entries",
        **(_target_lines(network.target, network.learned["target"]) if network.target else {}),
        **_best_fit_lines(network.learned.get("best_fit")),
        **_exported_size(network),
        "Learned in": f"{learned.learn_s:.2f} s",
        "Saved as": output,
    }
    figures = [f"{name:<16}{value}" for name, value in lines.items()]
    return "\n".join([*figures, *strength_lines(network)])


def _best_fit_lines(chosen: dict[str, Any] | None) -> dict[str, str]:
    if chosen is None:
        return {}
    tried, states = chosen["candidates"], chosen["hidden"]
    parts = [
        f"{states:,} hidden states" if states > 1 else "no hidden variable",
        "log-linear tables" if chosen["tables"] == "loglinear" else "tables from counts",
        f"arcs by BIC at lambda {chosen['lambda']:g}"
        if chosen["lambda"]
        else "arcs by leave-one-out score",
    ]
    lines = {"Chosen": f"{', '.join(parts)} (of {len(tried)} tried)"}
    if chosen["valid_ll"] is not None:
        lines["Held-out fit"] = f"{chosen['valid_ll']:,.3f} nats per row"
        if (tried[0]["lambda"], tried[0]["tables"]) == (0.5, "counts") and tried[0]["valid_ll"]:
            lines["Held-out fit"] += f"; plain BIC with counts has {tried[0]['valid_ll']:,.3f}"
    return lines


def _target_lines(target: str, chosen: dict[str, Any]) -> dict[str, str]:
    used = f"inputs: {chosen['inputs']:,}, interactions: {len(chosen['interactions']):,}"
    lines = {"Target": f"{shown(target)} ({used})"}
    if chosen["log_loss"] is not None:
        losses = f"{chosen['log_loss']:.4f} on held-out rows"
        lines["Log-loss"] = f"{losses}; the prior's is {chosen['prior_log_loss']:.4f}"
    return lines
