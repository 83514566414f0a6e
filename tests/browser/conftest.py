"""Browser tests. Plain `pytest` leaves them out; `pytest tests/browser` runs them."""

from contextlib import ExitStack

import driver
import pytest


@pytest.fixture(scope="session")
def browser():
    with driver.chromium() as chromium:
        yield chromium


def opener(open_tab, browser):
    tabs = []
    with ExitStack() as stack:

        def open_one(*arguments, **options):
            tabs.append(stack.enter_context(open_tab(browser, *arguments, **options)))
            return tabs[-1]

        yield open_one
    assert [request for tab in tabs for request in tab.outside_requests] == []


@pytest.fixture
def open_lab(browser):
    """`open_lab(notebook)` gives a `driver.Lab`. The test fails if the page asks for anything outside."""
    yield from opener(driver.open_lab, browser)


@pytest.fixture
def open_deck(browser):
    """`open_deck(notebook or "1")` gives a `driver.Deck`, under the same rule."""
    yield from opener(driver.open_deck, browser)
