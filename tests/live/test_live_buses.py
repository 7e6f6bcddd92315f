"""Further inputs from the card and from files, buses that are recorded, and automation."""

import os

import numpy as np
import pytest

import sound
from rig import SETTLING_FRAMES
from sound import RATE, factor


def test_a_bus_takes_other_inputs_of_the_card(rig):
    rig.start("--sync --in keys=4,3 mix bus=keys level=-6dB")
    assert "bus keys: system (JACK), channels 4,3" in rig.messages
    rig.feed(sound.noise(RATE, 4), 2)
    rig.settle()
    fed, heard = rig.take()
    sound.assert_same(heard, fed[:, :2] + factor(-6) * fed[:, [3, 2]])


def test_a_file_plays_beside_the_card_and_does_not_end_the_run(rig):
    bed = sound.write("bed.wav", sound.noise(1000))
    rig.start("--sync --channels 1 --in bed=bed.wav --record wet.wav mix bus=bed")
    rig.feed(sound.noise(RATE), 1)
    rig.assert_sounds_like([1.0])
    rig.interrupt()
    assert np.array_equal(sound.read("wet.wav")[:1001], sound.padded(bed, 1001))


def test_the_card_plays_beside_a_file(rig):
    sound.write("take.wav", np.zeros(60 * 8000), 8000)
    rig.start("--sync --play take.wav --in mic=1 mix bus=mic level=-6dB")
    rig.feed(sound.noise(RATE), 1)
    rig.assert_sounds_like([factor(-6)])


@pytest.mark.parametrize("take_frames", [1000, 9000])
def test_files_are_recorded_in_line_to_the_end_of_the_longest(rig, take_frames):
    take = sound.write("take.wav", sound.noise(take_frames))
    bed = sound.write("bed.wav", sound.noise(5000, 2))
    rig.start("--sync --play take.wav --in bed=bed.wav --record wet.wav --out in=di.wav "
              "--out loud=loud.wav take bus=bed gain level=20dB tap bus=loud take bus=in limiter")
    result = rig.finish()
    latency = result["added_latency_frames"]
    frames = max(take_frames, 5000) + latency
    assert latency > 0 and result["clipped"] == 0
    assert np.array_equal(sound.read("di.wav"), sound.padded(take, frames, latency))
    sound.assert_same(sound.read("wet.wav"), sound.read("di.wav"))
    sound.assert_same(sound.read("loud.wav"), sound.padded(10 * bed, frames, latency))


@pytest.mark.parametrize("sides", ["", "--a cpu --b cpu"])
def test_the_dry_take_is_kept_through_a_change_of_chain(rig, port, osc, sides):
    rig.start(f"--sync --channels 1 --out in=di.wav --control {port} {sides} gain level=-6dB")
    rig.feed(sound.noise(4 * RATE), 2)
    osc("/preset s slap-back")
    rig.wait_for("loaded slap-back")
    rig.settle()
    fed, _ = rig.take()
    rig.interrupt()
    dry = sound.read("di.wav")
    assert np.array_equal(dry[np.flatnonzero(dry)[0]:][:len(fed)], fed)


def test_what_would_spoil_a_file_is_refused(server, warpfx):
    server.run()
    sound.write("di.wav", [0.25])
    line = "live --sync --duration 10ms gain --out in=di.wav"
    warpfx.refuses(line, "di.wav", "exists", "--replace", status=2)
    warpfx.refuses(f"{line} --replace --record di.wav", "two outputs", status=2)
    for reader in "--play di.wav", "--in x=di.wav":
        warpfx.refuses(f"{line} --replace {reader}", "that the chain reads", status=2)
    warpfx.refuses(f"{line} --replace --in x=4,5", "no input 5", "--in x")
    warpfx.refuses(f"{line} --replace --in x=0", "--in", "from 1", status=2)
    warpfx.refuses(f"{line} --replace --out x=x.wav", "no bus 'x'", status=2)
    warpfx.run(f"{line} --replace")
    assert sound.read("di.wav").shape == (480, 2)
    assert sorted(os.listdir()) == ["alsa.conf", "di.wav"]


def test_automation_counts_from_the_first_frame(rig):
    take = sound.write("take.wav", sound.noise(SETTLING_FRAMES, 2))
    rig.start("--sync --play take.wav --record wet.wav gain "
              "--automate gain.level=10ms:-40dB,60ms:0dB")
    rig.finish()
    level_db = np.interp(np.arange(len(take)) / RATE, [0.01, 0.06], [-40, 0])
    sound.assert_same(sound.read("wet.wav"), take * sound.columns(factor(level_db)), -100)
