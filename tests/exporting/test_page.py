"""Drives the page in Chromium, as a person would."""

import shutil
import sys
from itertools import combinations

import pytest
from playwright.sync_api import sync_playwright

import bncli
from tests.exporting import models

pytestmark = models.needs("chromium")

ASIA, ALARM = bncli.read_network("asia"), bncli.read_network("alarm")
_CARDS = """cards => cards.map(card => [card.querySelector("h3").textContent,
    [...card.querySelectorAll("button")].map(row => [row.querySelector(".label").textContent,
        row.querySelector(".percent").textContent,
        ...[".bar", ".prior"].map(bar => row.querySelector(bar).offsetWidth / row.offsetWidth)])
])"""
_BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(reduced_motion="reduce", offline=True)


@pytest.fixture
def show(tab, tmp_path):
    """Open a network's page, which must raise no error, open no dialog and fetch nothing."""
    events, path = [], tmp_path / "model.html"

    def record(event):
        if getattr(event, "url", None) != path.as_uri():
            events.append(event)

    def call(network, width=1280, **options):
        bncli.export(network, path, **options)
        tab.set_viewport_size({"width": width, "height": 760})
        tab.goto(path.as_uri())
        return tab

    kinds = "pageerror", "console", "dialog", "request"
    for kind in kinds:
        tab.on(kind, record)
    yield call
    for kind in kinds:
        tab.remove_listener(kind, record)
    assert not events


def card(page, name):
    return page.get_by_role("group", name=name, exact=True)


def click(page, name, state):
    card(page, name).get_by_text(state, exact=True).click()


def findings(page):
    return page.locator("#findings button:first-child").all_text_contents()


def check_bars(page, network, evidence):
    engine = bncli.Engine(network)
    posteriors, priors = (engine.query(e, network.names).marginals for e in (evidence, {}))
    cards = page.locator(".card").evaluate_all(_CARDS)
    assert tuple(name for name, _ in cards) == network.names
    for name, rows in cards:
        for state, text, bar, prior in rows:
            p = posteriors[name][state]
            assert float(text.strip("<>%")) == pytest.approx(100 * p, abs=0.1)
            assert (bar, prior) == pytest.approx((p, priors[name][state]), abs=0.01)


def is_in_view(page, locator):
    box, view = (each.evaluate_all(_BOXES)[0] for each in (locator, page.locator("main")))
    across = view["left"] <= box["left"] and box["right"] <= view["right"]
    return across and view["top"] <= box["top"] and box["bottom"] <= view["bottom"]


def test_clicks_move_every_bar_and_can_be_taken_back(show):
    page = show(ASIA)
    assert page.locator("#arcs > path").count() == 8
    check_bars(page, ASIA, {})
    for name in ("smoke", "xray"):
        click(page, name, "yes")
    check_bars(page, ASIA, {"smoke": "yes", "xray": "yes"})
    assert page.inner_text("#probability") == "Probability of the findings: 0.0759"
    click(page, "smoke", "no")
    click(page, "dysp", "no")
    assert findings(page) == ["smoke = no", "xray = yes", "dysp = no"]
    click(page, "dysp", "no")
    page.get_by_label("Clear xray").click()
    check_bars(page, ASIA, {"smoke": "no"})
    page.get_by_text("Clear all").click()
    check_bars(page, ASIA, {})
    assert not findings(page)


def test_impossible_findings_are_called_so_and_show_no_numbers(show):
    page = show(ASIA)
    click(page, "tub", "yes")
    assert not page.is_visible("#impossible")
    click(page, "either", "no")
    assert "impossible" in page.get_by_role("alert").inner_text()
    assert set(page.locator(".percent").all_text_contents()) == {""}
    page.get_by_label("Clear tub").click()
    assert not page.is_visible("#impossible")
    check_bars(page, ASIA, {"either": "no"})


def test_a_probability_below_any_double_is_shown(show):
    page = show(models.minute())
    for name in ("V1", "V2", "V3"):
        click(page, name, "s0")
    assert page.inner_text("#probability").endswith(" 7.00e-570")


def test_a_typed_number_chooses_its_bin(show):
    page = show(models.weather())
    number = page.get_by_label("Value of heat")
    number.press_sequentially("-0.5e1")
    check_bars(page, models.weather(), {"heat": -5})
    number.fill("20")
    assert findings(page) == ["heat = 20, in mild"]
    number.fill("20,5")
    assert (findings(page), number.get_attribute("aria-invalid")) == ([], "true")
    click(page, "heat", "broken")
    assert (findings(page), number.input_value()) == (["heat = broken"], "")


def test_the_keyboard_does_it_all(show):
    page = show(ALARM)
    page.keyboard.press("/")
    page.keyboard.type("hr")
    assert page.inner_text("#matches") == "4 found"
    for key in ("Enter", "ArrowDown", "ArrowDown", "Enter", "Tab", "Space"):
        page.keyboard.press(key)
    assert findings(page) == ["HR = HIGH", "CO = LOW"]
    for key in ("Escape", "Tab", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert findings(page)[-1] == "BP = HIGH"
    assert is_in_view(page, card(page, "BP"))
    assert not is_in_view(page, card(page, "MINVOLSET"))
    page.keyboard.press("0")
    assert is_in_view(page, card(page, "MINVOLSET"))


def test_dragging_pans_and_is_no_click_and_the_wheel_zooms(show):
    page = show(ASIA)
    row = card(page, "lung").locator("button").first
    before = row.bounding_box()
    page.mouse.move(x := before["x"] + 9, y := before["y"] + 9)
    page.mouse.down()
    page.mouse.move(x + 80, y + 40, steps=2)
    page.mouse.up()
    after = row.bounding_box()
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((80, 40), abs=1)
    assert not findings(page)
    page.dispatch_event("main", "wheel", {"deltaY": -200})
    assert row.bounding_box()["width"] > 1.3 * before["width"]


def test_search_and_a_click_from_afar_lead_into_andes(show, corpus):
    andes = bncli.read_network(corpus / "networks/andes.bif")
    page = show(andes)
    click(page, "GOAL_2", "true")
    assert not findings(page)
    assert card(page, "GOAL_2").bounding_box()["width"] > 150
    page.fill("#search", "snode_155")
    assert is_in_view(page, card(page, "SNode_155"))
    click(page, "SNode_155", "true")
    check_bars(page, andes, {"SNode_155": "true"})


@pytest.mark.parametrize(("width", "arcs"), [(0, 0), (1, 19), (4, 70)])
def test_a_hidden_parent_of_all_has_no_arcs_and_few_bars(show, width, arcs):
    network = models.latent(20, 200, width)
    page = show(network)
    assert page.locator("#arcs > path").count() == arcs
    hidden = card(page, "V20")
    assert "hidden, parent of all" in hidden.inner_text()
    assert "195 others" in hidden.inner_text()
    for a, b in combinations(page.locator(".card").evaluate_all(_BOXES), 2):
        apart = max(a["left"] - b["right"], b["left"] - a["right"])
        assert max(apart, a["top"] - b["bottom"], b["top"] - a["bottom"]) > 0
    assert page.locator(".card").evaluate_all(
        "all => all.every(c => c.scrollHeight <= c.offsetHeight)"
    )
    labels = hidden.locator(".label").all_text_contents()
    hidden.locator("button").nth(2).dispatch_event("click")
    assert hidden.locator(".label").all_text_contents() == labels  # so a second click clears it
    hidden.locator("select").select_option("s150")
    assert hidden.locator("[aria-pressed=true]").inner_text().split() == ["s150", "100%"]
    check_bars(page, network, {"V20": "s150"})


def test_a_phone_gets_a_list_that_fits(show):
    page = show(ALARM, width=360)
    for name, state in {"HR": "HIGH", "BP": "LOW"}.items():
        click(page, name, state)
    check_bars(page, ALARM, {"HR": "HIGH", "BP": "LOW"})
    assert max(box["right"] for box in page.locator("body *").evaluate_all(_BOXES)) <= 360
    assert not page.is_visible("#zoom")
    page.get_by_role("button", name="Graph").click()
    assert is_in_view(page, card(page, "MINVOLSET"))


def test_two_fingers_zoom(show):
    page = show(ASIA, width=360)
    page.get_by_role("button", name="Graph").click()
    before = card(page, "lung").bounding_box()["width"]
    screen = page.context.new_cdp_session(page)
    for kind, xs in [
        ("Start", [140, 220]),
        ("Move", [120, 240]),
        ("Move", [100, 260]),
        ("End", []),
    ]:
        fingers = [{"x": x, "y": 300, "id": k} for k, x in enumerate(xs)]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    assert card(page, "lung").bounding_box()["width"] == pytest.approx(2 * before, rel=0.05)
    assert not findings(page)


def test_without_graphviz_it_lists_the_variables(show, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    page = show(ASIA)
    assert "without a graph" in caplog.text
    assert not page.is_visible("#views")
    assert "Parents: lung, tub" in card(page, "either").inner_text()
    click(page, "xray", "yes")
    check_bars(page, ASIA, {"xray": "yes"})


def test_only_targets_show_probabilities(show):
    page = show(ASIA, targets="lung")
    click(page, "smoke", "yes")
    for place in (".card", "#watched"):
        shown = page.locator(f"{place} .percent").all_text_contents()
        assert list(filter(None, shown)) == ["10.0%", "90.0%"]


def test_names_and_labels_stay_text(show):
    network = models.awkward()
    page = show(network)
    assert page.title() == network.name
    assert page.locator("option").all_text_contents()[1:] == models.AWKWARD
    page.locator("select").select_option("__proto__")
    click(page, "</script>", "A")
    assert findings(page) == ["*/ = __proto__", "</script> = A"]
    check_bars(page, network, {"*/": "__proto__", "</script>": "A"})
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
