"""Changing the sound while it plays, by saving the preset and over OSC."""

import socket
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import sound
from rig import SETTLING_FRAMES
from sound import RATE

# One cycle of 200 Hz that crosses zero at no block's edge, where a cut would go unheard.
TONE = np.roll(sound.sine(200, 240), 4)
LOOPBACK = "127.0.0.1"


def preset(ir, more=""):
    return f"chain:\n  - effect: convolve\n    ir: {ir}\n{more}"


def save_in_place(text):
    Path("room.yaml").write_text(text)


def save_by_rename(text):
    Path("room.yaml.new").write_text(text)
    Path("room.yaml.new").rename("room.yaml")


def assert_no_click(rig, start):
    """Nothing above 4 kHz is louder than -35 dB, relative to the tone."""
    treble = sosfilt(butter(8, 4000, "highpass", fs=RATE, output="sos"), rig.take()[1], axis=0)
    assert np.abs(treble[start:]).max() <= sound.factor(-35) * TONE.max()


def start_room(rig, ir, words=""):
    """Plays the tone through room.yaml until it is steady, and returns the position."""
    sound.write("old.wav", ir)
    save_in_place(preset("old.wav"))
    rig.start(f"--sync --channels 1 --preset room.yaml {words}")
    rig.feed(TONE, 2)
    rig.play_on(len(ir) + SETTLING_FRAMES)
    return rig.position


@pytest.mark.parametrize("save", [save_in_place, save_by_rename])
def test_saving_the_preset_changes_the_sound_and_the_old_tail_rings_on(rig, save):
    # The old room is on the left alone, and the new one passes its input to the right. So the
    # right shows what the new room was fed, and the old one must have been fed all the rest.
    old = np.zeros((14401, 2))
    old[::4800, 0] = [1, 0.5, 0.25, 0.25]
    sound.write("new.wav", [[0.0, 1.0]])
    start = start_room(rig, old)
    save(preset("new.wav"))
    rig.wait_for("reloaded")
    rig.play_on(len(old))
    rig.assert_sounds_like([[0, 1]])

    fed, heard = rig.take()
    assert not heard[:start, 1].any()
    sound.assert_same(heard[:, 0], sound.convolve(fed - heard[:, 1:], old[:, 0])[:len(fed)])
    assert_no_click(rig, start)

    save(preset("new.wav", "    wet: -6dB\n"))
    rig.wait_for("reloaded")
    rig.assert_sounds_like([[0, sound.factor(-6)]])


@pytest.mark.parametrize("edit, mentions", [
    (preset("old.wav", "    wet: [-6dB\n"), ["room.yaml:"]),
    (preset("old.wav", "    wett: -6dB\n"), ["room.yaml:4", "'wett'"]),
    (preset("absent.wav"), ["absent.wav", "No such file"]),
], ids=["not YAML", "unknown key", "missing IR"])
def test_a_broken_edit_keeps_the_old_sound_until_it_is_mended(rig, edit, mentions):
    start_room(rig, [0.5])
    save_by_rename(edit)
    warning = rig.wait_for("warning: kept the old sound")
    for mention in mentions:
        assert mention in warning
    rig.settle()
    fed, heard = rig.take()
    sound.assert_same(heard, fed * [0.5, 0.5])

    save_by_rename(preset("old.wav", "    wet: -6dB\n"))
    rig.wait_for("reloaded")
    rig.assert_sounds_like([[0.5 * sound.factor(-6)] * 2])


def test_osc_changes_the_sound_with_no_click(rig, port, osc):
    sound.write("new.wav", [-1.0])
    Path("quiet.yaml").write_text("chain:\n  - {effect: gain, id: trim, level: -20dB}\n")
    start = start_room(rig, [0.5], f"--control {port}")
    for message, answer, gain in [
        ("/convolve/wet f -12", "convolve.wet=-12dB", 0.5 * sound.factor(-12)),
        ("/convolve/ir s new.wav", "convolve.ir=new.wav", -sound.factor(-12)),
        ("/bypass i 1", "bypass on", 1),
        ("/bypass i 0", "bypass off", -sound.factor(-12)),
        ("/preset s quiet.yaml", "loaded quiet.yaml", 0.1),
        ("/trim/level s 6dB", "trim.level=6dB", sound.factor(6)),
    ]:
        osc(message)
        rig.wait_for(answer)
        rig.assert_sounds_like([[gain, gain]])
    assert_no_click(rig, start)


def test_built_in_presets_play_and_leave_no_file_watched(rig, port, osc):
    save_in_place("chain: [{effect: gain, level: -20dB}]")
    rig.start(f"--sync --channels 1 --preset hall --set send.wet=off --set send.dry=-6dB "
              f"--control {port}")
    rig.feed(TONE, 2)
    rig.assert_sounds_like([[sound.factor(-6)] * 2])
    osc("/preset s room.yaml")
    rig.wait_for("loaded room.yaml")
    osc("/preset s hall")
    rig.wait_for("loaded hall")
    save_in_place("chain: []")
    rig.play_on(RATE // 2)
    rig.assert_sounds_like([[sound.factor(-6)] * 2])


def test_bad_osc_is_a_warning_and_changes_nothing(rig, port, osc):
    start_room(rig, [0.5], f"--control {port}")
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"hello", (LOOPBACK, port))
    assert "warning" in rig.wait_for("not OSC")
    for message, mention in [
        ("/reverb/wet f -12", "'reverb'"),
        ("/convolve/wet s loud", "'loud'"),
        ("/convolve/dry ff 1 2", "one value"),
        ("/convolve/ir s absent.wav", "absent.wav"),
        ("/preset s absent.yaml", "absent.yaml"),
    ]:
        osc(message)
        assert mention in rig.wait_for(f"warning: OSC: ignored {message.split()[0]}")
    rig.settle()
    fed, heard = rig.take()
    sound.assert_same(heard, fed * [0.5, 0.5])
    rig.interrupt()


def network_addresses(process):
    """The local ends of a process's sockets, in the kernel's hexadecimal."""
    held = {link.resolve().name for link in Path(f"/proc/{process.pid}/fd").iterdir()}
    rows = [line.split() for table in Path("/proc/net").glob("[ut][dc]p*")
            for line in table.read_text().splitlines()[1:]]
    return [row[1] for row in rows if f"socket:[{row[9]}]" in held]


def test_osc_listens_on_loopback_only(rig, port, warpfx):
    rig.start(f"--sync --control {port}")
    assert network_addresses(rig.process) == [f"0100007F:{port:04X}"]
    warpfx.refuses(f"live --control {port}", str(port), "in use")


def test_nothing_listens_unless_asked(rig):
    rig.start("--sync")
    assert network_addresses(rig.process) == []
