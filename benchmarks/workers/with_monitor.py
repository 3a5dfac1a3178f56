"""bncli's monitor, in memory and on a stream."""

import resource
import subprocess
import sys
import time

from serving import median_time, serve


def watch(model, rows):
    import bncli

    bncli.monitor(model, rows[:10])
    return median_time(lambda: len(bncli.monitor(model, rows)))


def stream(model, header, lines, rows):
    """Pipe so many rows through the command: `lines` again and again, with a rising counter."""
    words = [sys.executable, "-m", "bncli", "monitor", model, "-"]
    began = time.perf_counter()
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(header)
        for start in range(0, rows, len(lines)):
            numbered = enumerate(lines[: rows - start], start)
            process.stdin.write(b"".join(b"%d,%s" % each for each in numbered))
    if process.returncode:
        raise SystemExit(f"bncli monitor ended with {process.returncode}")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    return time.perf_counter() - began, None, peak


serve(globals())
