"""The case is what is shown, what is used, and what the address and its text say."""

from urllib.parse import urlencode

from tests.exporting import models
from tests.exporting.page.networks import ASIA, passengers, pump
from tests.exporting.page.reading import (
    address_of,
    answer,
    box,
    check_answer,
    check_bars,
    click,
    findings,
    on_both_screens,
)


def use_text(page, text):
    page.click("#share")
    page.fill("#case-text", text)
    page.click("#use-text")


def shared(page):
    page.click("#share")
    address, text = page.input_value("#case-address"), page.input_value("#case-text")
    page.click("#close-sharing")
    return address, text


@on_both_screens
def test_after_back_and_forward_what_is_shown_is_what_is_used(show, tmp_path):
    network = passengers()
    page = show(network)
    box(page, "age").press_sequentially("42")
    box(page, "fare").press_sequentially("850")
    (tmp_path / "other.html").write_text("elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    for step, ages, fares in [(page.go_back, "42", ""), (page.go_back, "", "")] + [
        (page.go_forward, "42", fare) for fare in ("", "850")
    ]:
        step()
        assert (box(page, "age").input_value(), box(page, "fare").input_value()) == (ages, fares)
        typed = {name: int(text) for name, text in [("age", ages), ("fare", fares)] if text}
        check_answer(answer(page), network, typed)
    click(page, "sex", "male")
    check_answer(answer(page), network, {"age": 42, "fare": 850, "sex": "male"})


def test_the_case_survives_a_reload_and_opens_elsewhere(show, tabs):
    page = show(pump())
    click(page, "mode", "on")
    box(page, "flow").fill("9,5")
    assert address_of(page).endswith("#mode=on&flow=9%2C5")
    page.reload()
    tabs["phone"].goto(address_of(page))
    for each in (page, tabs["phone"]):
        assert findings(each) == ["mode = on", "flow = 9.5"]
        assert box(each, "flow").input_value() == "9,5"
    page.goto(address_of(page).replace("mode=on", "mode=off"))
    assert findings(page) == ["mode = off", "flow = 9.5"]


def test_a_page_saved_from_the_browser_has_each_card_once_and_its_case(show, tmp_path):
    page = show(ASIA)
    click(page, "smoke", "yes")
    (tmp_path / "saved.html").write_text(page.content(), "utf-8")
    page.goto((tmp_path / "saved.html").as_uri())
    check_bars(page, ASIA, {"smoke": "yes"})
    assert page.locator("#arcs > path").count() == 8
    page.click("#clear-all")
    page.reload()
    check_bars(page, ASIA, {})


@on_both_screens
def test_a_case_is_copied_and_pasted_as_text_or_as_an_address(show):
    page = show(ASIA, "#smoke=yes&xray=no")
    address = address_of(page)
    assert shared(page) == (address, "smoke = yes\nxray = no")
    page.click("#share")
    page.click("#copy-text")
    page.fill("#case-text", "dysp=no\r\n\n  ")
    page.keyboard.press("ControlOrMeta+v")
    page.click("#use-text")
    check_bars(page, ASIA, {"dysp": "no", "smoke": "yes", "xray": "no"})
    use_text(page, address)
    assert findings(page) == ["smoke = yes", "xray = no"]


def test_awkward_names_stay_text_and_come_back_from_address_and_text(show):
    network = models.awkward()
    page = show(network)
    assert page.title() == network.name
    assert page.locator(".card option").all_text_contents()[1:] == models.AWKWARD
    page.locator(".card select").select_option("__proto__")
    assert findings(page) == ["*/ = __proto__"]
    case = dict.fromkeys(models.AWKWARD, "A") | {"*/": "line\nbreak"}
    page.goto(f"{address_of(page).split('#')[0]}#{urlencode(case)}")
    for text in shared(page):
        page.click("#clear-all")
        use_text(page, text)
        assert findings(page) == [f"{name} = {state}" for name, state in case.items()]
    check_bars(page, network, case)
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)


@on_both_screens
def test_what_the_model_cannot_use_is_named_and_stays_text(show):
    markup = "<img src=x onerror=alert(1)>"
    page = show(ASIA, f"#{urlencode({markup: 'yes', 'tub': markup, 'smoke': 'no'})}&%E0%A4%A")
    notices = page.get_by_role("alert").inner_text()
    assert f"{markup} = yes\nNot used: the model has no such variable" in notices
    assert f"tub = {markup}\nNot used: the variable has no such state" in notices
    check_bars(page, ASIA, {"smoke": "no"})
    use_text(page, 'smoke: yes\n"open = \\\n=')
    assert page.locator("#objections p").count() == 3
    check_bars(page, ASIA, {})


def test_it_works_in_a_frame_that_has_no_address(show, tmp_path):
    page = show(ASIA)
    text = (tmp_path / "model.html").read_text("utf-8")
    (tmp_path / "notebook.html").write_text("<iframe sandbox=allow-scripts width=900 height=700>")
    page.goto((tmp_path / "notebook.html").as_uri())
    page.locator("iframe").evaluate("(frame, text) => frame.srcdoc = text", text)
    frame = page.frame_locator("iframe")
    for name in ("smoke", "asia"):
        click(frame, name, "yes")
    frame.locator("#undo").click()
    assert findings(frame) == ["smoke = yes"]
