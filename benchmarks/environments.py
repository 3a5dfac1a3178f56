"""A virtual environment for each peer, under `.peers/`, made when first needed."""

import os
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from bncli.experiment.provenance import hardware

ROOT = Path(__file__).parent.parent
_NEEDS = {
    "pybnesian": ["pybnesian", "pandas"],
    "sdmetrics": ["sdmetrics", "xgboost-cpu"],
    "pgmpy": ["pgmpy"],
    "river": ["river"],
    "statsmodels": ["statsmodels"],
    "bibmon": ["bibmon", "numpy"],
    "pyagrum": ["pyagrum", "pandas"],
    "compiled_knowledge": ["compiled-knowledge"],
    "deeprob": ["deeprob-kit", "scipy", "scikit-learn", "tqdm", "networkx", "matplotlib", "pydot"],
}
# Only their data is read, or they ask for torch, which their circuits do not use.
_WITHOUT_DEPENDENCIES = {"bibmon", "deeprob-kit", "pgmpy"}
_used: list[str] = []


@cache
def python_of(tool: str) -> Path:
    if tool not in _NEEDS:
        return Path(sys.executable)
    folder = ROOT / ".peers" / tool
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([_base_python(tool), "-m", "venv", folder], check=True)
    own = ROOT / "benchmarks" / f"constraints-{tool}.txt"
    pins = own if own.exists() else ROOT / "constraints.txt"
    install = [python, "-m", "pip", "install", "-q", "-c", pins]
    bare = _WITHOUT_DEPENDENCIES.intersection(_NEEDS[tool])
    for flags, names in ([], set(_NEEDS[tool]) - bare), (["--no-deps"], bare):
        if names:
            subprocess.run([*install, *flags, *names], check=True, stdout=sys.stderr)
    ask = f"import importlib.metadata as m; print(m.version({_NEEDS[tool][0]!r}))"
    found = subprocess.check_output([python, "-c", ask], text=True).strip()
    _used.append(f"{_NEEDS[tool][0]} {found}")
    return python


def _base_python(tool: str) -> str:
    if tool != "compiled_knowledge" or sys.version_info >= (3, 12):
        return sys.executable
    if not os.environ.get("PYTHON312"):
        raise SystemExit("compiled-knowledge needs Python 3.12 or later: set PYTHON312 to its path")
    return os.environ["PYTHON312"]


def describe_machine() -> str:
    ours = [f"{name} {version(name)}" for name in ("bncli", "numba", "numpy", "pandas")]
    return f"Python {sys.version.split()[0]}, {', '.join(ours + _used)}.\nHardware: {hardware()}."
