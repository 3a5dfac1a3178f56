"""The options of every command that reads a table, made from `Layout`."""

from typing import Any

import click

from bncli.cli.option_group import Decorator, option_group
from bncli.spelling import flag
from bncli.tables.layout.keywords import Help, layout_keys


def _option(key: str, kind: Any, about: Help) -> Decorator:
    text = f"{about.text} [default: {about.default}]" if about.default else about.text
    if kind is bool:
        return click.option(flag(f"no_{key}"), key, flag_value=False, default=None, help=text)
    if kind == tuple[str, str]:
        return click.option(flag(key), nargs=2, metavar=about.metavar, help=text)
    if kind in (int, str):
        return click.option(flag(key), type=kind, metavar=about.metavar, help=text)
    return click.option(
        flag(key),
        multiple=True,
        callback=lambda context, option, lists: ",".join(lists) if lists else None,
        metavar=about.metavar,
        help=text,
    )


data_options = option_group(
    "layout", **{key: _option(key, kind, about) for key, kind, about in layout_keys()}
)

unknown_option = click.option(
    "--unknown",
    type=click.Choice(["error", "missing"]),
    default="error",
    show_default=True,
    help="What a label is that the model does not know.",
)
