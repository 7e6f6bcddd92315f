"""The tests share a JACK server of their own, and see none of the machine's sound cards."""

import importlib
import signal
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "cli")]
pytest.register_assert_rewrite("jack_server", "rig")

warpfx = importlib.import_module("cli.conftest").warpfx


@pytest.fixture(scope="session")
def shared_server():
    from jack_server import Server

    # A run that is told to end must still free its server's slot.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server = Server()
    yield server
    server.stop()


@pytest.fixture
def server(shared_server, warpfx):
    # PortAudio aborts unless ALSA lists a device that cannot be opened.
    Path("alsa.conf").write_text("pcm.unused { type hw card 99 }\n")
    warpfx.env.update(shared_server.variables, ALSA_CONFIG_PATH=str(Path("alsa.conf").absolute()))
    yield shared_server
    shared_server.clear()


@pytest.fixture
def rig(warpfx, server):
    from rig import Rig

    return Rig(warpfx, server)
