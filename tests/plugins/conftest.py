"""The command line's fixtures, and the live tests' JACK server."""

import importlib
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cli"), str(TESTS / "live")]

live = importlib.import_module("live.conftest")
warpfx, shared_server, server, rig = live.warpfx, live.shared_server, live.server, live.rig
