"""An 8-bit processor, where int has 16 bits, double 32, and constants are apt to take RAM."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import bncli
from tests.exporting import models
from tests.exporting.programs import STRICT, output_of
from tests.exporting.test_steps import in_python
from tests.inference.naive_series import random_series

pytestmark = [models.needs("avr-gcc", "simavr"), pytest.mark.usefixtures("scratch_folder")]

GCC = ["avr-gcc", "-mmcu=atmega328p", "-Os"]
BOARD = Path(__file__).with_name("avr.c")


def simulate(*arguments):
    """The floats that the firmware prints."""
    output_of(*GCC, "-std=gnu99", "-I.", *arguments, "-lm", "-o", "m.elf")
    command = ["simavr", "-m", "atmega328p", "-f", "16000000", "m.elf"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    words = re.findall(r"#([0-9a-f]{8})", done.stdout + done.stderr)
    return np.array([int(word, 16) for word in words], np.uint32).view(np.float32)


@pytest.mark.parametrize(
    "network", [bncli.read_network("asia"), models.minute(), models.star(60)], ids=str
)
def test_float_is_right_and_takes_the_ram_that_is_said(network):
    made = bncli.export(network, "m.c", float=True)
    output_of(*GCC, "-std=gnu99", *STRICT, "-c", "m.c")
    sizes = dict(re.findall(r"(?m)^(\.[\w.]+) +(\d+)", output_of("avr-size", "-A", "m.o")))
    assert [sizes.get(name, "0") for name in (".rodata", ".data", ".bss")] == ["0"] * 3
    assert made["rom_bytes"] - 3 <= int(sizes[".progmem.data"]) <= made["rom_bytes"]  # no padding

    unlikely = np.zeros((len(network.cards), 1), np.int16)
    unlikely[0] = -1
    codes = np.hstack([unlikely, models.cases_for(network)[:, ::10]])
    printed = simulate(f"-DCASES={','.join(map(str, codes.T.ravel()))}", BOARD, "m.o")
    lines = printed.reshape(codes.shape[1], -1)
    answers = [None if line[0] else (line[2:], line[1]) for line in lines]
    models.check_answers(network, codes, answers, 1e-4)
    work = re.search(r"(\w+) b work", output_of("avr-nm", "-S", "m.elf"))
    assert made["ram_bytes"] - 3 <= int(work[1], 16) <= made["ram_bytes"]


SENSING = """
#define main unused
#define CASES 0
#include "%s"
#undef main
static m_state state;
static void show(float x) { print(&x); }
int main(void) {
    static const float rows[][M_VARIABLES] = {{1, 0.5, -2}, {0, NAN, 1.25}, {1, 40, 0}};
    float numbers[M_VARIABLES] = {NAN, NAN, 1.25};
    m_result result;
    UCSR0B = 1 << TXEN0;
    memset(evidence, -1, sizeof evidence);
    m_query_numbers(evidence, numbers, NULL, line, &work);
    show(*line), show(m_mean(1, &work)), show(m_quantile(1, 0.9, &work));
    m_reset(&state);
    for (int t = 0; t < 3; t++) m_step(&state, rows[t], &result);
    show(result.surprise), show(result.score), show(result.blame_1);
    cli();
    sleep_mode();
}
"""


def test_numbers_and_steps_are_right_too():
    network = random_series(1, 1, 2)
    bncli.export(network, "m.c", float=True)
    Path("main.c").write_text(SENSING % BOARD)
    output_of(*GCC, "-std=gnu99", *STRICT, "-c", "m.c")
    answer = bncli.Engine(network).query({"x1": 1.25})
    rows = np.array([[1, 0.5, -2], [0, np.nan, 1.25], [1, 40, 0]])
    surprise, score, blamed, _ = in_python(network, rows, np.arange(3) == 0)
    number = answer.numbers["x0"]
    queried = [answer.log_evidence, number.mean, number.quantile(0.9)]
    expected = [*queried, surprise[2], score[2], blamed[2, 0]]
    assert simulate("main.c", "m.o") == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize(
    ("single", "flags", "remedy"),
    [
        (False, ["-std=gnu99"], "export the model again with --float"),
        (True, ["-std=c99"], "-std=gnu99"),
        (True, ["-x", "c++"], "compile this file as C"),
    ],
)
def test_what_would_be_wrong_does_not_compile(single, flags, remedy):
    bncli.export(models.weather(), "m.c", float=single)
    done = subprocess.run([*GCC, *flags, "-c", "m.c"], capture_output=True, text=True)
    assert done.returncode and remedy in done.stderr
