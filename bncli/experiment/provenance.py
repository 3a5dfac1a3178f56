"""What a result depends on besides its settings: content, code, packages and hardware."""

import hashlib
import json
import platform
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import numpy as np
import psutil

_PACKAGE = Path(__file__).parents[1]
_PRESENTATION = {
    "api",
    "cli",
    "drawing",
    "export",
    "report",
}  # they change no stored number


def digest(*parts: object) -> str:
    """A digest of arrays and JSON values, the same on every machine."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            total.update(f"{part.dtype}{part.shape}".encode())
            total.update(np.ascontiguousarray(part).data)
        else:
            total.update(json.dumps([part], sort_keys=True).encode())
    return total.hexdigest()[:32]


def derived_seed(*identity: object) -> int:
    """A seed that depends on these values alone, not on what else runs or in which order."""
    return int(digest(*identity)[:8], 16)


@cache
def code_digest() -> str:
    """A digest of the sources that compute results, and of the packages that do the arithmetic."""
    names = sorted(path.relative_to(_PACKAGE).as_posix() for path in _PACKAGE.rglob("*.py"))
    used = [name for name in names if name.split("/")[0] not in _PRESENTATION]
    sources = [(_PACKAGE / name).read_text(encoding="utf-8") for name in used]
    return digest(sources, [version(package) for package in ("numba", "numpy", "scipy")])


def versions() -> dict[str, str]:
    packages = ("bncli", "numba", "numpy", "pandas", "scipy")
    return {"python": platform.python_version()} | {name: _version(name) for name in packages}


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:  # bncli itself, run from a checkout
        return "not installed"


@cache
def hardware() -> str:
    """This machine, in a line."""
    memory = psutil.virtual_memory().total / 2**30
    system = f"{platform.system()} {platform.machine()}"
    return f"{_processor()}, {psutil.cpu_count()} cores, {memory:.0f} GiB, {system}"


def _processor() -> str:
    info = Path("/proc/cpuinfo")  # on Linux, `platform.processor` gives no model
    lines = info.read_text(encoding="utf-8").splitlines() if info.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(models, platform.processor() or "unknown processor")
