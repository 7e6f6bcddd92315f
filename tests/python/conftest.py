"""The package as a build lays it out, in this process and in any that a test starts."""

import os
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WARPFX_BUILD", TESTS.parent / "build")).resolve()
sys.path += [str(BUILD / "python"), str(TESTS / "cli")]


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", f"{BUILD / 'python'}:{TESTS / 'python'}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(BUILD / "test-cache"))
    for name in "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS":
        monkeypatch.setenv(name, str(tmp_path))
    return BUILD
