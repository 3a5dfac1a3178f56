import ast
import re
from pathlib import Path

import pytest

import bncli
from bncli.cli import bncli as commands
from bncli.spelling import spelled, spelling_for

PACKAGE = Path(bncli.__file__).parent
FLAGS = {
    name
    for command in commands.commands.values()
    for parameter in command.params
    for name in parameter.opts
    if name.startswith("--")
}


def flags_spelled(source):
    """Each flag in a string, with its line. Docstrings, and an option's help, may name them."""
    nodes = list(ast.walk(ast.parse(source)))
    exempt = [node.value for node in nodes if isinstance(node, ast.Expr)]
    options = [n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) == "option"]
    exempt += [part for option in options for part in ast.walk(option)]
    texts = [n for n in nodes if isinstance(n, ast.Constant) and n not in exempt]
    words = [(n.lineno, word) for n in texts for word in re.findall(r"--[a-z-]+", str(n.value))]
    return [(line, word) for line, word in words if word in FLAGS]


def test_the_search_for_flags_finds_them():
    assert flags_spelled('"""Like --seed."""\nnote(f"add --bins {k}, not --i")') == [(2, "--bins")]


def test_no_message_below_the_command_line_spells_a_flag():
    found = {
        str(path.relative_to(PACKAGE)): flags
        for path in PACKAGE.rglob("*.py")
        if path.relative_to(PACKAGE).parts[0] != "cli"
        and (flags := flags_spelled(path.read_text("utf-8")))
    }
    assert found == {}


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("python", ["lam=", "header=False", "ignore=['a b', 'c']"]),
        ("command", ["--lambda", "--no-header", "--ignore 'a b' --ignore c"]),
        ("config", ["`lambda`", "header: false", "ignore: ['a b', 'c']"]),
    ],
)
def test_each_reader_gets_what_they_would_write(style, expected):
    with spelling_for(style):
        found = [spelled("lam"), spelled("header", False), spelled("ignore", ["a b", "c"])]
    assert found == expected
