"""This machine as LLVM's target, and all about it that compiled code depends on."""

import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from bncli.errors import InputError

ENTRY = "bncli_entry"  # the one symbol that a compiled kernel defines
NDARRAY = "bncli_ndarray"  # stands for the address of the class, which differs by process

_COMPILER = ("compiler.py", "entry.py", "lowering.py", "records.py", "intrinsics.py", "target.py")
# What BNCLI_CPU may name, each with the features that tell it from the one before.
_ARCHITECTURES = {
    "generic": (),
    "x86-64-v2": ("popcnt", "sse4.2"),
    "x86-64-v3": ("avx2", "bmi2", "fma"),
    "x86-64-v4": ("avx512bw", "avx512dq", "avx512vl"),
}

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()


def bounds_checks() -> bool:
    return os.environ.get("NUMBA_BOUNDSCHECK") == "1"


def target_machine() -> llvm.TargetMachine:
    triple = llvm.get_process_triple()
    return llvm.Target.from_triple(triple).create_target_machine(
        *_processor(),
        opt=3,
        reloc="static" if triple.startswith("x86") else "default",  # as the JIT linker needs
        codemodel="jitdefault",
        jit=True,
    )


@cache
def _processor() -> tuple[str, str]:
    """This very processor, or the architecture that BNCLI_CPU names."""
    features = llvm.get_host_cpu_features()
    if not (given := os.environ.get("BNCLI_CPU")):
        return llvm.get_host_cpu_name(), features.flatten()
    usable = [name for name, needed in _ARCHITECTURES.items() if all(map(features.get, needed))]
    if given not in usable:
        raise InputError(f"BNCLI_CPU is {given!r}; on this processor it may be {', '.join(usable)}")
    return given, ""


@cache
def toolchain() -> bytes:
    """The processor, the versions of Python, numba and llvmlite, and bncli's own compiler."""
    numba = find_spec("numba")  # importing it, or its metadata, would take longer than a query
    assert numba and numba.origin
    files = [Path(numba.origin).with_name("_version.py"), *map(Path(__file__).with_name, _COMPILER)]
    versions = sys.implementation.cache_tag, object.__basicsize__, llvmlite.__version__
    facts = llvm.get_process_triple(), _processor(), versions, bounds_checks()
    return b"".join([repr(facts).encode(), *map(Path.read_bytes, files)])
