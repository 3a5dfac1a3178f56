"""Typing numbers, and reading those of measurements."""

import re
from dataclasses import replace

import pytest

import bncli
from bncli.exporting.page_cards import labels_of
from tests.exporting import models
from tests.exporting.page.networks import binned, passengers, pump, with_random_tables
from tests.exporting.page.reading import (
    answer,
    box,
    boxes_of,
    card,
    check_answer,
    check_bars,
    click,
    findings,
    is_in_view,
    on_a_phone,
    on_both_screens,
    row,
)
from tests.inference.naive_hybrid import random_hybrid

READ = {
    **{"4,5": 4.5, "4.5": 4.5, ",5": 0.5, "0,125": 0.125, "7,9250": 7.925, " −1e2 ": -100},
    **{"1 000": 1000, "1\u202f000,5": 1000.5, "1'000": 1000, "1,234.5": 1234.5, "1.234,5": 1234.5},
    **{"1,000,000": 1000000, "1234,567": 1234.567, "１２": 12, "٤٫٥": 4.5},
}
REFUSED = ["abc", "1,000", "4 5", "1,2,3", "1.2.3", "12,34.5", "10²", "0x10", "1e999", "NaN", "-"]


def test_a_typed_number_chooses_its_bin(show):
    page = show(models.weather())
    box(page, "heat").press_sequentially("-0.5e1")
    check_bars(page, models.weather(), {"heat": -5})
    box(page, "heat").fill("20")
    assert findings(page) == ["heat = 20 (mild)"]
    click(page, "heat", "broken")
    assert (findings(page), box(page, "heat").input_value()) == (["heat = broken"], "")


def test_numbers_are_read_as_people_write_them_or_not_at_all(show):
    page = show(pump())
    for text in [*READ, *REFUSED]:
        box(page, "flow").fill(text)
        assert findings(page) == ([f"flow = {READ[text]}"] if text in READ else []), text


@on_both_screens
def test_a_rejection_is_in_words_at_the_box_and_beside_the_answer(show):
    network = passengers()
    page = show(network)
    box(page, "age").press_sequentially("4,5")
    check_answer(answer(page), network, {"age": 4.5})
    assert not page.get_by_role("alert").inner_text()
    for text, words, used in [
        ("4,5x", "Not used: not a number", {}),
        ("7,925", "Not used: the comma is unclear. Write 7925, or for decimals 7,9250", {}),
        ("1 000", "Used, but outside the data, which run from about 0 to 90", {"age": 1000}),
    ]:
        box(page, "age").fill(text)
        for place in (card(page, "age"), page.get_by_role("alert")):
            assert is_in_view(place.get_by_text(words))
        assert is_in_view(box(page, "age")) and is_in_view(page.locator("#watched"))
        check_answer(answer(page), network, used)


@on_a_phone
def test_a_box_is_beside_its_name_has_a_numeric_keyboard_and_makes_no_phone_zoom(show):
    page = show(passengers())
    for name in ("siblings", "age", "fare"):
        heading, field = boxes_of(card(page, name).locator("h3, input"))
        assert 0 < field["top"] - heading["top"] < 60
        assert box(page, name).get_attribute("inputmode") == "decimal"
    sizes = page.locator("input, select, textarea").evaluate_all(
        "all => all.map(field => parseFloat(getComputedStyle(field).fontSize))"
    )
    assert min(sizes) >= 16
    page.get_by_label("Change the sign of age").tap()
    page.keyboard.type("3")
    assert findings(page) == ["age = -3"]


def test_bins_read_as_words_and_whole_numbers_as_themselves(show):
    network = passengers()
    page = show(network)
    labels = card(page, "siblings").locator(".label").all_text_contents()
    assert labels == ["1", "2 to 4", "5", "6 or more"]
    click(page, "siblings", "2 to 4")
    click(page, "fare", "over 100 to 200")
    card(page, "age").get_by_text("16 bins").click()
    click(page, "age", "up to 5")
    page.reload()
    assert findings(page) == ["siblings = 2 to 4", "fare = over 100 to 200", "age = up to 5"]
    check_answer(answer(page), network, {"siblings": 3, "fare": 150, "age": 2})


@pytest.mark.parametrize(
    ("edges", "low", "high", "resolution", "labels"),
    [
        ((1, 2), 1, 3, 1, ["1", "2", "3"]),
        ((-0.5, 2.5), -9, 9, 1, ["up to -1", "0 to 2", "3 or more"]),
        ((1.2, 1.7), 0, 9, 1, ["up to 1", "over 1.2 to 1.7", "2 or more"]),
        ((1, 2.5), 1, 3, 0.5, ["up to 1", "over 1 to 2.5", "over 2.5"]),
    ],
)
def test_the_words_for_bins(edges, low, high, resolution, labels):
    assert labels_of(binned("x", edges, low, high, resolution)) == labels


def summary(place):
    return place.locator(".summary").inner_text().split("\n")


@on_both_screens
def test_a_continuous_target_has_a_mean_an_interval_and_a_density(show):
    page = show(pump(target="power"))
    panel = page.locator("#watched")
    click(page, "mode", "on")
    assert summary(panel) == ["mean 32.0", "90%: 22.0 to 42.0"]  # 32 ± 1.645 √37
    box(page, "flow").fill("12")
    assert summary(panel) == summary(card(page, "power")) == ["mean 38.00", "90%: 36.36 to 39.64"]
    assert is_in_view(panel)
    low, high = map(float, panel.locator(".axis span").all_text_contents())
    points = re.findall(r"([\d.e-]+),([\d.e-]+)", panel.locator(".area").get_attribute("d"))
    peak = min(points, key=lambda point: float(point[1]))
    assert low + float(peak[0]) * (high - low) == pytest.approx(38, abs=1)
    # log of 0.5 × N(12; 10, 2²)
    assert page.text_content("#probability") == "Log-density of the findings: -2.81"


@pytest.mark.parametrize("seed", range(1, 5))
def test_the_means_and_intervals_of_random_networks_are_the_engines(show, seed):
    network = random_hybrid(seed, continuous=8)
    given, *others = (network.names[v] for v in network.continuous)
    page = show(network, f"#{given}=0,75")
    numbers = bncli.Engine(network).query({given: 0.75}, others).numbers
    assert others
    for name in others:
        _, mean, _, low, _, high = card(page, name).locator(".summary").inner_text().split()
        expected = numbers[name].mean, numbers[name].quantile(0.05), numbers[name].quantile(0.95)
        shown = float(mean), float(low), float(high)
        assert shown == pytest.approx(expected, abs=numbers[name].sd / 60)


def test_a_word_among_numbers_has_a_bar_beside_their_density(show):
    swell = binned("swell", (1.5, 2.5), 0, 4, 0.1)
    swell = replace(swell, states=(*swell.states, "broken"))
    network = with_random_tables([swell], [[]], target="swell")
    page = show(network)
    for place in (card(page, "swell"), page.locator("#watched")):
        assert place.locator(".rows").inner_text().split() == [
            "broken",
            f"{network.tables[0][-1]:.1%}",
        ]
        assert summary(place)[0].startswith("mean ")
    click(page, "swell", "broken")
    assert (answer(page), summary(card(page, "swell"))) == (["100%"], [""])


def test_a_number_moves_states_and_other_numbers(show):
    page = show(pump(), "#power=32")
    assert row(page, "mode", "on").locator(".percent").inner_text() in (">99.9%", "100%")
    assert page.locator("#moved b").all_text_contents() == ["flow", "mode"]
    assert page.locator("#moved span").first.inner_text() == "mean 5.50 → 10.00"


@pytest.mark.parametrize("text", ["1e9", "-1e100", "1e300"])
def test_a_number_far_outside_the_data_is_pointed_out_and_breaks_nothing(show, text):
    page = show(pump(target="power"), f"#flow={text}")
    assert "outside the data" in page.get_by_role("alert").inner_text()
    assert not re.search("NaN|Infinity|undefined", page.inner_html("body"))
    assert max(each["right"] for each in boxes_of(page.locator("aside *"))) <= 1280
