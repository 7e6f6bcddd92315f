"""The tests share one headless Chromium, which opens only the reports that they write."""

import importlib
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cli"), str(TESTS.parent / "scripts")]
pytest.register_assert_rewrite("page")

warpfx = importlib.import_module("cli.conftest").warpfx


@pytest.fixture(scope="session")
def browser():
    from browser import start_browser

    with start_browser() as driver:
        yield driver


@pytest.fixture
def page(browser, warpfx):
    """Whatever a test does, the page must log nothing and request nothing."""
    from page import Page

    opened = Page(browser, warpfx)
    yield opened
    opened.check_logs()
