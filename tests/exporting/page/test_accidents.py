"""No finding changes by accident, and any change can be undone."""

from tests.exporting.page.networks import ALARM, ASIA, countries, pump
from tests.exporting.page.reading import (
    address_of,
    box,
    card,
    click,
    findings,
    is_in_view,
    on_a_phone,
    on_both_screens,
    press,
    row,
)


def test_a_double_click_on_a_far_card_only_goes_there(show):
    page = show(ALARM)
    for name in ("VENTLUNG", "SAO2", "CATECHOL"):
        page.click("#fit")
        card(page, name).dblclick()
        assert not findings(page)
        assert is_in_view(card(page, name))
        assert card(page, name).bounding_box()["width"] > 150


@on_a_phone
def test_two_taps_are_one_also_where_the_browser_does_not_count_them(show):
    page = show(ASIA, "#asia=no&tub=no&xray=no")
    page.click("#unfold")
    page.get_by_label("Clear asia").evaluate(
        """cross => {
            const { x, y } = cross.getBoundingClientRect();
            const tap = { bubbles: true, detail: 1, pointerType: "touch", clientX: x, clientY: y };
            const events = ["pointerdown", "click", "pointerdown", "click"];
            for (const event of events.map(type => new PointerEvent(type, tap))) {
                document.querySelector("#findings button + button").dispatchEvent(event);
            }
        }"""
    )
    assert findings(page) == ["tub = no", "xray = no"]


@on_both_screens
def test_twice_is_once_on_a_state_and_on_a_cross(show, screen):
    page = show(ASIA, "#asia=no&tub=no&xray=no")
    row(page, "smoke", "yes").dblclick()
    if screen == "phone":
        page.click("#unfold")
    page.get_by_label("Clear asia").dblclick()
    assert findings(page) == ["tub = no", "xray = no", "smoke = yes"]
    page.get_by_label("Clear tub").focus()
    press(page, "Enter", "Enter")
    assert findings(page) == ["xray = no", "smoke = yes"]


def test_enter_in_a_search_observes_nothing(show):
    page = show(ASIA)
    press(page, "/", *"lung", "Enter", "Enter", "Enter", "Escape", "Enter", "Enter", "Enter")
    assert not findings(page)


def test_enter_on_a_rare_state_meets_that_state_every_time(show):
    network = countries()
    page = show(network)
    rare = f"c{network.tables[1].sum(0).argmin()}"
    page.get_by_label("State of country").select_option(rare)
    row(page, "country", rare).focus()
    for expected in ([], [f"country = {rare}"], []):
        press(page, "Enter")
        assert findings(page) == expected


def test_a_drag_that_ends_on_a_state_pans_and_is_no_click(show):
    page = show(ASIA)
    before = row(page, "lung", "yes").bounding_box()
    page.mouse.move(x := before["x"] + 9, y := before["y"] + 9)
    page.mouse.down()
    page.mouse.move(x + 80, y + 40, steps=2)
    page.mouse.up()
    after = row(page, "lung", "yes").bounding_box()
    assert (round(after["x"] - before["x"]), round(after["y"] - before["y"])) == (80, 40)
    assert not findings(page)


@on_both_screens
def test_undo_takes_back_each_step_and_a_typed_number_is_one(show):
    page = show(pump())
    click(page, "mode", "on")
    box(page, "flow").press_sequentially("12.5")
    page.click("#clear-all")
    for expected, typed in [(["mode = on", "flow = 12.5"], "12.5"), (["mode = on"], ""), ([], "")]:
        page.click("#undo")
        assert (findings(page), box(page, "flow").input_value()) == (expected, typed)
    assert page.is_disabled("#undo") and address_of(page).endswith("#")
