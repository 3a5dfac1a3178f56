import numpy as np
import pytest

from bncli import InputError
from bncli.tables.encoding.declarations import read_states, read_tiers
from bncli.yaml_text import read_yaml

TEXT = "states: [yes, no, 010, 12:30, ~]\nalpha: 1e-3\nnothing:\nsame: &a {é: 'x'}\nagain: *a\n"


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "f.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "f.yaml"

    return write


@pytest.mark.parametrize("content", [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", "  \r\n")])
def test_scalars_stay_text(file, content):
    assert read_yaml(file(content)) == {
        "states": ["yes", "no", "010", "12:30", "~"],
        "alpha": "1e-3",
        "nothing": "",
        "same": {"é": "x"},
        "again": {"é": "x"},
    }


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", "line 3: the key 'a' is given twice"),
        ("a:\n\t- b\n", "line 2"),
        ("[a]: b\n", "a key must be text"),
        (TEXT.encode("cp1252"), "UTF-8"),
        ("a:\xa01\nb: 2\n", "line 1 has a no-break space"),
        (LAUGHS, "expands"),
        ("&a [*a]", "expands"),
        ("[" * 100_000, "nest"),
        ('"\\UFFFFFFFF"', "escape"),
    ],
    ids=range(9),
)
def test_refusals(file, content, message):
    with pytest.raises(InputError, match=f"f.yaml.*{message}"):
        read_yaml(file(content))


def test_states_and_tiers(file):
    assert read_states(file("smoker: [no, yes]"))["smoker"].states == ("no", "yes")
    assert read_tiers(file("- [age, sex]\n- [1]")) == (("age", "sex"), ("1",))
    for reader, content, message in [
        (read_states, "- a", "list of states for each name"),
        (read_states, "a: x, y", "states of 'a' must be a list"),
        (read_states, "a: [x, x]", "twice"),
        (read_tiers, "a: [b]", "must list the tiers"),
        (read_tiers, "- [a]\n- b, c", "tier 2 must be a list"),
    ]:
        with pytest.raises(InputError, match=f"f.yaml: .*{message}"):
            reader(file(content))


def test_a_damaged_file_gives_values_or_a_refusal(file):
    random, refused = np.random.default_rng(0), 0
    for _ in range(400):
        content = bytearray(TEXT.encode())
        for place in random.integers(len(content), size=2):
            content[place] = random.choice([*b"[]{}:&*!|>'\"%\n\t-?\0\xff"])
        try:
            assert isinstance(read_yaml(file(bytes(content))), dict | list | str)
        except InputError:
            refused += 1
    assert 100 < refused < 400
