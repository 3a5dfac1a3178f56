"""Replacing a file atomically, and never one that the same command reads."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Literal

from bncli.errors import InputError

PathLike = str | os.PathLike[str]
_Use = Literal["read", "to replace", "written"]

# By device and inode, which links share: what a command does with each file, and by which name.
_uses: ContextVar[dict[tuple[int, int], tuple[_Use, str]] | None] = ContextVar("uses", default=None)


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within this scope, no file is both read and replaced, whichever is asked for first."""
    token = _uses.set({})
    try:
        yield
    finally:
        _uses.reset(token)


def protect(path: PathLike) -> None:
    """Readers call this for each of the user's files."""
    _record(path, "read")


def protect_standard_input() -> None:
    with suppress(OSError):  # it may have no descriptor
        _record("standard input", "read", os.fstat(sys.stdin.fileno()))


def _record(path: PathLike, use: _Use, status: os.stat_result | None = None) -> None:
    uses, name = _uses.get(), str(path)
    if uses is None or not (status or Path(path).is_file()):
        return
    status = status or Path(path).stat()
    key = status.st_dev, status.st_ino
    former, former_name = uses.get(key, (use, name))
    if {former, use} == {"read", "to replace"}:
        source, output = (name, former_name) if use == "read" else (former_name, name)
        alias = "" if source == output else f" as {source}"
        raise InputError(
            f"{output}: this command reads that file{alias}, and will not replace it; "
            "choose another name for the result"
        )
    if use == "written" or key not in uses:
        uses[key] = use, name


def check_writable(path: PathLike) -> None:
    """Refuse an output path before the work that would fill it."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path}: this is a folder, not a file")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: the folder {path.parent} is not writable")
    _record(path, "to replace")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same extension, which becomes `path` if the block succeeds.

    A file that is replaced keeps its permissions.
    """
    check_writable(path)
    target = Path(path).resolve()
    if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
        yield Path(path)
        return
    scratch = target.with_name(f".{os.urandom(4).hex()}.{target.name}")
    try:
        if former := target.stat() if target.exists() else None:
            scratch.touch(0o600)  # private until it has the former file's permissions
        yield scratch
        if former:
            _copy_permissions(former, scratch)
        scratch.replace(target)
        if former:  # its inode may go to another file
            _record(path, "written", former)
        _record(path, "written")
    except OSError as error:
        if error.errno and not error.filename:  # a full disk does not say which file it stopped
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def _copy_permissions(former: os.stat_result, path: Path) -> None:
    """As far as the user and the file system allow."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, former.st_uid if os.geteuid() == 0 else -1, former.st_gid)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(former.st_mode))


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
