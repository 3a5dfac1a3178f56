import re
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bncli
from tests.exporting import models
from tests.exporting.programs import SANITIZED, STRICT, output_of, run_program
from tests.inference import naive

pytestmark = [models.needs("gcc"), pytest.mark.usefixtures("scratch_folder")]

DRIVER = Path(__file__).with_name("driver.c")
both_types = pytest.mark.parametrize("single", [False, True], ids=["double", "float"])


def run_cases(network, codes, single, targets=None, flags=SANITIZED):
    bncli.export(network, "m.c", float=single, targets=targets)
    real = f"-DREAL={'float' if single else 'double'}"
    output_of("gcc", "-std=c99", *STRICT, *flags, real, "-I.", DRIVER, "m.c", "-lm")
    printed = output_of("./a.out", given=" ".join(map(str, codes.T.ravel())))
    return [np.array(line.split(), float) for line in printed.splitlines()]


def check(network, codes, single, targets=None, flags=SANITIZED):
    lines = run_cases(network, codes, single, targets, flags)
    assert all(line[0] == 0 or list(line) == [1, -np.inf] for line in lines)
    answers = [None if line[0] else (line[2:], line[1]) for line in lines]
    models.check_answers(network, codes, answers, 1e-4 if single else 1e-9, targets)


@pytest.mark.parametrize(
    "seed", [*range(10), *(pytest.param(s, marks=pytest.mark.slow) for s in range(10, 120))]
)
def test_random_networks_give_the_engines_answers(seed):
    network = models.random_model(seed)
    targets = network.names[::-4] if seed % 3 == 0 else None
    check(network, models.cases_for(network, seed), seed % 2 == 1, targets)


@both_types
def test_no_evidence_underflows(single):
    for network, codes in models.hard_cases():
        check(network, codes, single)


@pytest.mark.parametrize(
    "network",
    [bncli.read_network("alarm"), models.latent(), naive.build([[], [0]], [[1], [[1]]])],
    ids=["alarm", "latent", "constant"],
)
def test_optimized_code_is_clean_and_right(network):
    check(network, models.cases_for(network), True, flags=["-O2", "-Wdouble-promotion"])


@pytest.mark.slow
@both_types
@pytest.mark.parametrize("name", ["hailfinder.bif", "andes.bif", "pigs.bif.gz", "water.bif.gz"])
def test_public_networks(corpus, name, single):
    network = bncli.read_network(corpus / "networks" / name)
    check(network, models.cases_for(network), single, flags=["-O2"])


def test_long_sums_of_equal_terms_are_accurate_in_float():
    """Plain sums miss the tolerance here. The model also needs positions of 32 bits."""
    uniform = np.full(250, 1 / 250)
    last = np.broadcast_to([0.1, 0.9], (250, 250, 2))
    network = naive.build([[], [], [0, 1], [0, 1]], [uniform, uniform, last, last])
    check(network, np.array([[-1, -1, -1, -1], [-1, -1, 0, -1]], np.int16).T, True)
    assert "typedef uint32_t position" in Path("m.c").read_text()


def test_an_index_out_of_range_is_refused():
    codes = np.array([[2, 0], [0, 4], [-2, 0], [1, 3]]).T
    lines = run_cases(models.weather(), codes, False)
    assert [list(line) for line in lines[:3]] == [[2, 7]] * 3  # 7 was there before
    assert lines[3][0] == 0


@both_types
def test_numbers_fall_in_the_engines_bins(single):
    bncli.export(models.weather(), "m.c", float=single)
    numbers = [f"{x}{'f' * single}" for x in (-1e30, 0.1, 0.11, 20.0, 20.5)] + ["INFINITY", "NAN"]
    calls = [f"M_VAR_HEAT, {x}" for x in numbers] + ["M_VAR_SUMMER, 0", "-1, 0", "2, 0"]
    printed = run_program("".join(f'printf("%d ", m_bin({c}));' for c in calls), *SANITIZED)
    assert printed.split() == ["0", "0", "1", "1", "2", "2", "-1", "-2", "-2", "-2"]


def test_the_example_in_the_header_runs():
    asia = bncli.read_network("asia")
    bncli.export(asia, "2 chest-clinic.c", targets=["lung", "tub"])
    header = Path("2 chest-clinic.h").read_text()
    example = textwrap.dedent(re.sub(r"(?m)^ \*", "", header.split("Example:")[1].split(" */")[0]))
    assert "model_2_chest_clinic_query" in example
    expected = bncli.Engine(asia).query({"dysp": "yes"}).marginals["lung"]["yes"]
    assert float(run_program(example, stem="2 chest-clinic")) == pytest.approx(expected, 1e-5)


def test_names_and_labels_stay_text():
    bncli.export(models.awkward(), "m.c")
    body = """const char *names[] = M_VARIABLE_NAMES, *states[] = M_STATES_OF_OUTPUTS;
        for (int v = 0; v < M_VARIABLES; v++) printf("%s|%s|", names[v], states[v]);"""
    assert run_program(body) == "".join(f"{label}|{label}|" for label in models.AWKWARD)
    header = Path("m.h").read_text("utf-8")
    macros = re.findall(r"^#define (\S+)", header, re.MULTILINE)
    assert len(set(macros)) == len(macros)
    assert sum(name.startswith("M_VAR_") for name in macros) == len(models.AWKWARD)
    assert {"M_VAR_GROSSE", "M_VAR_LT_5", "M_VAR_MINUS_5", "M_VAR_INT"} <= set(macros)
    assert "M_VAR_RAIN" not in macros  # it could be any of three
    assert "温度" in header


@models.needs("g++")
def test_two_models_serve_threads_of_cpp():
    bncli.export(bncli.read_network("asia"), "asia.c")
    bncli.export(models.weather(), "weather.c", float=True)
    Path("main.cpp").write_text("""
        #include <cstdio>
        #include <thread>
        #include "asia.h"
        #include "weather.h"
        static void ask(int16_t smoke, double *sum) {
            asia_work work;
            int16_t evidence[ASIA_VARIABLES] = {-1, -1, -1, -1, -1, -1, -1, -1};
            double p[ASIA_OUTPUTS];
            evidence[ASIA_VAR_SMOKE] = smoke;
            for (int k = 0; k < 10000; k++)
                if (!asia_query(evidence, p, nullptr, &work)) *sum += p[ASIA_OUTPUT_LUNG];
        }
        int main() {
            double yes = 0, no = 0;
            std::thread a(ask, ASIA_STATE_SMOKE_YES, &yes), b(ask, ASIA_STATE_SMOKE_NO, &no);
            a.join(), b.join();
            std::printf("%g %g %d", yes, no, weather_bin(WEATHER_VAR_HEAT, 30));
        }""")
    output_of("gcc", "-c", "asia.c")
    output_of("g++", "-std=c++11", *STRICT, "-pthread", "main.cpp", "asia.o", "weather.c")
    assert output_of("./a.out") == "1000 100 2"


@both_types
@pytest.mark.parametrize("network", [models.weather(), models.latent()], ids=["binned", "latent"])
def test_the_bytes_are_those_of_the_structs(network, single):
    made = bncli.export(network, "m.c", float=single)
    Path("main.c").write_text(
        '#include <stdio.h>\n#include "m.c"\n'
        'int main(void) { printf("%zu %zu", sizeof model, sizeof(m_work)); }'
    )
    output_of("gcc", "main.c", "-lm")
    assert output_of("./a.out") == f"{made['rom_bytes']} {made['ram_bytes']}"


CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-Os"]
BOARD = Path(__file__).with_name("cortex_m4.c")


@models.needs("arm-none-eabi-gcc", "qemu-system-arm")
def test_alarm_fits_a_cortex_m4_and_runs_on_it():
    alarm = bncli.read_network("alarm")
    made, codes = bncli.export(alarm, "m.c", float=True), models.cases_for(alarm)
    gcc = ["arm-none-eabi-gcc", "-std=c99", *CORTEX_M4]
    output_of(*gcc, *STRICT, "-Wdouble-promotion", "-c", "m.c")
    sizes = dict(re.findall(r"(?m)^(\.\w+) +(\d+)", output_of("arm-none-eabi-size", "-A", "m.o")))
    assert (int(sizes[".rodata"]), sizes[".data"], sizes[".bss"]) == (made["rom_bytes"], "0", "0")
    needed = set(output_of("arm-none-eabi-nm", "-uj", "m.o").split())
    assert needed <= {"logf", "memset", "memcpy"}  # the compiler brings in the last two

    cases = f"-DCASES={','.join(map(str, codes.T.ravel()))}"
    bare = ["-nostartfiles", "--specs=nano.specs", "-T", BOARD.with_suffix(".ld")]
    output_of(*gcc, *bare, cases, "-I.", BOARD, "m.o", "-lm", "-o", "m.elf")
    whole = int(output_of("arm-none-eabi-size", "m.elf").splitlines()[1].split()[3])
    assert whole - codes.nbytes <= 16_000  # flash and RAM, with the stack and the library

    quiet = ["-display", "none", "-serial", "none", "-monitor", "none", "-nic", "none"]
    host = ["-chardev", "file,id=out,path=words", "-semihosting-config", "enable=on,chardev=out"]
    output_of("qemu-system-arm", "-M", "mps2-an386", *quiet, *host, "-kernel", "m.elf")
    words = np.array([int(word, 16) for word in Path("words").read_text().split()], np.uint32)
    lines = words.view(np.float32).reshape(codes.shape[1], -1)
    answers = [None if line[0] else (line[2:], line[1]) for line in lines]
    models.check_answers(alarm, codes, answers, 1e-4)


@both_types
@pytest.mark.parametrize("options", [{"target": "fan"}, {"bins": 5}], ids=str)
def test_a_reading_that_was_a_float_gets_the_engines_answer(options, single):
    """20.7f lies above 20.7, so it would cross an edge that sat on a value of the data."""
    t = np.random.default_rng(0).integers(200, 215, 300) / 10
    table = pd.DataFrame({"t": t, "fan": np.where(t > 20.7, "on", "off")})
    network, values = bncli.learn(table, **options), np.unique(t)
    bncli.export(network, "m.c", float=single, targets="fan")
    real = "float" if single else "double"
    if "query_numbers" in Path("m.h").read_text():
        given = f"{real} x[2] = {{NAN, NAN}}; x[M_VAR_T] = ({real})t[k];"
        query = "m_query_numbers(evidence, x, p, NULL, &work)"
    else:
        given = f"evidence[M_VAR_T] = m_bin(M_VAR_T, ({real})t[k]);"
        query = "m_query(evidence, p, NULL, &work)"
    printed = run_program(f"""
        static m_work work;
        const float t[] = {{{", ".join(f"{x}f" for x in values)}}};
        for (int k = 0; k < {len(values)}; k++) {{
            int16_t evidence[M_VARIABLES] = {{-1, -1}};
            {real} p[M_OUTPUTS];
            {given}
            if ({query} == 0) printf("%g ", (double)p[M_STATE_FAN_ON]);
        }}""")
    engine = bncli.Engine(network)
    expected = [engine.query({"t": x}).marginals["fan"]["on"] for x in values]
    assert [*map(float, printed.split())] == pytest.approx(expected, abs=1e-4)
