"""Findings go in, and the engine's answers come out."""

import pytest

import bncli
from tests.exporting import models
from tests.exporting.page.networks import ALARM, ASIA, countries
from tests.exporting.page.reading import (
    card,
    check_bars,
    click,
    findings,
    is_in_view,
    on_both_screens,
    percent_of,
    posterior,
    press,
)


def test_clicks_move_every_bar_and_can_be_taken_back(show):
    page = show(ASIA)
    check_bars(page, ASIA, {})
    for name in ("smoke", "xray"):
        click(page, name, "yes")
    check_bars(page, ASIA, {"smoke": "yes", "xray": "yes"})
    assert page.inner_text("#probability") == "Probability of the findings: 0.0759"
    click(page, "smoke", "no")
    click(page, "dysp", "no")
    assert findings(page) == ["xray = yes", "smoke = no", "dysp = no"]
    click(page, "dysp", "no")
    page.get_by_label("Clear xray").click()
    check_bars(page, ASIA, {"smoke": "no"})
    page.get_by_text("Clear all").click()
    check_bars(page, ASIA, {})
    assert not findings(page)


@on_both_screens
def test_impossible_findings_are_called_so_in_view_and_show_no_numbers(show):
    page = show(ASIA, "#asia=no&smoke=no&xray=no&dysp=no&bronc=no", targets=["lung", "bronc"])
    click(page, "tub", "yes")
    assert not page.is_visible("#impossible")
    click(page, "either", "no")
    assert "impossible" in page.get_by_role("alert").inner_text()
    assert is_in_view(page.locator("#impossible"))
    assert set(page.locator(".percent").all_text_contents()) == {""}
    page.click("#undo")
    assert not page.is_visible("#impossible")


def test_a_probability_below_any_double_is_shown(show):
    page = show(models.minute(), "#V1=s0&V2=s0&V3=s0")
    assert page.inner_text("#probability").endswith(" 7.00e-570")


def test_only_targets_show_probabilities(show):
    page = show(ASIA, targets="lung")
    click(page, "smoke", "yes")
    for place in (".card", "#watched"):
        shown = page.locator(f"{place} .percent").all_text_contents()
        assert list(filter(None, shown)) == ["10.0%", "90.0%"]


def test_the_keyboard_does_it_all(show):
    page = show(ALARM)
    press(page, "/", "h", "r", "ArrowDown", "ArrowUp", "Enter", "Tab", "Space")
    assert findings(page) == ["HR = HIGH", "CO = LOW"]
    press(page, "Escape", "Tab", "ArrowUp", "Enter")
    assert findings(page)[-1] == "BP = HIGH"
    assert is_in_view(card(page, "BP"))
    assert not is_in_view(card(page, "MINVOLSET"))
    press(page, "0", "Control+z")
    assert is_in_view(card(page, "MINVOLSET"))
    assert findings(page) == ["HR = HIGH", "CO = LOW"]


@on_both_screens
@pytest.mark.parametrize("place", ["#watched", ".card:last-of-type"])
def test_of_many_states_the_likeliest_come_first_and_all_on_request(show, place):
    network = countries(target="country")
    page = show(network)
    click(page, "sex", "m")
    expected = sorted(posterior(network, {"sex": "m"}, "country").items(), key=lambda s: -s[1])
    rows, others = page.locator(f"{place} .rows .row"), page.locator(f"{place} .others")
    assert rows.locator(".label").all_text_contents() == [state for state, _ in expected[:5]]
    assert is_in_view(page.locator("#watched .others"))
    rest = 100 * sum(p for _, p in expected[5:])
    assert others.inner_text().split()[1:] == ["35", "others", f"{rest:.1f}%"]
    others.click()
    assert rows.locator(".label").all_text_contents() == [state for state, _ in expected]
    shown = map(percent_of, rows.locator(".percent").all_text_contents())
    assert list(shown) == pytest.approx([100 * p for _, p in expected], abs=0.1)
    rows.last.scroll_into_view_if_needed()
    assert is_in_view(rows.last)


@on_both_screens
@pytest.mark.parametrize(
    ("model", "name", "state"), [("andes", "GOAL_99", "true"), ("pigs", "p82140988", "0")]
)
def test_what_moved_is_listed_and_marked_from_afar(show, large, screen, model, name, state):
    network = large[model]
    page = show(network, f"#{name}={state}")
    engine = bncli.Engine(network)
    before, after = (engine.query(e, network.names).marginals for e in ({}, {name: state}))
    moved = {v: sum(abs(p - after[v][s]) for s, p in ps.items()) / 2 for v, ps in before.items()}
    del moved[name]
    listed = page.locator("#moved b").all_text_contents()
    assert [moved[v] for v in listed] == pytest.approx(sorted(moved.values())[:-9:-1])
    assert is_in_view(page.locator("#moved li").first)
    page.locator("#moved button").first.click()
    assert is_in_view(card(page, listed[0]))

    page.click("#as-graph")
    assert page.is_visible("#overview")
    page.click("#fit")
    colours = page.locator(".card").evaluate_all(
        "all => all.map(card => getComputedStyle(card).backgroundColor)"
    )
    colour_of = dict(zip(network.names, colours, strict=True))
    plain = colour_of[min(moved, key=moved.get)]
    assert {v for v in moved if colour_of[v] != plain} == {v for v in moved if moved[v] >= 0.01}


def test_moves_are_those_of_the_last_finding_or_of_all(show):
    page = show(ASIA, "#smoke=yes&asia=yes")
    assert page.locator("#moved li").first.inner_text().split("\n") == ["tub", "yes: 1.0% → 5.0%"]
    page.get_by_label("Moved by").select_option("by all findings")
    assert page.locator("#moved b").first.inner_text() == "bronc"
