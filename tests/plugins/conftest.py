"""warpfx with only the tests' own plugins to be found, apart from those in standard folders."""

import importlib
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cli")]

warpfx = importlib.import_module("cli.conftest").warpfx


@pytest.fixture
def host(warpfx):
    warpfx.env.update(LADSPA_PATH=str(warpfx.build / "tests/plugins/good"), LV2_PATH="/absent",
                      CLAP_PATH="/absent", WARPFX_PLUGIN_PATH="")
    return warpfx
