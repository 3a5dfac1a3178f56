"""An experiment's config: read, checked and with its grids written out."""

import filecmp
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ByteSize, ConfigDict, Field, ValidationError, create_model

from bncli import bundled
from bncli.errors import InputError, located, suggestion
from bncli.experiment.grid import Run, check_run_count, expand_runs
from bncli.files import PathLike
from bncli.learning.given import load_structure
from bncli.limits import MAX_REPLICATES, MAX_ROWS, MAX_STATES
from bncli.model.arcs import Arcs
from bncli.model.network import Network
from bncli.tables.layout import Layout, checked_layout, layout_keys
from bncli.yaml_text import read_yaml

_STAND_INS = ("networks/hut.bif", "networks/big_dense.bif", "data/plant.csv.gz")
# A name becomes a folder, and a cell that a spreadsheet must not take for a formula.
_NAME = re.compile(r"[^\s.=+@/\\\x00-\x1f-][^/\\\x00-\x1f]{0,59}")
_LEAST_MEMORY = 10**6

_Rows = Annotated[int, Field(ge=1, le=MAX_ROWS)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Cases(_Section):
    train: _Rows
    test: _Rows


class Split(_Section):
    train: _Rows | None = None
    order: Literal["random", "time"] = "random"


_LAYOUT_FIELDS: dict[str, Any] = {
    key: ((kind if kind in (bool, int, str) else tuple[str, ...]) | None, None)
    for key, kind, _ in layout_keys()
}
_LayoutSection: Any = create_model("_LayoutSection", __base__=_Section, **_LAYOUT_FIELDS)


class DataFiles(_LayoutSection):
    file: str | None = None
    train: str | None = None
    test: str | None = None
    split: Split = Split()
    ignore: tuple[str, ...] = ()
    bins: Annotated[int, Field(ge=2, le=MAX_STATES)] | Literal["auto"] | None = None

    @property
    def layout(self) -> Layout:
        return checked_layout(self.model_dump(include=set(_LAYOUT_FIELDS)))


class Limits(_Section):
    jt_size: Annotated[int, Field(ge=1)] = 50_000_000
    seconds: Annotated[float, Field(gt=0)] | None = None
    memory: ByteSize | None = None


class _Document(_Section):
    name: str | None = None
    network: str | None = None
    cases: Cases | None = None
    dataset: DataFiles | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    runs: list[dict[str, Any]]
    limits: Limits = Limits()
    replicates: Annotated[int, Field(ge=1, le=MAX_REPLICATES)] = 1


@dataclass(frozen=True)
class Config:
    """`source` says whether `files` are a network to sample, or the data themselves."""

    path: Path
    name: str
    source: Cases | DataFiles
    files: tuple[Path, ...]
    seed: int
    runs: dict[Run, str]  # each with its place in the file, for messages
    structures: dict[str, Network | Arcs]  # by the name that runs give
    limits: Limits
    replicates: int

    @property
    def stand_in(self) -> bool:
        """Whether the source is one that we ship in place of an original of the paper."""
        return self._is_among([bundled.ROOT / name for name in _STAND_INS])

    @property
    def is_bundled(self) -> bool:
        return self.stand_in or self._is_among([*bundled.names("networks").values()])

    def _is_among(self, ours: list[Path]) -> bool:
        return any(filecmp.cmp(self.files[0], path) for path in ours if path.is_file())


def load_config(argument: PathLike, replicates: int | None = None) -> Config:
    """Read a config, given by path or bundled name. `replicates` overrides the file's."""
    path = Path(argument)
    if not path.suffix and not path.is_file():
        path = _bundled(str(argument), "config")
    content = read_yaml(path)
    try:
        document = _checked(content)
        source, files = _source(document, path.parent)
        name, runs = _name(document.name or path.stem), expand_runs(document.runs)
        replicates = replicates or document.replicates
        check_run_count(len(runs) * replicates)
        named = dict.fromkeys(run.structure for run in runs if run.structure)
        structures = {file: _structure(file, path.parent) for file in named}
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None
    seed, limits = document.seed, document.limits
    return Config(path, name, source, files, seed, runs, structures, limits, replicates)


def _bundled(name: str, kind: str) -> Path:
    known = bundled.names(f"{kind}s")
    if name not in known:
        raise InputError(f"there is no file or bundled {kind} {name!r}; {suggestion(name, known)}")
    return known[name]


def _checked(content: object) -> _Document:
    try:
        document = _Document.model_validate(content)
    except ValidationError as error:
        # A misspelt key also leaves one missing; the misspelling is the thing to tell.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(_explain(dict(first))) from None
    if document.limits.memory is not None and document.limits.memory < _LEAST_MEMORY:
        raise InputError("limits.memory must be at least 1MB; give it a unit, as in 2GB")
    return document


def _explain(fault: dict[str, Any]) -> str:
    steps = [step for step in fault["loc"] if step != "constrained-int"]  # a member of a union
    place = "".join(f", entry {s + 1}" if isinstance(s, int) else f".{s}" for s in steps)
    place = place.removeprefix(".") or "a config"
    if fault["type"] == "extra_forbidden":
        return f"there is no key {place!r}; {suggestion(steps[-1], _keys_under(steps[:-1]))}"
    if fault["type"] == "missing":
        return f"the key {place!r} is missing"
    cause = {
        "model_type": "should be keys with values",
        "dict_type": "should be keys with values",
        "list_type": "should be a list",
        "tuple_type": "should be a list",
        "int_parsing": "should be a whole number",
        "float_parsing": "should be a number",
        "bool_parsing": "should be true or false",
        "byte_size": "should be a size such as 2GB",
        "byte_size_unit": "should be a size such as 2GB",
    }.get(fault["type"], fault["msg"].removeprefix("Input "))
    return f"{place} {cause}, not {fault['input']!r:.80}"


def _keys_under(steps: list[str]) -> list[str]:
    section: Any = _Document
    for step in steps:
        annotation = section.model_fields[step].annotation
        section = (get_args(annotation) or [annotation])[0]
    return list(section.model_fields)


def _name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"the name {name!r} must suit a folder: at most 60 characters, no slash, "
            "and none of . = + - @ at the start"
        )
    return name


def _source(document: _Document, folder: Path) -> tuple[Cases | DataFiles, tuple[Path, ...]]:
    if document.dataset is not None:
        if document.network is not None or document.cases is not None:
            raise InputError("give either 'dataset', or 'network' with 'cases', not both")
        return document.dataset, _data_files(document.dataset, folder)
    if document.network is None or document.cases is None:
        raise InputError("give 'network' with 'cases', or 'dataset'")
    path = folder / document.network
    if not path.suffix and not path.is_file():
        path = _bundled(document.network, "network")
    return document.cases, (_existing(path, "network"),)


def _data_files(dataset: DataFiles, folder: Path) -> tuple[Path, ...]:
    with located("dataset"):
        _ = dataset.layout  # a bad value is refused before any work
    given = {key: name for key in ("file", "train", "test") if (name := getattr(dataset, key))}
    if (list(given), dataset.split.train is None) not in [
        (["file"], False),
        (["train", "test"], True),
    ]:
        raise InputError(
            "a dataset is either 'file' with 'split: {train: ROWS}', or 'train' with 'test'"
        )
    return tuple(_existing(folder / name, f"dataset.{key}") for key, name in given.items())


def _existing(path: Path, key: str) -> Path:
    if not (path.is_file() or (path.is_dir() and key != "network")):  # Parquet may be a folder
        raise InputError(f"{key}: there is no file {path} (paths are relative to the config)")
    return path


def _structure(name: str, folder: Path) -> Network | Arcs:
    path = folder / name
    if not path.suffix and not path.is_file():
        path = _bundled(name, "network")
    return load_structure(_existing(path, "structure"))
