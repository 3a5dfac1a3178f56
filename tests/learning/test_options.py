import inspect
import subprocess
import sys
from typing import get_type_hints

import numpy as np
import pytest

import bncli
from bncli.cli import bncli as commands
from bncli.learning.options.declarations import OPTIONS, SCORES, SEARCHES, Options
from bncli.learning.options.settings import parse_options
from bncli.spelling import spelling_for

FOR_FRONTIER = {keyword for keyword, declared in OPTIONS.items() if declared.frontier}
TAKEN = [("learn", set(OPTIONS)), ("frontier", FOR_FRONTIER)]


@pytest.mark.parametrize(("name", "taken"), TAKEN)
def test_signatures_match_the_declaration(name, taken):
    parameters = inspect.signature(getattr(bncli, name)).parameters
    assert parameters.keys() & OPTIONS.keys() == taken
    types = get_type_hints(Options)
    for keyword in taken:
        parameter, default = parameters[keyword], OPTIONS[keyword].default
        assert parameter.kind is parameter.KEYWORD_ONLY
        # Any other default would count as given, and some searches would refuse it.
        assert parameter.default == (default if isinstance(default, bool | tuple) else None)
        if not isinstance(default, tuple):
            expected = bool if isinstance(default, bool) else types[keyword] | None
            expected = expected | str if keyword == "max_bytes" else expected  # as in "32kB"
            assert parameter.annotation == expected, keyword


@pytest.mark.parametrize(("name", "taken"), TAKEN)
def test_flags_match_the_declaration(name, taken):
    assert {parameter.name for parameter in commands.commands[name].params} & set(OPTIONS) == taken


def test_declarations_are_consistent():
    for declared in OPTIONS.values():
        assert set(declared.searches or ()) <= SEARCHES.keys()
        assert set(declared.scores or ()) <= set(SCORES)
        assert declared.default is None or declared.type(declared.default) == declared.default


def test_help_loads_nothing_heavy():
    script = "import sys, bncli.cli; bncli.cli.run(['--help']); "
    script += "print({'numpy', 'yaml'} & sys.modules.keys())"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "\nAsk a model:\n  query " in done.stdout and done.stdout.endswith("\nset()\n")


@pytest.mark.parametrize(
    ("key", "given", "taken"),
    [
        ("max_size", "1_000", 1000),
        ("max_size", " 20.0", 20),
        ("max_size", 1e4, 10_000),
        ("max_size", np.int32(7), 7),
        ("seed", str(2**70 + 1), 2**70 + 1),
        ("lam", "5e-1", 0.5),
        ("lam", 1, 1.0),
        ("incremental", "No", False),
        ("incremental", np.False_, False),
        ("forbid", zip("a", "b", strict=True), (("a", "b"),)),
        ("forbid", np.array([["a", "b"]]), (("a", "b"),)),
        ("tiers", [["a"], {"b"}], (("a",), ("b",))),
    ],
)
def test_values_come_as_text_or_as_any_fitting_type(key, given, taken):
    value = getattr(parse_options({key: given}), key)
    assert (value, type(value)) == (taken, type(taken))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_size": 2.5}, "max_size= must be a whole number, not 2.5"),
        ({"max_size": "many"}, "a whole number, not 'many'"),
        ({"max_size": float("inf")}, "a whole number"),
        ({"max_size": 0}, "at least 1, not 0"),
        ({"max_size": 2**63}, "at most 4,611"),
        ({"time_limit": 0}, "above 0, not 0"),
        ({"time_limit": "nan"}, "a finite number"),
        ({"search": "pc", "significance": 1}, "in (0, 1), not 1"),
        ({"pseudo_count": [1]}, "a number, not [1]"),
        ({"incremental": "perhaps"}, "true or false"),
        ({"search": 3}, "a name, not 3"),
        ({"require": ("ab", "cd")}, "pairs of names, but holds 'ab'"),
        ({"require": [("a", "b", "c")]}, "but holds ('a', 'b', 'c')"),
        ({"tiers": {"a": ["b"]}}, "a list of lists of names, not"),
    ],
    ids=str,
)
def test_a_wrong_value_is_refused(settings, message):
    with pytest.raises(bncli.InputError) as refusal:
        parse_options(settings)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("style", "spelling"),
    [
        ("python", "incremental=False"),
        ("command", "--no-incremental"),
        ("config", "incremental: false"),
    ],
)
def test_a_refusal_spells_the_option_for_its_reader(style, spelling):
    with spelling_for(style), pytest.raises(bncli.InputError, match=f"cannot honour {spelling}$"):
        parse_options({"search": "pc", "incremental": False})


def test_what_asks_for_nothing_suits_every_search():
    assert parse_options({"search": "pc", "incremental": True, "forbid": []}).search == "pc"


def test_the_record_holds_what_was_changed_and_no_search_that_never_ran():
    record = parse_options({"forbid": [("a", "b")], "pseudo_count": 1, "seed": 2}).record()
    expected = {"score": "jtc", "lam": 0.5, "seed": 2, "forbid": [["a", "b"]], "search": "greedy"}
    assert record == expected
    assert parse_options({"seed": 2}, structure_given=True).record() == {"seed": 2, "search": None}
