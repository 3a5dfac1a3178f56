"""Writing a model as stand-alone code."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from bncli.errors import InputError
from bncli.exporting.c import c_files
from bncli.exporting.c_memory import memory_of
from bncli.exporting.javascript import module_files
from bncli.exporting.monitor import monitor_plan
from bncli.exporting.page import page_files
from bncli.exporting.precision import DOUBLE, FLOAT
from bncli.exporting.schedule import make_schedule
from bncli.files import PathLike, check_writable, replacing
from bncli.model.network import Network
from bncli.model.variable import position_of
from bncli.spelling import spelled

_WRITERS = {".c": c_files, ".mjs": module_files, ".html": page_files}


def export(
    network: Network,
    path: PathLike,
    *,
    targets: str | Iterable[str] | None = None,
    float: bool = False,
    false_alarms: float | None = None,
) -> dict[str, Any]:
    """Write exact inference in a network as C (`.c`, with its `.h`), `.mjs` or an `.html` page.

    The code gives the posteriors of `targets`, in their order, or of all variables. `float` makes
    the C compute in float, not double. The result lists the `files`, and has the C's bytes of
    constants and of work space as `rom_bytes` and `ram_bytes`. The code of a dynamic network also
    steps through rows as `monitor` does, with its `false_alarms`.

    >>> import bncli, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     made = bncli.export(bncli.read_network("asia"), f"{folder}/asia.c", float=True)
    >>> len(made["files"]), made["rom_bytes"] + made["ram_bytes"] < 500
    (2, True)
    """
    if not isinstance(network, Network):
        raise InputError(f"an export needs a Network, not {type(network).__name__}")
    path = Path(path)
    kind = path.suffix.lower()
    if kind not in _WRITERS:
        raise InputError(f"{path}: an export's name must end in one of {', '.join(_WRITERS)}")
    if float and kind != ".c":
        raise InputError(f"{spelled('float', True)} is for C: JavaScript computes in double")
    steps = network.series is not None and kind != ".html"
    if false_alarms is not None and not steps:
        raise InputError(
            f"{spelled('false_alarms')} is for the C or JavaScript of a dynamic network, which "
            "steps through rows"
        )
    check_writable(path)
    schedule = make_schedule(network, _positions(network, targets), FLOAT if float else DOUBLE)
    if steps:
        schedule = replace(schedule, monitor=monitor_plan(network, false_alarms))
    files = _WRITERS[kind](schedule, path)
    with ExitStack() as written:  # no file is replaced until all are complete
        for name, text in files.items():
            written.enter_context(replacing(name)).write_text(text, "utf-8", newline="")
    memory = memory_of(schedule)
    return {
        "files": [str(name) for name in files],
        "rom_bytes": memory.rom_bytes,
        "ram_bytes": memory.ram_bytes,
    }


def _positions(network: Network, targets: str | Iterable[str] | None) -> list[int]:
    positions = {name: v for v, name in enumerate(network.names)}
    names = network.names if targets is None else [targets] if isinstance(targets, str) else targets
    chosen = [position_of(name, positions) for name in dict.fromkeys(names)]
    if not chosen:
        raise InputError("there are no targets; name one, or leave them out to get all variables")
    return chosen
