"""Replacing a file atomically."""

import os
import signal
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bncli.errors import InputError

PathLike = str | os.PathLike[str]

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_unfinished: set[Path] = set()


def check_writable(path: PathLike) -> None:
    """Refuse an output path before the work that would fill it."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path}: this is a folder, not a file")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: the folder {path.parent} is not writable")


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
        with _removed_afterwards(scratch):
            if former := target.stat() if target.exists() else None:
                scratch.touch(0o600)  # private until it has the former file's permissions
            yield scratch
            if former:
                _copy_permissions(former, scratch)
            scratch.replace(target)
    except OSError as error:
        if error.errno and not error.filename:  # a full disk does not say which file it stopped
            error.filename = str(path)
        raise


def _copy_permissions(former: os.stat_result, path: Path) -> None:
    """As far as the user and the file system allow."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, former.st_uid if os.geteuid() == 0 else -1, former.st_gid)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(former.st_mode))


@contextmanager
def _removed_afterwards(scratch: Path) -> Iterator[None]:
    """Even if a signal ends the process. A program's own handlers are left in place."""
    in_main = threading.current_thread() is threading.main_thread()
    endings = [kind for kind in _ENDINGS if in_main and signal.getsignal(kind) == signal.SIG_DFL]
    _unfinished.add(scratch)
    for kind in endings:
        signal.signal(kind, _clean_up_and_end)
    try:
        yield
    finally:
        scratch.unlink(missing_ok=True)
        _unfinished.discard(scratch)
        for kind in endings:
            signal.signal(kind, signal.SIG_DFL)


def _clean_up_and_end(kind: int, frame: object) -> None:
    for scratch in list(_unfinished):
        with suppress(OSError):
            scratch.unlink()
    signal.signal(kind, signal.SIG_DFL)
    signal.raise_signal(kind)
    raise SystemExit(128 + kind)  # a container's first process does not die of a signal


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
