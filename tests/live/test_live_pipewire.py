"""Sound cards through PipeWire, and the choice of a driver."""

import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest

import sound
from pipewire_server import URGENT
from program import WITH_OWN_MOUNTS
from rig import hall
from sound import RATE

extended = pytest.mark.extended

SCARLETT = "Scarlett Solo (3rd Gen.)"
TRIES = 6


@pytest.fixture
def desktop(pipewire):
    """A laptop, and a USB interface that has been chosen in the settings."""
    pipewire.plug("speakers", priority=2000)
    pipewire.plug("microphone", kind="Source/Virtual", priority=2000)
    pipewire.plug("usb.out", description=SCARLETT)
    pipewire.plug("usb.in", kind="Source/Virtual", description=SCARLETT)
    pipewire.choose("usb.out")
    pipewire.choose("usb.in", "source")
    return pipewire


def wait_for_wires(pipewire, source, sink):
    wires = {(f"{source}:{side}", f"warpfx.in:AUX{i}") for i, side in enumerate(["FL", "FR"])}
    wires |= {(f"warpfx.out:AUX{i}", f"{sink}:{side}") for i, side in enumerate(["FL", "FR"])}
    pipewire.wait(lambda: pipewire.links() == wires, "the wires")


def test_the_defaults_are_the_desktops_and_no_other_card_stands_in(desktop, live, warpfx):
    rig = live("gain")
    wait_for_wires(desktop, "usb.in", "usb.out")
    desktop.unplug("usb.out")
    assert rig.finish(status=1)["device_latency_ms"] < 100
    warpfx.said(SCARLETT, "unplugged")


@extended
def test_cards_are_listed_and_found(desktop, live, warpfx):
    rows = warpfx.json("list devices")["devices"]
    assert [list(row.values()) for row in rows] == [
        [0, "speakers", "PipeWire", 0, 2, RATE, None],
        [1, "microphone", "PipeWire", 2, 0, RATE, None],
        [2, SCARLETT, "PipeWire", 0, 2, RATE, "output"],
        [3, SCARLETT, "PipeWire", 2, 0, RATE, "input"]]
    for words, source, sink in [(f"--device '{SCARLETT}'", "usb.in", "usb.out"),
                                ("--driver pipewire --input 1 --output usb.out", "microphone",
                                 "usb.out")]:
        rig = live(words)
        wait_for_wires(desktop, source, sink)
        rig.interrupt()
    warpfx.refuses("live --in-channels 3", "2 inputs")
    warpfx.refuses("live --driver jack", "no JACK server")
    warpfx.refuses("live --driver portaudio --device scarlett", "no sound card")

    rig = live("--no-connect --channels 6")
    assert len(desktop.ports("warpfx.in", "in")) == 6 and not desktop.links()


@extended
def test_a_loop_is_never_made(pipewire, warpfx):
    pipewire.plug("speakers")
    warpfx.refuses("live", "no sound card with an input")
    pipewire.plug("echo", kind="Source/Virtual")
    pipewire.choose("echo", "source")
    pipewire.ask("pw-link", "speakers:monitor_FL", "echo:input_FL")
    warpfx.refuses("live", "'echo' hears 'speakers'", "loop")


@extended
def test_an_input_is_not_mixed_and_the_rate_is_the_graphs(desktop, live):
    desktop.force("rate", 44100)
    desktop.force("quantum", 2048)
    middle = sound.write("in.wav", sound.noise(44100, 2), 44100)[20000:30000, 1]

    def hears_input_2():
        rig = live("--in-channels 2 --replace --record wet.wav", wrapper=URGENT)
        player = desktop.play("in.wav", "0")
        desktop.wait(lambda: len(desktop.ports("pw-play", "out")) == 2, "pw-play")
        desktop.ask("pw-link", "pw-play:output_FR", "usb.in:input_FR")
        player.wait(30)
        assert rig.interrupt()["rate"] == 44100
        wet = sound.read("wet.wav")[:, 0]
        return any(np.array_equal(wet[at:at + len(middle)], middle)
                   for at in np.flatnonzero(wet == middle[0]))

    assert any(hears_input_2() for _ in range(TRIES))


@extended
@pytest.mark.parametrize("rate", [RATE, 44100])
def test_a_file_is_played_whole_at_any_rate(desktop, warpfx, rate):
    dry, ir = sound.write("in.wav", sound.noise(9000, 2), rate), hall(3000, 2, rate)
    warpfx.run(f"live --sync --rate {rate} --play in.wav --record wet.wav convolve ir=hall.wav")
    sound.assert_same(sound.read("wet.wav"), sound.convolve(dry, ir))


@extended
@pytest.mark.parametrize("pipewire", ["unpacked"], indirect=True)
def test_pipewires_own_libjack_is_no_jack_server(desktop, live, warpfx):
    libraries = desktop.variables["LD_LIBRARY_PATH"]
    warpfx.env["LD_LIBRARY_PATH"] = f"{libraries}/pipewire-0.3/jack:{libraries}"
    for words in ["", "--device scarlett"]:
        rig = live(words)
        rig.interrupt()
        warpfx.said("PipeWire client")

    rig = live(f"--driver jack --input '{SCARLETT}'")
    desktop.wait(lambda: desktop.targets("usb.in") == {"warpfx"}
                 and desktop.targets("warpfx") == {"usb.out"}, "the wires")
    desktop.force("rate", 44100)
    rig.wait_for("planned again for a rate of 44100 Hz")
    assert rig.interrupt()["device_latency_ms"] < 100
    warpfx.said(f"output: {SCARLETT} (JACK)")


@extended
def test_it_starts_with_neither_servers_library(warpfx):
    known = os.popen("/sbin/ldconfig -p").read()
    paths = re.findall(r"lib(?:jack|pipewire-0.3)\.so\.0 .* => (.+)", known)
    assert len(paths) >= 2
    hide = "".join(f"mount --bind /dev/null {Path(path).resolve()} && " for path in paths)
    wrapper = [*WITH_OWN_MOUNTS, hide + 'exec "$@"', "sh"]
    warpfx.refuses("live --driver jack", "cannot use JACK", "install", wrapper=wrapper)
    warpfx.refuses("live --sink", "cannot use PipeWire", "install", wrapper=wrapper)


@extended
@pytest.mark.parametrize("pipewire", ["installed"], indirect=True)
def test_rtkit_is_asked_for_the_audio_thread_and_the_workers(pipewire, live, warpfx):
    """The real daemon needs root and polkit, and watches the whole machine."""
    address = f"unix:path={pipewire.folder}/bus"
    pipewire.start("dbus-daemon", "--session", "--address", address)
    pipewire.wait((pipewire.folder / "bus").exists, "D-Bus")
    log = Path("requests")
    pipewire.start("/usr/bin/python3", Path(__file__).with_name("rtkit_standin.py"), address, log)
    pipewire.wait(log.exists, "the stand-in")
    warpfx.env["DBUS_SYSTEM_BUS_ADDRESS"] = address

    pipewire.plug("speakers")
    hall(3 * RATE)
    as_a_user = ["prlimit", "--rtprio=0"]
    if os.geteuid() == 0:
        as_a_user += ["setpriv", "--bounding-set=-sys_nice", "--inh-caps=-sys_nice"]
    rig = live("--sink --threads 2 convolve ir=hall.wav", wrapper=as_a_user)
    names = {task.name: (task / "comm").read_text().strip()
             for task in Path(f"/proc/{rig.process.pid}/task").iterdir()}
    audio, *workers = [line.split() for line in log.read_text().splitlines()]
    assert audio[0] in names.keys() - {str(rig.process.pid)} and audio[1] == "20"
    assert workers and sorted(workers) == sorted(
        [thread, "19"] for thread, name in names.items() if name == "warpfx-worker")
    assert "real-time priority" not in rig.messages

    rig.process.send_signal(signal.SIGXCPU)
    rig.interrupt()
    warpfx.said("gave up real-time priority")
