"""An experiment's config: read, checked and with its grids written out."""

import filecmp
import re
from dataclasses import dataclass, replace
from pathlib import Path

from bncli import bundled
from bncli.errors import InputError, located, suggestion
from bncli.experiment.grid import Run, check_run_count, expand_runs
from bncli.experiment.sections import Cases, DataFiles, Document, Limits, read_section
from bncli.files import PathLike
from bncli.learning.options.structure import load_structure
from bncli.model.arcs import Arcs
from bncli.model.network import Network
from bncli.tables.layout.keywords import checked_layout
from bncli.yaml_text import read_yaml

_STAND_INS = ("networks/hut.bif", "networks/big_dense.bif", "data/plant.csv.gz")
# A name becomes a folder, and a cell that a spreadsheet must not take for a formula.
_NAME = re.compile(r"[^\s.=+@/\\\x00-\x1f-][^/\\\x00-\x1f]{0,59}")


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
        document = read_section(Document, content)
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


def _name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"the name {name!r} must suit a folder: at most 60 characters, no slash, "
            "and none of . = + - @ at the start"
        )
    return name


def _source(document: Document, folder: Path) -> tuple[Cases | DataFiles, tuple[Path, ...]]:
    if document.dataset is not None:
        if document.network is not None or document.cases is not None:
            raise InputError("give either 'dataset', or 'network' with 'cases', not both")
        with located("dataset"):  # a bad value is refused before any work
            dataset = replace(document.dataset, layout=checked_layout(document.dataset.layout))
        return dataset, _data_files(document.dataset, folder)
    if document.network is None or document.cases is None:
        raise InputError("give 'network' with 'cases', or 'dataset'")
    path = folder / document.network
    if not path.suffix and not path.is_file():
        path = _bundled(document.network, "network")
    return document.cases, (_existing(path, "network"),)


def _data_files(dataset: DataFiles, folder: Path) -> tuple[Path, ...]:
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
