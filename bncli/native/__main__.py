"""A compiler process: kernels' names come in on standard input, and object code goes out."""

import gc
import pickle
import signal
import sys
from importlib import import_module


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # before the slow imports, to leave no traceback
    gc.set_threshold(200_000)  # numba makes millions of objects, and few cycles
    requests, replies, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr

    from bncli.native.compiler import configure, object_code
    from bncli.native.loader import key_of

    configure()
    while requests.peek(1):  # type: ignore[union-attr]
        module, name = pickle.load(requests)
        kernel = getattr(import_module(module), name)
        pickle.dump((key_of(kernel), object_code(kernel)), replies)
        replies.flush()


if __name__ == "__main__":
    serve()
