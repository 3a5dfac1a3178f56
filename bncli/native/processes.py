"""Compiling kernels side by side, in a process for each core. Only those import numba."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from queue import SimpleQueue

from bncli.errors import InputError
from bncli.native.functions import NativeFunction, describe
from bncli.native.threads import thread_count
from bncli.progress import compilation_progress

_MOST_PROCESSES = 4  # each takes 300 MB, and the largest kernel sets the pace
_REDRAW_SECONDS = 0.5  # one kernel can take 15 s, and a bar that stands still looks hung


def compile_side_by_side(
    keys: Mapping[NativeFunction, str], store: Callable[[NativeFunction, bytes], None]
) -> None:
    """Give each kernel's object code to `store` as it is done."""
    effort = {kernel: len(describe(kernel)) for kernel in keys}
    compilers = [_Compiler() for _ in range(min(thread_count(), _MOST_PROCESSES, len(keys)))]
    idle: SimpleQueue[_Compiler] = SimpleQueue()
    for compiler in compilers:
        idle.put(compiler)

    def compile_one(kernel: NativeFunction) -> int:
        compiler = idle.get()
        try:
            store(kernel, compiler.compile(kernel, keys[kernel]))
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
            compiler.stop()


class _Compiler:
    """A process that answers each pickled request with a pickled reply."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "bncli.native"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )

    def compile(self, kernel: NativeFunction, key: str) -> bytes:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((kernel.function.__module__, kernel.function.__name__), self._process.stdin)
            self._process.stdin.flush()
            compiled_key, code = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            if (status := self._process.wait()) == -signal.SIGINT:
                raise KeyboardInterrupt from None
            raise ChildProcessError(
                f"the compiler of {kernel.name} ended with status {status}"
            ) from None
        if compiled_key != key:
            raise InputError(f"{kernel.name} has changed since it was imported: start again")
        return code

    def stop(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()
