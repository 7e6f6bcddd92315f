"""The command line's fixtures, with this folder's plugins on the search paths."""

import importlib
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cli")]

warpfx = importlib.import_module("cli.conftest").warpfx


@pytest.fixture(autouse=True)
def fixtures(warpfx):
    folder = warpfx.build / "tests/formats"
    warpfx.env.update(LV2_PATH=f"{folder}/lv2:/usr/lib/lv2", CLAP_PATH=str(folder / "clap"),
                      VST3_PATH=str(folder / "vst3"), TMPDIR=str(Path.cwd()))
    return folder
