"""Compiling kernels side by side, in a process for each core. Only those import numba."""

import gc
import signal
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import cache
from importlib import import_module
from queue import SimpleQueue

from bncli.errors import InputError
from bncli.native.functions import NativeFunction, describe
from bncli.native.quotas import free_bytes
from bncli.native.threads import thread_count
from bncli.native.workers import Worker, WorkerDied
from bncli.progress import compilation_progress

_MOST_PROCESSES = 4  # the largest kernel sets the pace
_PROCESS_BYTES = 600_000_000  # for the largest kernel
_REDRAW_SECONDS = 0.5  # one kernel can take 15 s, and a bar that stands still looks hung


def process_count() -> int:
    """As many compilers as the cores and the memory hold, and at least one."""
    return max(1, min(thread_count(), _MOST_PROCESSES, free_bytes() // _PROCESS_BYTES))


def compile_side_by_side(
    keys: Mapping[NativeFunction, str], store: Callable[[NativeFunction, bytes], None]
) -> None:
    """Give each kernel's object code to `store` as it is done."""
    effort = {kernel: len(describe(kernel)) for kernel in keys}
    compilers = [
        Worker(hears=True, NUMBA_DISABLE_JIT="0") for _ in range(min(process_count(), len(keys)))
    ]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for compiler in compilers:
        idle.put(compiler)

    def compile_one(kernel: NativeFunction) -> int:
        compiler = idle.get()
        try:
            store(kernel, _compiled(compiler, kernel, keys[kernel]))
        finally:
            idle.put(compiler)
        return effort[kernel]

    pool, done, total = ThreadPoolExecutor(len(compilers)), 0, sum(effort.values())
    try:
        pending = {pool.submit(compile_one, k) for k in sorted(keys, key=lambda k: -effort[k])}
        with compilation_progress() as progress:
            progress(0, 100, f"0 of {len(keys)}")
            while pending:
                finished, pending = wait(pending, _REDRAW_SECONDS, FIRST_COMPLETED)
                done += sum(task.result() for task in finished)
                progress(100 * done / total, 100, f"{len(keys) - len(pending)} of {len(keys)}")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for compiler in compilers:
            compiler.close()


def _compiled(compiler: Worker, kernel: NativeFunction, key: str) -> bytes:
    try:
        found, code = compiler.call(_compile, kernel.function.__module__, kernel.function.__name__)
    except WorkerDied as death:
        if death.status == -signal.SIGINT:
            raise KeyboardInterrupt from None
        raise ChildProcessError(
            f"the compiler of {kernel.name} ended with status {death.status}"
        ) from None
    if found != key:
        raise InputError(f"{kernel.name} has changed since it was imported: start again")
    return code


def _compile(module: str, name: str) -> tuple[str, bytes]:
    """In a compiler's process: a kernel's key, and its object code."""
    _start_numba()
    from bncli.native.compiler import object_code
    from bncli.native.loader import key_of

    kernel = getattr(import_module(module), name)
    return key_of(kernel), object_code(kernel)


@cache
def _start_numba() -> None:
    gc.set_threshold(200_000)  # numba makes millions of objects, and few cycles
    from numba.core import codegen

    from bncli.native.assumptions import only_replacing
    from bncli.native.compiler import configure

    with only_replacing(codegen.JITCodeLibrary, codegen.JITCPUCodegen):
        configure()
