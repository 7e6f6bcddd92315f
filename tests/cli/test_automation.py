"""Automation moves a key in straight lines, whatever the block, back end and command."""

from pathlib import Path

import numpy as np
import pytest

import sound
from batches import batch
from sound import RATE

SIGNAL = sound.noise(RATE // 2, 2)
POINTS = "100ms:-60dB,300ms:0dB,0.4s:-6dB"
GAIN = sound.columns(sound.factor(
    np.interp(np.arange(len(SIGNAL)) / RATE, [0.1, 0.3, 0.4], [-60, 0, -6])))


def assert_follows(got, gain=GAIN):
    """Sample by sample, so that the quiet start counts as much as the rest."""
    assert got.shape == SIGNAL.shape
    assert np.abs(got / gain - SIGNAL).max() <= 0.25 * sound.factor(-100)


@pytest.mark.parametrize("backend, block", [
    ("cpu", 1), ("cpu", 441), ("cpu", 65536), ("reference", 1000), ("cuda", 1000), ("cuda", 65536),
    ("opencl", 4096)])
@pytest.mark.parametrize("key", ["level", "wet"])
def test_a_level_is_straight_in_decibels(warpfx, key, backend, block):
    assert_follows(warpfx.render(
        SIGNAL, f"gain --automate gain.{key}={POINTS} --backend {backend} --block {block}"))


@pytest.mark.parametrize("late", ["limiter", "gain id=other backend=cuda"])
def test_the_times_are_those_of_the_sound_whatever_the_latency(warpfx, late):
    assert_follows(warpfx.render(SIGNAL, f"{late} gain --automate gain.level={POINTS} --block 999"))


def test_the_block_changes_nothing_in_effects_with_a_memory(warpfx):
    words = ("eq type=peak freq=200Hz gain=9dB delay time=20ms reverb lines=16 --tail none "
             "--automate eq.freq=0s:200Hz,0.4s:4kHz --automate delay.time=0.1s:20ms,0.3s:30ms "
             "--automate reverb.decay=0s:0.3s,0.5s:3s --backend cpu")
    first, *others = (warpfx.render(SIGNAL, f"{words} --block {block}") for block in (7, 512, 9999))
    for other in others:
        sound.assert_same(other, first)
    assert sound.residual_db(warpfx.render(SIGNAL, words.split("--automate")[0]), first) > -20


def test_a_preset_s_automation_gives_way_to_the_command_line(warpfx):
    Path("fade.yaml").write_text(f"chain: [{{effect: gain}}]\nautomation:\n  gain.level: {POINTS}")
    assert_follows(warpfx.render(SIGNAL, "--preset fade.yaml"))
    for change in "--automate gain.level=1s:-3dB", "--set gain.level=-3dB":
        assert_follows(warpfx.render(SIGNAL, f"--preset fade.yaml {change}"), sound.factor(-3))


def test_it_starts_again_when_a_file_is_redone_for_its_overs(warpfx):
    sound.write("in.wav", SIGNAL)
    result = warpfx.json("render in.wav out.wav gain wet=20dB --format pcm32 "
                         f"--automate gain.level={POINTS}")
    assert result["gain_db"] < -6
    assert_follows(sound.read("out.wav"), GAIN * sound.factor(20 + result["gain_db"]))


def test_each_file_of_a_batch_starts_at_time_0(warpfx):
    for name in "abc":
        sound.write(f"{name}.wav", SIGNAL)
    line = "--out-dir out a.wav b.wav c.wav gain --jobs 1 --automate gain.level="
    batch(warpfx, f"{line}0s:0dB,1s:-1dB")
    assert batch(warpfx, f"{line}{POINTS}")["rendered"] == 3
    for name in "abc":
        assert_follows(sound.read(f"out/{name}.wav"))


def test_ab_automates_the_side_that_runs_the_chain(warpfx):
    sound.write("in.wav", SIGNAL)
    Path("flat.yaml").write_text("chain: [{effect: gain}]")
    warpfx.run(f"ab in.wav --a-preset flat.yaml --preset flat.yaml --automate gain.level={POINTS} "
               "--difference difference.wav --block 4096")
    sound.assert_same(sound.read("difference.wav"), (GAIN - 1) * SIGNAL, -100)


@pytest.mark.parametrize("points, mention", [
    ("reverb.size=0s:5,1s:9", "size"), ("reverb.decay=1s:2s,0s:1s", "order"),
    ("reverb.decay=0:2s", "unit"), ("plate.decay=0s:2s", "'plate'")])
def test_wrong_points_are_refused(warpfx, points, mention):
    warpfx.refuses(f"check reverb --automate {points}", mention, status=2)
