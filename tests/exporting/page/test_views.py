"""Finding one's way, and reading what is there: on a desktop, on a phone and on paper."""

import sys
from itertools import combinations

import pytest

from bncli import Network, Variable
from bncli.exporting.layout import hubs_of
from bncli.model.measurement import Measurement
from tests.exporting import models
from tests.exporting.page.networks import ALARM, ASIA, passengers, pump, with_random_tables
from tests.exporting.page.reading import (
    boxes_of,
    card,
    check_bars,
    click,
    findings,
    is_in_view,
    on_a_phone,
    on_both_screens,
    press,
    row,
)

# Of the text in cards, as it appears after any zoom.
_SMALLEST_TEXT = """all => Math.min(...all.map(text => {
    const card = text.closest(".card");
    const scale = card.getBoundingClientRect().width / card.offsetWidth;
    return scale * parseFloat(getComputedStyle(text).fontSize);
}))"""
_CUT_OFF = """all => all.filter(text => {
    const inner = text.getBoundingClientRect();
    const outer = text.closest(".card").getBoundingClientRect();
    const line = text.parentElement;
    return inner.right > outer.right || inner.bottom > outer.bottom
        || line.scrollWidth > line.clientWidth || line.scrollHeight > line.clientHeight + 1;
}).map(text => text.textContent)"""


def smallest_text(page):
    return page.locator(".card :is(h3, p, .label)").evaluate_all(_SMALLEST_TEXT)


def check_apart(page):
    for a, b in combinations(boxes_of(page.locator(".card")), 2):
        across = max(a["left"] - b["right"], b["left"] - a["right"])
        assert max(across, a["top"] - b["bottom"], b["top"] - a["bottom"]) > 0


@on_both_screens
def test_search_counts_steps_begins_anew_and_keeps_the_place(show):
    page = show(ALARM)
    page.click("#search")
    page.keyboard.type("vent")
    assert page.inner_text("#matches") == "1 of 4"
    press(page, "Enter")
    assert page.inner_text("#matches") == "2 of 4"
    press(page, "Shift+Enter", "Shift+Enter")
    assert page.inner_text("#matches") == "4 of 4"
    assert is_in_view(card(page, "VENTALV"))
    click(page, "VENTALV", "LOW")
    opacities = "all => all.map(card => card.offsetWidth && getComputedStyle(card).opacity)"
    assert set(page.locator(".card").evaluate_all(opacities)) == {"1"}
    page.click("#search")
    page.keyboard.type("shunt")
    assert page.inner_text("#matches") == "1 of 1"
    click(page, "SHUNT", "HIGH")
    press(page, "/", *"pap")
    assert page.input_value("#search") == "pap"
    for view in ("list", "graph", "list"):
        page.click(f"#as-{view}")
        assert is_in_view(card(page, "PAP")) and smallest_text(page) >= 10
    page.fill("#search", "nothing")
    assert page.inner_text("#matches") == "No match"


@on_both_screens
@pytest.mark.parametrize("model", ["asia", "alarm", "passengers", "pump", "pigs"])
def test_it_is_legible_when_it_opens(show, request, model):
    small = {"asia": ASIA, "alarm": ALARM, "passengers": passengers(), "pump": pump()}
    page = show(small.get(model) or request.getfixturevalue("large")[model])
    assert smallest_text(page) >= 10
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    page.click("#as-graph")
    page.click("#fit")
    check_apart(page)
    cards = boxes_of(page.locator(".card"))
    width = max(c["right"] for c in cards) - min(c["left"] for c in cards)
    assert width < 3 * (max(c["bottom"] for c in cards) - min(c["top"] for c in cards))


@pytest.mark.parametrize(("network", "arcs"), [(ASIA, True), (ALARM, False)])
def test_on_paper_nothing_is_cut_off_or_too_small(show, network, arcs):
    page = show(network, f"#{network.names[0]}={network.variables[0].states[0]}")
    press(page, "+", "+", "ArrowLeft")
    screen = page.viewport_size
    try:
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 700, "height": 1000})
        sheet = boxes_of(page.locator("main"))[0]
        for each in boxes_of(page.locator(".card")):
            assert 0 <= each["left"] < each["right"] <= 700
            assert sheet["top"] <= each["top"] < each["bottom"] <= sheet["bottom"] + 1
        check_apart(page)
        assert smallest_text(page) >= 10
        assert is_in_view(page.locator("#findings li"))
        assert page.is_visible("#arcs") == arcs
    finally:
        page.emulate_media(media="null")
        page.set_viewport_size(screen)


@on_both_screens
def test_names_are_never_cut_and_keep_their_order(show):
    names = [
        "MAXIMUM_WORKLOAD_AM",
        "MAXIMUM_WORKLOAD_PM",
        "午前中の最大作業負荷量一",
        "W" * 90,
        "العمر",
    ]
    states = ["18-25", "a state with a long label, " * 3, "最" * 30]
    variables = [Variable(name, states) for name in names]
    page = show(with_random_tables(variables, [[], [0], [0, 1], [2], [3]]), "#العمر=18-25")
    for view in ("list", "graph"):
        page.click(f"#as-{view}")
        assert page.locator(".card bdi").evaluate_all(_CUT_OFF) == []
        check_apart(page)
    page.locator("#unfold").dispatch_event("click")
    lefts = page.locator("#findings button").first.evaluate(
        """button => {
            const texts = document.createTreeWalker(button, NodeFilter.SHOW_TEXT), lefts = {};
            for (let text; (text = texts.nextNode()); ) [...text.data].forEach((letter, k) => {
                const range = new Range();
                range.setStart(text, k), range.setEnd(text, k + 1);
                lefts[letter] = range.getBoundingClientRect().left;
            });
            return lefts;
        }"""
    )
    assert sorted("ع=18-25", key=lefts.get) == list("ع=18-25")


def test_parents_are_named_on_the_card_and_lead_there(show):
    page = show(ALARM, "#BP=LOW")
    assert card(page, "BP").locator(".parents").inner_text() == "Parents: CO, TPR"
    page.fill("#search", "catechol")
    card(page, "CATECHOL").get_by_text("ARTCO2").click()
    assert is_in_view(card(page, "ARTCO2"))


@pytest.mark.parametrize(("width", "arcs"), [(0, 0), (1, 19), (4, 70)])
def test_a_hidden_parent_of_all_has_no_arcs_but_is_named(show, width, arcs):
    network = models.latent(20, 200, width)
    page = show(network)
    assert page.locator("#arcs > path").count() == arcs
    assert "hidden, parent of all" in card(page, "V20").inner_text()
    assert "Parents: V20" in card(page, "V7").inner_text()
    check_apart(page)
    page.get_by_label("State of V20").select_option("s150")
    assert card(page, "V20").locator("[aria-pressed=true]").inner_text().split() == ["s150", "100%"]
    check_bars(page, network, {"V20": "s150"})


@pytest.mark.parametrize(("children", "hubs"), [(13, []), (14, [0])])
def test_continuous_variables_count_for_a_parent_of_all(children, hubs):
    variables = [Variable(f"x{v}", (), measurement=Measurement()) for v in range(15)]
    parents = [[0] * (0 < v <= children) for v in range(15)]
    tables = [[1] * (2 + len(family)) for family in parents]
    assert hubs_of(Network(variables, parents, tables)) == hubs


def test_the_wheel_zooms_and_the_overview_leads_anywhere(show):
    page = show(ALARM, "#BP=LOW")
    assert not is_in_view(card(page, "MINVOLSET"))
    page.locator("#overview rect").nth(ALARM.names.index("MINVOLSET")).click()
    assert is_in_view(card(page, "MINVOLSET"))
    before = row(page, "BP", "LOW").bounding_box()["width"]
    page.dispatch_event("main", "wheel", {"deltaY": -200})
    assert row(page, "BP", "LOW").bounding_box()["width"] > 1.3 * before


@on_a_phone
def test_two_fingers_zoom(show):
    page = show(ASIA)
    page.click("#as-graph")
    before = card(page, "lung").bounding_box()["width"]
    glass = page.context.new_cdp_session(page)
    for kind, xs in [("Start", [140, 220]), ("Move", [120, 240]), ("Move", [100, 260])]:
        fingers = [{"x": x, "y": 300, "id": k} for k, x in enumerate(xs)]
        glass.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    glass.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert card(page, "lung").bounding_box()["width"] == pytest.approx(2 * before, rel=0.05)
    assert not findings(page)


def test_without_graphviz_it_lists_the_variables(show, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    page = show(ASIA)
    assert "without a graph" in caplog.text
    assert not page.is_visible("#views")
    click(page, "xray", "yes")
    check_bars(page, ASIA, {"xray": "yes"})
