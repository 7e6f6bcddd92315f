"""The tests run sound servers of their own, and see none of the machine's sound cards."""

import fcntl
import importlib
import os
import socket
import subprocess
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

    # Runs take turns: a user's JACK clients of one name share a socket, even on different servers.
    with open(f"/dev/shm/warpfx-test-{os.getuid()}.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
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


@pytest.fixture(params=["installed", pytest.param("unpacked", marks=pytest.mark.extended)])
def pipewire(request, warpfx):
    """Debian 12's PipeWire, or 1.4 with WirePlumber 0.5."""
    from pipewire_server import PipeWire

    root = TESTS.parent / "build/pipewire" if request.param == "unpacked" else None
    assert not root or root.exists(), "./dev test extended unpacks it"
    server = PipeWire(root)
    request.addfinalizer(server.stop)
    server.run()
    Path("alsa.conf").write_text("pcm.unused { type hw card 99 }\n")
    warpfx.env.update(server.variables, ALSA_CONFIG_PATH=str(Path("alsa.conf").absolute()))
    return server


@pytest.fixture
def live(warpfx, pipewire):
    """Starts warpfx on PipeWire, and returns its rig once it plays."""
    from rig import Rig

    def start(line, **how):
        rig = Rig(warpfx, None)
        rig.launch(line, pipewire.processes, **how)
        return rig

    return start


@pytest.fixture
def terminal():
    ends = os.openpty()
    yield ends
    for end in ends:
        os.close(end)


@pytest.fixture
def port():
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@pytest.fixture
def osc(port):
    return lambda message: subprocess.run(["oscsend", "127.0.0.1", str(port), *message.split()],
                                          check=True)


@pytest.fixture
def pages(rig):
    """Starts warpfx with lib as its library, and returns an open page. It must end well."""
    from page_client import Page, page_address

    def start(words="", channels=1):
        rig.start(f"--sync --channels {channels} --ui --library lib {words}")
        return Page(page_address(rig.messages))

    Path("lib").mkdir()
    yield start
    if hasattr(rig, "process") and rig.process.poll() is None:
        rig.interrupt()
