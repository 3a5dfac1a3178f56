"""This machine as LLVM's target, and all about it that compiled code depends on."""

import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

ENTRY = "bncli_entry"  # the one symbol that a compiled kernel defines
NDARRAY = "bncli_ndarray"  # stands for the address of the class, which differs by process

_COMPILER = ("compiler.py", "entry.py", "lowering.py", "records.py", "intrinsics.py", "target.py")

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
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


@cache
def toolchain() -> bytes:
    """The processor, the versions of Python, numba and llvmlite, and bncli's own compiler."""
    numba = find_spec("numba")  # importing it, or its metadata, would take longer than a query
    assert numba and numba.origin
    files = [Path(numba.origin).with_name("_version.py"), *map(Path(__file__).with_name, _COMPILER)]
    versions = sys.implementation.cache_tag, object.__basicsize__, llvmlite.__version__
    facts = llvm.get_process_triple(), _processor(), versions, bounds_checks()
    return b"".join([repr(facts).encode(), *map(Path.read_bytes, files)])
