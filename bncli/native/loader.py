"""From a kernel to its machine code in this process: out of the cache, or else compiled."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import llvmlite.binding as llvm
import numpy as np

from bncli.native import cache
from bncli.native.assumptions import check_numpy
from bncli.native.functions import NativeFunction, describe, digest
from bncli.native.target import ENTRY, NDARRAY, target_machine, toolchain
from bncli.progress import muted, note

_Entry = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)

_compiled: dict[NativeFunction, bytes] = {}  # by this process, which may have no writable cache
_engines: list[llvm.ExecutionEngine] = []  # they own the code's memory

llvm.add_symbol(NDARRAY, id(np.ndarray))


def key_of(kernel: NativeFunction) -> str:
    return digest(toolchain(), describe(kernel))


def load(
    kernel: NativeFunction, others: Sequence[NativeFunction]
) -> Callable[[tuple[Any, ...]], Any]:
    """The kernel as a function of its arguments' tuple. Missing `others` compile beside it."""
    check_numpy()
    code = _code_of(kernel)
    if code is None:
        compile_missing(others)
        code = _code_of(kernel)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return _Entry(engine.get_function_address(ENTRY))


def compile_missing(kernels: Sequence[NativeFunction]) -> int:
    """Compile those that the cache lacks, and return their number."""
    missing = [kernel for kernel in kernels if _code_of(kernel) is None]
    if not missing:
        return 0
    from bncli.native.processes import compile_side_by_side

    writable = cache.is_writable()
    if not _compiled:
        kept = f"they are kept in {cache.folder()}"
        lost = f"{cache.folder()} is not writable, so set BNCLI_CACHE_DIR to a folder that is"
        with muted(False):  # whatever work needed them, the user must know why it pauses
            note(f"compiling kernels for this machine; {kept if writable else lost}")

    def store(kernel: NativeFunction, code: bytes) -> None:
        _compiled[kernel] = code
        cache.write(kernel.name, key_of(kernel), code)

    compile_side_by_side({kernel: key_of(kernel) for kernel in missing}, store)
    cache.prune()
    return len(missing)


def _code_of(kernel: NativeFunction) -> bytes | None:
    return _compiled.get(kernel) or cache.read(kernel.name, key_of(kernel))
