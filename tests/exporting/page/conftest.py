import shutil

import pytest
from playwright.sync_api import sync_playwright

import bncli

_SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 390, "height": 720}, "is_mobile": True, "has_touch": True},
}
_FLAGS = ["gpu", "quic", "background-networking", "component-update", "sync"]


@pytest.fixture(scope="package")
def tabs():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("not on PATH: chromium")
    with sync_playwright() as playwright:
        flags = [f"--disable-{flag}" for flag in _FLAGS]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield {
            name: browser.new_page(reduced_motion="reduce", offline=True, **screen)
            for name, screen in _SCREENS.items()
        }


@pytest.fixture
def screen():
    """Tests of other sizes override this, by parametrizing it."""
    return "desktop"


@pytest.fixture
def tab(tabs, screen, tmp_path):
    """What it opens must raise no error, open no dialog and fetch nothing."""
    tab, events = tabs[screen], []

    def record(event):
        if not getattr(event, "url", "").startswith(tmp_path.as_uri()):
            events.append(event)

    kinds = "pageerror", "console", "dialog", "request"
    for kind in kinds:
        tab.on(kind, record)
    yield tab
    for kind in kinds:
        tab.remove_listener(kind, record)
    assert not events


@pytest.fixture
def show(tab, tmp_path):
    """Open a network's page."""

    def call(network, fragment="", **options):
        path = tmp_path / "model.html"
        bncli.export(network, path, **options)
        tab.goto(path.as_uri() + fragment)
        return tab

    return call


@pytest.fixture(scope="package")
def large(corpus):
    files = {"andes": "andes.bif", "pigs": "pigs.bif.gz"}
    return {name: bncli.read_network(corpus / "networks" / file) for name, file in files.items()}
