"""`bncli info`."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import click

from bncli.cli.console import json_option, print_json
from bncli.cli.optimize_option import optimize_option, optimized
from bncli.cli.probabilities import aligned, probability
from bncli.errors import shown

_HEAVIEST = 5
_NAMES_WIDTH = 70
_UNITS = ("bytes", "kB", "MB", "GB", "TB", "PB")

Facts = dict[str, Any]


@click.command("info")
@click.argument("model")
@optimize_option
@click.option("--essential", is_flag=True, help="Also list the essential graph.")
@click.option("--imset", is_flag=True, help="Also list the standard imset.")
@click.option("--table", metavar="VAR", help="Also list this variable's table.")
@json_option
def command(
    model: str,
    seconds: float | None,
    essential: bool,
    imset: bool,
    table: str | None,
    as_json: bool,
) -> None:
    """Show what a model costs: its size, memory and heaviest cliques.

    The model is not changed; `bncli convert --optimize` saves a smaller tree.

    \b
    Example:
      bncli info alarm
      bncli info asia --table dysp
      bncli info asia --essential --imset --json
    """
    from bncli.api.costs import info
    from bncli.formats.networks import read_network

    network = read_network(model)
    if seconds is not None:
        network = optimized(network, seconds)
    facts = info(network, essential=essential, imset=imset, table=table)
    if as_json:
        print_json(facts)
    else:
        sections = (
            _summary(facts),
            _cliques(facts),
            _blocks(facts),
            _essential(facts),
            _imset(facts),
            _table(facts),
        )
        click.echo("\n".join(line for section in sections for line in section))


def _summary(facts: Facts) -> Iterator[str]:
    from bncli.model.network import count_text

    most_parents = max(Counter(child for _, child in facts["arcs"]).values(), default=0)
    rows = {
        "Network": shown(facts["name"]),
        "Variables": _variables(facts),
        "Arcs": f"{len(facts['arcs']):,}; most parents: {most_parents}",
        "Tables": f"{facts['cpt_size']:,} cells; free parameters: {facts['parameters']:,}",
        "Junction tree": f"{count_text(facts['jt_size'])} entries; "
        f"as JTC counts them: {count_text(facts['jt_size_search'])}",
        "Memory": f"{_memory(facts['jt_bytes'])} for exact inference, on each thread",
        "Cliques": _groups(facts["cliques"]),
        "Atoms": _groups(facts["atoms"]),
        "Blocks": _groups([members for members, _, _ in facts["blocks"]]),
        "Continuous": _abridged(facts["continuous"]),
        "Hidden": _abridged(facts["hidden"]),
        "Target": shown(facts["target"] or ""),
        "Time": _time(facts),
    }
    if facts["experience"]:
        rows["Experience"] = f"{facts['experience']:.12g} rows, whose counts it remembers"
    if isinstance(options := facts["learned"].get("options"), dict):
        used = {"rows": facts["learned"].get("rows")} | options
        given = (f"{key}={value}" for key, value in used.items() if value is not None)
        rows["Learned with"] = shown(", ".join(given))
    return (f"{title:<15}{text}" for title, text in rows.items() if text)


def _variables(facts: Facts) -> str:
    cards = [len(states) for states in facts["variables"].values() if states]
    if not cards:
        return f"{len(facts['variables']):,}, all continuous"
    states = f"{min(cards):,} to {max(cards):,}" if min(cards) < max(cards) else f"{cards[0]:,}"
    if count := len(facts["continuous"]):
        return f"{len(facts['variables']):,}; {count:,} continuous; states of the others: {states}"
    return f"{len(cards):,}; states of each: {states}"


def _time(facts: Facts) -> str:
    if (time := facts["time"]) is None:
        return ""
    step = f"{time['step']:g}{' s' if time['seconds'] else ''}"
    clock = f"{_abridged(time['columns'])}, in steps of {step}" if time["columns"] else "row by row"
    group = f", for each {shown(time['group'])}" if time["group"] else ""
    lags = [lag for _, lag, _ in facts["lagged"]]
    arcs = f"arcs from earlier rows: {len(lags):,}; longest lag: {max(lags, default=0)}"
    return f"{clock}{group}; {arcs}"


def _groups(groups: Sequence[Sequence[str]]) -> str:
    return f"{len(groups):,}; most variables in one: {max(map(len, groups)):,}" if groups else ""


def _memory(size: int) -> str:
    for power, unit in enumerate(_UNITS):
        if size < 999.5 * 1000**power:
            return f"{size / 1000**power:.3g} {unit}"
    return f"over 1,000 {_UNITS[-1]}"


def _cliques(facts: Facts) -> Iterator[str]:
    sized = [
        (math.prod(len(facts["variables"][name]) for name in clique), _abridged(clique))
        for clique in facts["cliques"][:_HEAVIEST]
    ]
    return _heaviest("cliques", sized, facts["jt_size"])


def _blocks(facts: Facts) -> Iterator[str]:
    sized = [
        (size, _abridged(members) + (f" | {_abridged(parents)}" if parents else ""))
        for members, parents, size in facts["blocks"][:_HEAVIEST]
    ]
    return _heaviest("blocks of continuous variables", sized, facts["jt_size"])


def _heaviest(kind: str, sized: Sequence[tuple[int, str]], total: int) -> Iterator[str]:
    from bncli.model.network import count_text

    if sized:
        width = max(len(count_text(size)) for size, _ in sized)
        yield f"\nHeaviest {kind}: entries, share of the tree, variables"
        for size, names in sized:
            yield f"  {count_text(size):>{width}}  {size / total:4.0%}  {names}"


def _abridged(names: Sequence[str]) -> str:
    """As many of the names as fit on a line, and at least one."""
    count = len(names)
    while count > 1 and len(", ".join(names[:count])) > _NAMES_WIDTH:
        count -= 1
    rest = f" and {len(names) - count:,} more" if count < len(names) else ""
    return ", ".join(map(shown, names[:count])) + rest


def _essential(facts: Facts) -> Iterator[str]:
    if "essential" in facts:
        yield "\nEssential graph: -> in every equivalent network, -- in either direction"
        for kind, mark in (("directed", "->"), ("undirected", "--")):
            yield from (f"  {shown(a)} {mark} {shown(b)}" for a, b in facts["essential"][kind])


def _imset(facts: Facts) -> Iterator[str]:
    if "imset" in facts:
        yield "\nStandard imset" + ("" if facts["imset"] else ": zero, as the graph is complete")
        for names, coefficient in facts["imset"]:
            yield f"  {coefficient:+3d}  {{{', '.join(map(shown, names))}}}"


def _table(facts: Facts) -> Iterator[str]:
    if table := facts.get("table"):
        name, parents = table["variable"], [*map(shown, table["parents"])]
        if continuous := name in facts["continuous"]:
            yield f"\n{shown(name)} is Gaussian, with a slope for each continuous parent"
        else:
            yield f"\nP({shown(name)}" + (f" | {', '.join(parents)})" if parents else ")")
        rule, text = ["|"] if parents else [], "{:.6g}".format if continuous else probability
        rows = [[*map(shown, key), *rule, *map(text, row)] for key, row in table["rows"]]
        yield from aligned([[*parents, *rule, *map(shown, table["columns"])], *rows])
        if table["warped"]:
            yield f"  On a warped scale, not in the data's units: {_abridged(table['warped'])}"
