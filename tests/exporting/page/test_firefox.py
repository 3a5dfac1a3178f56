"""Firefox refills a form's boxes after Back and after a reload in its own way."""

import shutil

import pytest

import bncli
from tests.exporting.page.firefox import started
from tests.exporting.page.networks import passengers
from tests.exporting.page.reading import check_answer

AGE, FARE = (f'[aria-label="Value of {name}"]' for name in ("age", "fare"))


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("not on PATH: firefox-esr or firefox")
    with started(program, tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def address(tmp_path):
    bncli.export(passengers(), tmp_path / "model.html")
    return (tmp_path / "model.html").as_uri()


def check(firefox, boxes, evidence):
    assert firefox.read(f"{AGE}, {FARE}", "value") == boxes
    check_answer(firefox.read("#watched .percent", "textContent"), passengers(), evidence)


def test_after_back_and_forward_what_is_shown_is_what_is_used(firefox, address, tmp_path):
    (tmp_path / "other.html").write_text("elsewhere")
    firefox.send("Navigate", url=(tmp_path / "other.html").as_uri())
    firefox.send("Navigate", url=address)
    firefox.on(AGE, "ElementSendKeys", text="4,5")
    firefox.on(FARE, "ElementSendKeys", text="850")
    steps = [
        (["", ""], {}),
        (["4,5", ""], {"age": 4.5}),
        (["4,5", "850"], {"age": 4.5, "fare": 850}),
    ]
    for step in reversed(steps):
        check(firefox, *step)
        firefox.send("Back")
    assert firefox.read("body", "textContent") == ["elsewhere"]
    for step in steps:
        firefox.send("Forward")
        check(firefox, *step)
    firefox.send("Navigate", url=(tmp_path / "other.html").as_uri())
    firefox.send("Back")
    check(firefox, *steps[-1])
    firefox.on('[aria-label="sex"] .row', "ElementClick")
    check(firefox, ["4,5", "850"], {"age": 4.5, "fare": 850, "sex": "female"})


def test_a_case_in_the_address_opens_and_survives_a_reload(firefox, address):
    firefox.send("Navigate", url=f"{address}#sex=male&age=61&siblings=2+to+4")
    check(firefox, ["61", ""], {"sex": "male", "age": 61, "siblings": 3})
    firefox.on(FARE, "ElementSendKeys", text="1 000")
    firefox.send("Refresh")
    check(firefox, ["61", "1 000"], {"sex": "male", "age": 61, "siblings": 3, "fare": 1000})
    firefox.send("Navigate", url=f"{address}#fare=20")
    check(firefox, ["", "20"], {"fare": 20})
