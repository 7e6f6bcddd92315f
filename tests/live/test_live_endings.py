"""However it ends, the recording holds what was heard."""

import signal
import time
from pathlib import Path

import numpy as np
import pytest

import sound
from rig import SETTLING_FRAMES, hall
from sound import RATE

NOISE = sound.noise(RATE)
FADE_FRAMES = 480
TRIES = 3


def start_recording(rig):
    """Returns the IR, and how many frames have certainly been played."""
    ir = hall(6000, 2)
    rig.start("--sync --channels 1 --record wet.wav convolve ir=hall.wav")
    rig.feed(NOISE, 2)
    rig.play_on(len(ir) + SETTLING_FRAMES)
    return ir, rig.position


def recording_and_truth(result, ir):
    """Both from the feeder's first sample on."""
    wet = sound.read("wet.wav")
    assert len(wet) == result["frames"]
    assert [path.name for path in Path().glob("*wet*")] == ["wet.wav"]
    wet = wet[np.flatnonzero(wet.any(axis=1))[0]:]
    return wet, sound.convolve(np.resize(NOISE, len(wet)), ir)[:len(wet)]


def seconds_to_end_after(number, rig, server):
    ir, played = start_recording(rig)
    began = time.monotonic()
    server.disturb(number)
    result = rig.finish(status=1)
    seconds = time.monotonic() - began
    server.clear()

    assert "JACK server has stopped" in rig.messages.splitlines()[-1]
    wet, want = recording_and_truth(result, ir)
    assert len(wet) >= played
    sound.assert_same(wet, want)
    Path("wet.wav").unlink()
    return seconds


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL", "SIGSTOP"])
def test_a_lost_server_is_reported_within_two_seconds(rig, server, name):
    # A busy machine can only add time, so one quick run is proof. Every run must be correct.
    assert any(seconds_to_end_after(signal.Signals[name], rig, server) < 2 for _ in range(TRIES))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interruption_fades_out_and_keeps_the_recording(rig, name):
    ir, played = start_recording(rig)
    rig.process.send_signal(signal.Signals[name])
    wet, want = recording_and_truth(rig.finish(), ir)

    silent = np.flatnonzero(wet.any(axis=1))[-1] + 2
    assert silent - FADE_FRAMES >= played
    fade = np.clip((silent - 1 - np.arange(len(wet))) / FADE_FRAMES, 0, 1)
    sound.assert_same(wet, want * sound.columns(fade))
