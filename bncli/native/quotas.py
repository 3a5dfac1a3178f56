"""The memory and CPU that this process may use, which in a container or job are not the host's."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_PROCESS = Path("/proc/self")

# In cgroup v2 and v1: the limit, the usage, and the prefix of the totals in memory.stat.
_MEMORY_FILES = [
    ("memory.max", "memory.current", ""),
    ("memory.high", "memory.current", ""),  # past it, a process is slowed almost to a halt
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
]
# The files that together hold a quota and its period.
_CPU_FILES = [["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]]


def free_bytes() -> int:
    """The least that the host, the control groups and the process's own limits leave."""
    import psutil  # slow to import, and small models never ask

    return max(0, min([psutil.virtual_memory().available, *_group_memory(), *_process_memory()]))


@cache
def cpu_quota() -> int | None:
    """The cores' worth of time that the control groups allow, rounded up, if they set a limit."""
    quotas = []
    for folder in _groups("cpu"):
        for names in _CPU_FILES:
            with suppress(OSError, ValueError):  # the other version's files, or "max"
                quota, period = (int(word) for name in names for word in _words(folder / name))
                quotas.append(math.ceil(quota / period) if quota > 0 else None)
    return min(filter(None, quotas), default=None)


def _group_memory() -> Iterator[int]:
    for folder in _groups("memory"):
        for limit, usage, prefix in _MEMORY_FILES:
            with suppress(OSError, ValueError):
                free = int(_words(folder / limit)[0]) - int(_words(folder / usage)[0])
                yield free + _cached_files(folder, prefix)


def _cached_files(folder: Path, prefix: str) -> int:
    """These bytes count as used, but are given up on demand."""
    try:
        words = _words(folder / "memory.stat")
    except OSError:
        return 0
    totals = dict(zip(words[::2], words[1::2], strict=False))
    return sum(int(totals.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))


def _process_memory() -> Iterator[int]:
    """What `ulimit -v` and `ulimit -d` leave. Only Linux enforces them."""
    if sys.platform == "linux":
        import psutil

        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - taken


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control groups and their ancestors, whose limits all hold."""
    try:
        memberships, mounts = (_lines(_PROCESS / name) for name in ("cgroup", "mountinfo"))
    except OSError:
        return
    groups: dict[str, Path] = {}  # by controller; version 2 has one group for all, under ""
    for _, controllers, path in (line.split(":", 2) for line in memberships):
        groups |= dict.fromkeys(controllers.split(","), Path(path))
    for fields in (line.split(" ") for line in mounts):
        root, mount, kind, options = fields[3], Path(fields[4]), fields[-3], fields[-1].split(",")
        if kind == "cgroup2" or (kind == "cgroup" and controller in options):
            group = groups.get("" if kind == "cgroup2" else controller, Path(root))
            inside = group.relative_to(root) if group.is_relative_to(root) else Path()
            yield from (mount / folder for folder in (inside, *inside.parents))


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8", "surrogateescape").split("\n")[:-1]


def _words(path: Path) -> list[str]:
    return path.read_text("ascii").split()
