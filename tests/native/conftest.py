"""The command-line tests' fixture, with the plugins that the build made in the folder."""

import importlib
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cli")]

warpfx = importlib.import_module("cli.conftest").warpfx


@pytest.fixture(autouse=True)
def plugins(warpfx):
    for name in "ensemble.so", "probe.so":
        Path(name).symlink_to(warpfx.build / "tests/native" / name)
