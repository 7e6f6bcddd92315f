"""Every test has a JACK server of its own, and sees none of the machine's sound cards."""

import importlib
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cli")]
pytest.register_assert_rewrite("jack_server", "rig")

warpfx = importlib.import_module("cli.conftest").warpfx


@pytest.fixture
def server(warpfx):
    from jack_server import Server

    # PortAudio aborts unless ALSA lists a device that cannot be opened.
    Path("alsa.conf").write_text("pcm.unused { type hw card 99 }\n")
    warpfx.env["ALSA_CONFIG_PATH"] = str(Path("alsa.conf").absolute())
    server = Server(warpfx.env)
    yield server
    server.stop()


@pytest.fixture
def rig(warpfx, server):
    from rig import Rig

    return Rig(warpfx, server)
