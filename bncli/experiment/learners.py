"""The user's own learners: functions `(data, seed)` in a Python file that the user names."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from bncli.errors import InputError, suggestion
from bncli.experiment.provenance import digest
from bncli.files import PathLike

_MODULE = "bncli_learners"
_LONGEST_CAUSE = 500  # characters


class LearnerError(InputError):
    """An exception from the user's code."""


@dataclass(frozen=True)
class LearnerFile:
    """The source goes along with each task, since workers need share no files."""

    path: Path
    source: bytes

    @classmethod
    def read(cls, path: PathLike) -> "LearnerFile":
        """Read the file, and run it once so that a fault in it shows before any work."""
        file = cls(Path(path).resolve(), Path(path).read_bytes())
        with redirect_stdout(sys.stderr):
            _module(file)
        return file

    @property
    def key(self) -> str:
        """A digest of the file, and of the modules beside it that it has imported."""
        files = (vars(m).get("__file__") for m in [*sys.modules.values()] if type(m) is ModuleType)
        beside = {Path(file) for file in files if file and Path(file).parent == self.path.parent}
        others = [path.read_bytes() for path in sorted(beside - {self.path}) if path.is_file()]
        return digest([source.hex() for source in (self.source, *others)])

    def function(self, name: str) -> Callable[..., Any]:
        members = vars(_module(self))
        if not callable(members.get(name)):
            own = [k for k, member in members.items() if callable(member) and _is_own(member)]
            hint = suggestion(name, own) if own else "it defines none"
            raise InputError(f"{self.path.name} has no function {name!r}; {hint}")
        return members[name]

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Tell any exception by the last line of this file that it passed."""
        try:
            yield
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {f.lineno}" for f in frames if f.filename == str(self.path)]
            cause = " ".join(str(error).split())[:_LONGEST_CAUSE]
            place = f"{self.path.name}{lines[-1] if lines else ''}"
            raise LearnerError(f"{type(error).__name__} at {place}: {cause}") from None


def _is_own(member: object) -> bool:
    return getattr(member, "__module__", None) == _MODULE


@cache
def _module(file: LearnerFile) -> ModuleType:
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # where dataclasses and pickle look
    module.__file__ = str(file.path)
    if str(file.path.parent) not in sys.path:
        sys.path.append(str(file.path.parent))  # as a script does, it may import its neighbours
    with file.blamed():
        exec(compile(file.source, str(file.path), "exec"), vars(module))
    return module
