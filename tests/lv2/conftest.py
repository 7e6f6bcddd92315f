"""The command line's fixtures, and a host for the bundle that was built."""

import importlib
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cli"), str(TESTS / "live")]

warpfx = importlib.import_module("cli.conftest").warpfx


@pytest.fixture
def bundle(warpfx):
    warpfx.env["LV2_PATH"] = str(warpfx.build / "lv2")
    return warpfx.build / "lv2/warpfx.lv2"


@pytest.fixture
def host(warpfx, bundle):
    from scripted_host import ScriptedHost

    # PoCL's LLVM gives the control thread a signal stack, which ASan would try to unmap.
    warpfx.env["ASAN_OPTIONS"] += ":use_sigaltstack=0"
    return ScriptedHost(warpfx.build, warpfx.env)
