"""The command line: each module parses, calls the library and prints.

Command modules import the library inside their functions, to keep `--help` quick.
"""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from importlib import import_module

import click

from bncli.cli.console import progress_bar, show_notes
from bncli.cli.headings import format_options
from bncli.errors import InputError
from bncli.files import protecting_inputs
from bncli.progress import showing_compilation
from bncli.spelling import spelling_for

_compiling = partial(progress_bar, "Compiling kernels")

# By task, as --help lists them. Each is a module of this package that defines `command`.
_COMMANDS = {
    "Learn from a table": ["learn", "frontier", "evaluate", "crossval", "compare"],
    "Ask a model": ["query", "explain", "predict", "monitor", "sample"],
    "Inspect, make and ship models": ["info", "draw", "generate", "convert", "export"],
    "Run experiments": ["bench", "report"],
    "Set up": ["warm-up"],
}
_SUMMARY = 200  # characters of a first sentence, which is wrapped rather than cut


class _Commands(Mapping[str, click.Command]):
    """Imports a command's module when it is looked up."""

    def __iter__(self) -> Iterator[str]:
        return (name for names in _COMMANDS.values() for name in names)

    def __len__(self) -> int:
        return sum(map(len, _COMMANDS.values()))

    def __getitem__(self, name: str) -> click.Command:
        if name not in iter(self):
            raise KeyError(name)
        command = import_module(f"bncli.cli.{name.replace('-', '_')}").command
        command.format_options = partial(format_options, command)
        return command


class _Group(click.Group):
    """Lists its commands by task.

    It ends as other programs do when their reader has gone; click's own status for that is 1.
    """

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for task, names in _COMMANDS.items():
            summaries = {name: self.commands[name].get_short_help_str(_SUMMARY) for name in names}
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), text) for name, text in summaries.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)  # which prints --help
        except BrokenPipeError:
            ctx.exit(_closed_pipe())

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            return _closed_pipe()


def _closed_pipe() -> int:
    """Discard what is left to print, and give the status of a process that SIGPIPE ended."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 141


@click.group(
    cls=_Group,
    commands=_Commands(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="bncli")
def bncli() -> None:
    """Learn Bayesian networks that are cheap to use.

    \b
    Example:
      bncli sample alarm -n 10000 -o alarm.csv
      bncli learn alarm.csv --max-size 800 -o model.json
      bncli query model.json -e HR=HIGH -t BP
    """


def run(arguments: list[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        with (
            show_notes(),
            spelling_for("command"),
            showing_compilation(_compiling),
            protecting_inputs(),
        ):
            status = bncli.main(arguments, prog_name="bncli", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return 130
    except BrokenPipeError:
        return _closed_pipe()
    except (InputError, OSError, MemoryError) as error:
        click.echo(f"Error: {_message(error)}", err=True)
        return 2
    return status or 0


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return " ".join(["there is not enough memory.", *str(error).splitlines()[:1]])
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def main() -> None:
    # Redirected on Windows, the streams have a code page that lacks most characters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    # Each of these saves tens of milliseconds, of the few hundred that a query takes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start a thread for each core
    gc.set_threshold(200_000)  # imports make many objects, and no garbage
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwinding removes scratch files
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # so it runs after the handlers that the command adds
    statuses.append(run())
    sys.exit(statuses[0])


def _leave(statuses: list[int]) -> None:
    """After a success all output is written, and the interpreter need not take itself apart."""
    if statuses == [0]:
        os._exit(0)
