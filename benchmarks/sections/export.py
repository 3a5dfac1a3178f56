import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

import bncli
from benchmarks.inputs import cases, network, plain_data, plain_network
from benchmarks.jobs import agree, run
from benchmarks.rows import Row, duration

TITLE = "Exported code"
_CASES, _CASES_OF_PYAGRUM = 2_000, 300
_TIMER = Path(__file__).parents[1] / "workers" / "time_export.c"
_CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-Os"]
# From the click until the frame that shows its answer has been drawn.
_CLICK = """async (k) => {
  const began = performance.now();
  document.querySelectorAll(".card button:first-child")[k].click();
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - began;
}"""


def rows():
    with TemporaryDirectory() as name:
        for measure, program in [
            (_speed, "gcc"),
            (_cortex_m4, "arm-none-eabi-gcc"),
            (_compiling, "gcc"),
            (_click, "chromium"),
        ]:
            if not shutil.which(program):
                raise SystemExit(f"this section needs {program}: see docs/export.md")
            yield measure(Path(name))


def _output(folder, *command):
    return subprocess.check_output(command, cwd=folder, text=True)


def _speed(folder):
    alarm, data = network("alarm"), cases("alarm", _CASES, missing=0.4)
    bncli.export(alarm, folder / "m.c")
    data.codes.T.astype(np.int16).tofile(folder / "cases")
    _output(folder, "gcc", "-O2", f"-DCASES={_CASES}", "-I.", _TIMER, "m.c", "-lm")
    ours = statistics.median(map(float, _output(folder, "./a.out").split()))
    few = plain_data(data.take_rows(slice(_CASES_OF_PYAGRUM)))
    theirs = run("pyagrum", "marginals", network=plain_network(alarm), data=few)
    posteriors = np.fromfile(folder / "posteriors").reshape(_CASES, -1)
    agree(np.allclose(posteriors[:_CASES_OF_PYAGRUM], theirs.answer, 0, 1e-9), "exported C")
    ratio, against = theirs.seconds / ours, f"pyAgrum: {duration(theirs.seconds)}"
    work = "All marginals of one alarm case with 40% hidden, `gcc -O2`"
    return Row(work, duration(ours), against, f"{ratio:,.1f}× as fast", "at least 50×", ratio >= 50)


def _cortex_m4(folder):
    """Linked with the library functions that it calls; the RAM has the stack and the arguments."""
    alarm = network("alarm")
    made = bncli.export(alarm, folder / "m.c", float=True)
    gcc = ["arm-none-eabi-gcc", *_CORTEX_M4, "--specs=nano.specs"]
    _output(folder, *gcc, "-fstack-usage", "-c", "m.c")
    _output(folder, *gcc, "-nostartfiles", "-Wl,-e,m_query", "m.o", "-lm")
    text, data, bss = map(int, _output(folder, "arm-none-eabi-size", "a.out").split()[6:9])
    stack = sum(map(int, re.findall(r"\t(\d+)\t", (folder / "m.su").read_text())))
    arguments = 2 * len(alarm.cards) + 4 * sum(alarm.cards)
    flash, ram = text + data, data + bss + stack + arguments + made["ram_bytes"]
    size = f"{flash / 1000:.1f} kB of flash, {ram / 1000:.1f} kB of RAM"
    work = "Alarm with `--float` for a Cortex-M4, code included"
    return Row(work, size, target="at most 16 kB", met=flash + ram <= 16_000)


def _compiling(folder):
    """The worst case, in which the tables fill the cliques."""
    random, states = np.random.default_rng(0), [f"s{k}" for k in range(10)]
    parents = [range(max(0, v - 2), v) for v in range(102)]
    tables = [random.dirichlet(np.ones(10), [10] * len(family)) for family in parents]
    model = bncli.Network([bncli.Variable(f"v{v}", states) for v in range(102)], parents, tables)
    began = time.perf_counter()
    bncli.export(model, folder / "m.c")
    _output(folder, "gcc", "-O2", "-c", "m.c")
    seconds = time.perf_counter() - began
    work = f"Exporting and compiling a model of {model.jt_size:,} entries"
    return Row(work, duration(seconds), target="at most 10 s", met=seconds <= 10)


def _click(folder):
    bncli.export(network("andes"), path := folder / "andes.html")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page()
        page.goto(path.as_uri())
        times = []
        for k in range(0, 220, 20):
            page.wait_for_timeout(200)
            times.append(page.evaluate(_CLICK, k) / 1000)
            page.click("#clear-all")
    seconds = statistics.median(times)
    ours = f"{duration(seconds)}, at most {duration(max(times))}"
    return Row("A click on the page of andes", ours, target="at most 100 ms", met=seconds <= 0.1)
