"""The options of the commands that learn from a table."""

from typing import Any

import click

from bncli.cli.option_group import Decorator, option_group
from bncli.learning.options.declarations import OPTIONS
from bncli.learning.options.types import Option, arcs, names
from bncli.spelling import flag

# These come first in the help.
_FIRST = (
    "max_size",
    "best_fit",
    "max_bytes",
    "target",
    "search",
    "score",
    "lam",
    "time_limit",
    "iterations",
)


def _is_whole(text: str | None) -> bool:
    return text is not None and text.strip().removeprefix("+").isdecimal()


# The keywords of `api.training.Columns`.
column_options = option_group(
    "columns",
    ignore=click.option("--ignore", multiple=True, metavar="COL", help="Leave a column out."),
    bins=click.option(
        "--bins",
        callback=lambda context, option, text: int(text) if _is_whole(text) else text,
        metavar="K|auto",
        help="For a discrete network: cut numeric columns into K bins of equal count, or choose "
        "the cuts for each.",
    ),
    edges=click.option(
        "--edges", metavar="FILE", help="YAML with lines like `age: [18, 40, 65]` or `income: 8`."
    ),
    weights=click.option("--weights", metavar="COL", help="The column of row weights."),
    states=click.option("--states", metavar="FILE", help="YAML with lines like `rain: [no, yes]`."),
)

structure_option = click.option(
    "--structure",
    metavar="FILE",
    help="Fit only the tables, to a model's graph or to a CSV of arcs (from,to).",
)


def _flag(keyword: str, declared: Option, help: str) -> Decorator:
    """Values stay text, and a flag that is not given is None: `parse_options` does the rest."""
    if isinstance(declared.default, bool):
        name = flag(f"no_{keyword}" if declared.default else keyword)
        return click.option(name, keyword, flag_value=not declared.default, default=None, help=help)
    form: dict[str, Any] = {"nargs": 2, "multiple": True} if declared.type is arcs else {}
    form |= {"multiple": True} if declared.type is names else {}
    short = ["-t"] * (keyword == "target")
    return click.option(*short, flag(keyword), keyword, metavar=declared.metavar, help=help, **form)


def _help(declared: Option) -> str:
    default = declared.default_help
    if default is None and not isinstance(declared.default, bool | tuple | None):
        default = str(declared.default).removesuffix(".0")
    return declared.help if default is None else f"{declared.help} [default: {default}]"


def _settings(helps: dict[str, str]) -> Decorator:
    """These options as flags, which reach the command as the dict `settings`."""
    keywords = [*(keyword for keyword in _FIRST if keyword in helps), *helps]
    return option_group("settings", **{k: _flag(k, OPTIONS[k], helps[k]) for k in keywords})


learn_options = _settings({keyword: _help(declared) for keyword, declared in OPTIONS.items()})
frontier_options = _settings(
    {
        keyword: declared.frontier if isinstance(declared.frontier, str) else _help(declared)
        for keyword, declared in OPTIONS.items()
        if declared.frontier
    }
)
