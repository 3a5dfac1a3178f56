"""The headings under which --help lists the options of a command that has many."""

import click

_FEW = 12  # options, which need no headings

# By the options' names in Python. Any other is an everyday one, and comes first.
_HEADINGS = {
    "Rows that belong together": "group time lags every weights valid",
    "Columns": "ignore bins edges states",
    "What you already know": "structure ess require forbid tiers",
    "The search": "search score lam iterations max_parents max_family_size significance "
    "class_variable bootstrap incremental",
    "The tables": "tables hidden pseudo_count",
}


def format_options(
    command: click.Command, ctx: click.Context, formatter: click.HelpFormatter
) -> None:
    from bncli.tables.layout.keywords import Layout

    options = [each for each in command.get_params(ctx) if isinstance(each, click.Option)]
    headings = {heading: names.split() for heading, names in _HEADINGS.items()}
    headings["How the file is written"] = list(Layout.__annotations__)
    listed = {name: heading for heading, names in headings.items() for name in names}
    sections: dict[str, list[tuple[str, str]]] = {key: [] for key in ("Options", *headings)}
    for option in options:
        heading = listed.get(str(option.name)) if len(options) > _FEW else None
        sections[heading or "Options"] += filter(None, [option.get_help_record(ctx)])
    for heading, records in sections.items():
        if records:
            with formatter.section(heading):
                formatter.write_dl(records)
