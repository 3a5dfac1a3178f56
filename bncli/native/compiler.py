"""From a kernel's source to object code.

numba turns Python into LLVM IR. Left alone, it also optimises each function and makes machine code
of it, and then again inside each of its callers. Here LLVM sees each kernel once, as a whole.
"""

import types
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import codegen

from bncli.native import lowering
from bncli.native.entry import entry_point
from bncli.native.functions import NativeFunction, references
from bncli.native.target import ENTRY, target_machine

_OPTIONS = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_INLINING: dict[str, dict[str, Any]] = {
    "inline": {"forceinline": True},
    "macro": {"inline": "always"},
}
# Most loops here are short. Unrolling them doubles the time to compile, and gains nothing.
_LLVM_OPTIONS = ("-unroll-runtime=false", "-force-vector-interleave=1")
_LIBM_NAMES = {"numba_lgamma": "lgamma"}  # numba's wrappers are not there when a kernel runs


def configure() -> None:
    """For the rest of this process, numba skips its own optimiser and code generator."""

    def skip(*arguments: Any) -> int:
        return 0

    def link(library: Any, name: str) -> int:
        library._ensure_finalized()
        return 0

    for step in ("_optimize_functions", "_optimize_final_module", "_finalize_specific"):
        setattr(codegen.JITCodeLibrary, step, skip)
    codegen.JITCodeLibrary.get_pointer_to_function = link
    codegen.JITCPUCodegen.set_env = skip
    for option in _LLVM_OPTIONS:
        llvm.set_option("bncli", option)


def object_code(kernel: NativeFunction) -> bytes:
    entry, symbol = entry_point(_dispatcher(kernel), kernel.name)
    module, machine = llvm.parse_assembly(entry.inspect_llvm()), target_machine()
    # Inlined in its entry, the kernel's loads from records could pass the stores that fill them.
    module.get_function(symbol).add_function_attribute("noinline")
    for value in (*module.functions, *module.global_variables):
        if value.name == entry.native_name:
            value.name = ENTRY
        elif value.name in _LIBM_NAMES:
            value.name = _LIBM_NAMES[value.name]
        elif not value.is_declaration:
            value.linkage = "internal"  # so that unused arguments and functions can go
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    _check_stands_alone(module, kernel.name)
    return machine.emit_object(module)


@cache
def _dispatcher(native: NativeFunction) -> Any:
    """numba's form of the function, in which those that it calls are in numba's form too."""
    function: Any = native.function
    if native.kind == "intrinsic":
        return getattr(lowering, function.__name__)
    names = {
        name: _dispatcher(value) if isinstance(value, NativeFunction) else value
        for name, value in references(function).items()
    }
    cells = tuple(types.CellType(names[name]) for name in function.__code__.co_freevars)
    copy = types.FunctionType(function.__code__, function.__globals__ | names, closure=cells)
    copy.__annotations__ = function.__annotations__
    return numba.njit(**_OPTIONS, **_INLINING.get(native.kind, {}))(copy)


def _check_stands_alone(module: llvm.ModuleRef, name: str) -> None:
    """LLVM aborts the process that loads code with an unknown symbol."""
    for function in module.functions:
        if function.is_declaration and function.name.startswith(("numba_", "NRT_", "_Z")):
            raise TypeError(f"the kernel {name} needs {function.name}, of numba's runtime")
