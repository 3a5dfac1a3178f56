"""Filling in the templates."""

import textwrap
from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2

from bncli.exporting.c_names import commented, string_literal


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bncli.exporting"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"commented": commented, "string_literal": string_literal}
    return environment


def in_lines(items: Iterable[str], indent: int, each: int) -> str:
    """A list of numbers, since compilers and editors dislike very long lines."""
    items = list(items)
    lines = (", ".join(items[k : k + each]) for k in range(0, len(items), each))
    return textwrap.indent(",\n".join(lines), " " * indent)
