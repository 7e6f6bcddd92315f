"""`warpfx measure` through a real JACK server, into a simulated room that is another client."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rooms
import sound
from docs.manual import handed_to
from jack_server import TIED, end, wait_until

PERIOD = 4096
MEASURE = f"measure ir.wav --device room --sync {rooms.BRIEF}"
BRIEFEST = "--duration 1s --pause 0.25s"
PEAK = sound.factor(-18)


@pytest.fixture
def room(warpfx, server):
    def start(ir, speakers=1, **flaws):
        server.run(PERIOD)
        sound.write("truth.wav", ir, subtype="DOUBLE")
        # SIGTERM is blocked from the start, so that no thread of numpy's or JACK's takes it.
        client = subprocess.Popen(
            [*TIED, "--block-signal=TERM", sys.executable, Path(__file__).with_name("jack_room.py"),
             "truth.wav", str(speakers), *(f"{name}={value}" for name, value in flaws.items())],
            env=server.env, stdout=subprocess.PIPE)
        server.clients.append(client)
        assert client.stdout.readline() == b"ready\n"
        return client

    return start


def error_db(ir):
    db = rooms.error_db(sound.read("ir.wav"), ir)
    print(f"error from 40 Hz to 16 kHz: {db:.1f} dB")
    return db


def played(client):
    end(client)
    return sound.read("played.wav")


def left_behind():
    return list(Path().glob("ir*"))


def test_a_room_is_recovered(warpfx, room):
    ir = rooms.room(delay=300)
    client = room(ir, hurries=5.4)
    result = warpfx.json(MEASURE)
    assert error_db(ir) < -80 and not warpfx.warnings
    # JACK delays a loop by a period, and the simulation by half again as much as its slack.
    assert result["delay_seconds"] * sound.RATE == pytest.approx(PERIOD + 384 + 300)
    assert result["clock_ppm"] == 0
    assert np.argmax(np.abs(sound.read("ir.wav"))) == sound.RATE // 1000

    heard = np.trim_zeros(played(client)[:, 0])
    assert np.abs(heard).max() == pytest.approx(PEAK, rel=1e-3)
    assert np.abs(heard[:sound.RATE // 3]).max() < PEAK / 15  # it starts quietly

    warpfx.run(f"measure again.wav --sweep {result['sweep']} --recording {result['recording']}")
    assert np.array_equal(sound.read("again.wav"), sound.read("ir.wav"))


@pytest.mark.extended
@pytest.mark.parametrize("flaws, limit_db", [
    ({"noise_db": -81}, -58),  # 60 dB under the sweep
    ({"distorts_at": PEAK}, -58),
    ({"ppm": 100}, -80),
], ids=["noise", "distortion", "clocks"])
def test_a_room_is_recovered_in_spite_of(warpfx, room, flaws, limit_db):
    ir = rooms.room()
    room(ir, hurries=5.4, **flaws)
    result = warpfx.json(MEASURE)
    assert error_db(ir) < limit_db and not warpfx.warnings
    assert result["clock_ppm"] == pytest.approx(flaws.get("ppm", 0), abs=0.01)


@pytest.mark.extended
def test_the_listed_channels_are_taken_in_their_order(warpfx, room):
    paths = [rooms.room(0.1, seed, delay=50 * seed) for seed in range(6)]
    room(rooms.side_by_side(*paths), speakers=2, hurries=5.1)
    warpfx.run(f"measure ir.wav --device room --sync {BRIEFEST} "
               "--out-channels 2,1 --in-channels 3,1")
    assert error_db(rooms.side_by_side(*(paths[i] for i in (5, 3, 2, 0)))) < -80


@pytest.mark.extended
def test_it_stops_before_the_sweep_if_the_input_clips(warpfx, room):
    client = room(sound.impulse(1) * 200)
    warpfx.run(MEASURE, status=1)
    warpfx.said("'room' clips", "--level -28dB")
    assert np.abs(played(client)).max() < PEAK / 3 and not left_behind()


@pytest.mark.extended
def test_it_stops_early_if_the_input_hears_only_noise(warpfx, room):
    client = room(sound.impulse(1) * 0, noise_db=-50)
    warpfx.run("measure ir.wav --device room --sync --duration 60s", status=1)
    warpfx.said("does not hear", "--in-channels")
    assert len(played(client)) < 30 * sound.RATE and not left_behind()


@pytest.mark.extended
@pytest.mark.parametrize("pipewire", ["installed"], indirect=True)
def test_a_cable_between_two_of_pipewires_devices_is_one_tap(warpfx, pipewire):
    pipewire.plug("speakers")
    pipewire.plug("mic", kind="Source/Virtual", drives=False)
    pipewire.force("quantum", 8192)
    pipewire.ask("pw-link", "speakers:monitor_FR", "mic:input_FL")
    line = f"--output speakers --input mic --out-channels 2 {BRIEFEST} --block 8192"
    # PipeWire waits for nobody, so a machine that stands still spoils a run, which warpfx says.
    for _ in range(4):
        process = warpfx.start(f"measure ir.wav --replace {line}")
        messages = process.communicate()[1].decode()
        if "xrun" not in messages:
            break
    assert process.returncode == 0, messages
    assert error_db(sound.impulse(1)) < -80


@pytest.mark.extended
@pytest.mark.parametrize("outputs", [1, 2])
def test_the_manuals_commands(warpfx, room, outputs):
    [mono, true_stereo] = handed_to(__file__)
    paths = [rooms.room(0.1, seed) for seed in range(4)]
    Path("umik.txt").write_text("20 6\n20000 6\n")
    room(rooms.side_by_side(*paths), speakers=2, hurries=2.6 + 1.25 * outputs)
    command, want = [(mono, sound.factor(-6) * paths[0]),
                     (true_stereo, rooms.side_by_side(*paths))][outputs - 1]
    result = warpfx.json(f"{command.removeprefix('warpfx ')} --device room --sync {BRIEFEST}")
    assert rooms.error_db(sound.read(result["path"]), want) < -80


def test_ctrl_c_leaves_nothing_in_the_way_and_replaces_nothing(warpfx, server):
    server.run(PERIOD)
    earlier = {Path(name): name for name in ("ir.wav", "ir-sweep.wav", "ir-recording.wav")}
    for path, text in earlier.items():
        path.write_text(text)
    process = warpfx.start("measure ir.wav --sync --replace", TIED)
    wait_until(lambda: any(Path().glob("ir-recording.wav.*")), lambda: "the recording")
    process.send_signal(signal.SIGINT)
    warpfx.finish(process, -signal.SIGINT)
    assert {path: path.read_text() for path in left_behind()} == earlier


def test_what_cannot_work_is_refused_before_any_sound(warpfx, server):
    server.run(PERIOD)
    Path("mic.txt").write_text("20 1\n20000 2\n")
    warpfx.refuses("measure ir.wav --in-channels 9", "no input 9", "--in-channels")
    warpfx.refuses("measure ir.wav --out-channels 9", "no output 9", "--out-channels")
    warpfx.refuses("measure ir.wav --rate 44100", "--rate 48000")
    warpfx.refuses("measure ir.wav --calibration mic.txt --calibration mic.txt", "one for each",
                   status=2)
    Path("ir-recording.wav").write_text("an earlier one")
    warpfx.refuses("measure ir.wav", "ir-recording.wav", "--replace", status=2)
