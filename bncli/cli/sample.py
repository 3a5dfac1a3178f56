"""`bncli sample`."""

import click

from bncli.cli.bench import is_config, refuse_options, run_configs
from bncli.cli.evidence import (
    do_option,
    evidence_option,
    findings_of,
    intervened,
    likelihood_option,
    likelihoods_of,
)


@click.command("sample")
@click.argument("source", metavar="NETWORK | CONFIG")
@click.option(
    "-n",
    "--rows",
    type=click.IntRange(min=1),
    default=1000,
    metavar="ROWS",
    help="How many cases. [default: 1000]",
)
@click.option(
    "--missing",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="SHARE",
    help="Blank each cell with this probability. [default: 0]",
)
@evidence_option
@likelihood_option
@do_option
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="S", help="[default: 0]")
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="The table to write, or a config's results folder. [default: standard output; results]",
)
def command(
    source: str,
    rows: int,
    missing: float,
    evidence: tuple[str, ...],
    likelihood: tuple[tuple[str, float], ...],
    do: tuple[str, ...],
    seed: int,
    output: str | None,
) -> int:
    """Draw cases from a network, or prepare the data of an experiment.

    A bundled name means the network; a .yaml file is a config.

    \b
    Examples:
      bncli sample alarm -n 10000 --missing 0.1 -o alarm.csv
      bncli sample asia -e xray=yes --do smoke=no -n 100
      bncli sample experiment.yaml -o results
    """
    if is_config(source):
        given = {"rows", "missing", "evidence", "likelihood", "do", "seed"}
        refuse_options(given, "a NETWORK; a config has its own settings")
        return run_configs([source], "sample", output)

    from bncli import read_network, sample
    from bncli.files import check_writable
    from bncli.tables.writer import write_table

    if output is not None:
        check_writable(output)
    network = read_network(source)
    findings = findings_of(evidence, network.names)
    weights = likelihoods_of(likelihood, network.names)
    network = intervened(network, findings_of(do, network.names, "--do"), findings, weights)
    cases = sample(
        network, rows, missing=missing, seed=seed, evidence=findings, likelihoods=weights
    )
    write_table(cases, output)
    return 0
