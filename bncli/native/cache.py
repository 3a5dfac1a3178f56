"""Compiled kernels on disk: one file for each key, written atomically, so with no index or lock.

A file begins with a checksum of the rest. One that fails it is a miss, and gets written again.
"""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from bncli.errors import InputError
from bncli.files import replacing

_SUFFIX = ".kernel"
_CHECKSUM = hashlib.sha256().digest_size
_DAY = 86_400
_UNUSED_DAYS = 90
_MOST_VERSIONS = 12  # of one kernel: for several environments and kinds of CPU in one home


def folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("BNCLI_CACHE_DIR") or Path(home, "bncli"))


def is_writable() -> bool:
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
    return folder().is_dir() and os.access(folder(), os.W_OK)


def read(name: str, key: str) -> bytes | None:
    path = _path(name, key)
    try:
        content = path.read_bytes()
    except OSError:
        return None
    if content[:_CHECKSUM] != _checksum(key, content[_CHECKSUM:]):
        return None
    with suppress(OSError):  # the time of a file is that of its last use
        if path.stat().st_mtime < time.time() - _DAY:
            os.utime(path)
    return content[_CHECKSUM:]


def write(name: str, key: str, code: bytes) -> None:
    """Where this fails, each process compiles for itself."""
    with suppress(OSError, InputError), replacing(_path(name, key)) as scratch:
        scratch.write_bytes(_checksum(key, code) + code)


def prune() -> None:
    """Delete what has long been unused, and all but the latest versions of each kernel."""
    used: dict[Path, float] = {}
    for path in folder().glob(f"*{_SUFFIX}"):
        with suppress(OSError):  # another process may be pruning too
            used[path] = path.stat().st_mtime
    versions: dict[str, int] = {}
    for path in sorted(used, key=used.__getitem__, reverse=True):
        name = path.name.rpartition("-")[0]
        versions[name] = versions.get(name, 0) + 1
        if versions[name] > _MOST_VERSIONS or used[path] < time.time() - _UNUSED_DAYS * _DAY:
            with suppress(OSError):
                path.unlink()


def _path(name: str, key: str) -> Path:
    return folder() / f"{name}-{key}{_SUFFIX}"


def _checksum(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()
