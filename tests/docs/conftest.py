"""The live tests' fixtures: the program, and a JACK server of their own."""

import importlib
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "live")]

live = importlib.import_module("live.conftest")
warpfx, shared_server, server, rig, port = (
    live.warpfx, live.shared_server, live.server, live.rig, live.port)
