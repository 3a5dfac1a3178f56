"""What a person does on the page, and reads from it."""

import pytest

import bncli

on_both_screens = pytest.mark.parametrize("screen", ["desktop", "phone"])
on_a_phone = pytest.mark.parametrize("screen", ["phone"])

_CARDS = """cards => cards.map(card => [card.querySelector("h3").textContent,
    [...card.querySelectorAll(".rows .row")].map(row => [row.querySelector(".label").textContent,
        row.querySelector(".percent").textContent,
        ...[".bar", ".prior"].map(bar => row.querySelector(bar).offsetWidth / row.offsetWidth)])
])"""
# Whole on the screen, and not cut off or covered by anything.
_IN_VIEW = """element => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const corners = [left + 3, right - 3].flatMap(x => [[x, top + 3], [x, bottom - 3]]);
    return corners.every(corner => element.contains(document.elementFromPoint(...corner)));
}"""


def card(page, name):
    return page.get_by_role("group", name=name, exact=True)


def row(page, name, state):
    return card(page, name).locator(".row", has=page.get_by_text(state, exact=True))


def click(page, name, state):
    row(page, name, state).click()


def box(page, name):
    return page.get_by_label(f"Value of {name}", exact=True)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def address_of(page):
    """`page.url` lags behind a change that a script makes."""
    return page.evaluate("location.href")


def findings(page):
    return page.locator("#findings li:not(.unused) button:first-child").all_text_contents()


def boxes_of(locator):
    return locator.evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")


def is_in_view(locator):
    return locator.evaluate(_IN_VIEW)


def percent_of(text):
    return float(text.strip("<>%"))


def posterior(network, evidence, name):
    return bncli.Engine(network).query(evidence, [name]).marginals[name]


def check_bars(page, network, evidence):
    engine = bncli.Engine(network)
    posteriors, priors = (engine.query(e, network.names).marginals for e in (evidence, {}))
    cards = page.locator(".card").evaluate_all(_CARDS)
    assert tuple(name for name, _ in cards) == network.names
    for name, rows in cards:
        assert rows
        for state, text, bar, prior in rows:
            p = posteriors[name][state]
            assert percent_of(text) == pytest.approx(100 * p, abs=0.1)
            assert (bar, prior) == pytest.approx((p, priors[name][state]), abs=0.01)


def check_answer(texts, network, evidence):
    """The percentages of the panel are the engine's posterior of the target."""
    expected = [100 * p for p in posterior(network, evidence, network.target).values()]
    assert list(map(percent_of, texts)) == pytest.approx(expected, abs=0.051)


def answer(page):
    return page.locator("#watched .rows .percent").all_text_contents()
