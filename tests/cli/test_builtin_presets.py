"""The presets that are built in: how they are found, and their levels by libebur128."""

from pathlib import Path

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import sound
from loudness import loudness

pytestmark = pytest.mark.acoustics
FOLDER = Path(__file__).resolve().parents[2] / "presets"
NAMES = sorted(path.stem for path in FOLDER.glob("*.yaml"))
# These are for speakers or headphones, and have tests of their own.
FOR_PLAYBACK = {"crossfeed", "two-way", "virtual-surround"}
NEED_FILES = {"guitar-rig"}  # test_amp.py gives them
FOR_DELIVERY = {"podcast"}  # which leaves its level to --loudness; see test_loudness.py
SOUNDS = [name for name in NAMES if name not in FOR_PLAYBACK | NEED_FILES | FOR_DELIVERY]
LIMITED = {"ambience", "chamber", "drum-room", "headphone-guitar"}
SIGNAL = sound.noise(4000)


def gain_lu(warpfx, name, dry, rate):
    wet = warpfx.render(dry, f"--preset {name} --tail none --backend cpu", rate)
    assert not warpfx.warnings and np.abs(wet).max() < 1
    return loudness(wet, rate) - loudness(dry, rate)


def test_all_are_listed_with_a_description(warpfx):
    rows = warpfx.json("list presets")["presets"]
    assert [row["name"] for row in rows] == NAMES and len(NAMES) >= 12 and "hall" in NAMES
    table = warpfx.text("list presets")
    for row in rows:
        assert row["path"] is None and 20 < len(row["description"]) <= 80
        assert row["description"] in table


def test_a_printed_preset_is_its_source_and_sounds_the_same(warpfx):
    text = warpfx.text("info hall")
    assert text == (FOLDER / "hall.yaml").read_text() == warpfx.json("info hall")["text"]
    Path("mine.yaml").write_text(text)
    built_in = warpfx.render(SIGNAL, "--preset hall --tail none")
    assert (warpfx.render(SIGNAL, "--preset mine.yaml --tail none") == built_in).all()
    warpfx.refuses("check --preset cathedrale", "did you mean 'cathedral'")


def test_the_users_own_comes_first_but_is_not_what_is_printed(warpfx):
    own = Path("config/warpfx/presets/hall.yaml").absolute()
    own.parent.mkdir(parents=True)
    own.write_text("description: Mine\nchain: [{effect: gain, level: -20dB}]")
    sound.assert_same(warpfx.render(SIGNAL, "--preset hall"), SIGNAL / 10)
    rows = [row for row in warpfx.json("list presets")["presets"] if row["name"] == "hall"]
    assert rows == [{"name": "hall", "description": "Mine", "path": str(own)}]
    assert warpfx.text("info hall") == (FOLDER / "hall.yaml").read_text()


def test_set_changes_one(warpfx):
    got = warpfx.render(SIGNAL, "--preset hall --tail none --set send.wet=off --set send.dry=-20dB")
    sound.assert_same(got, SIGNAL * [0.1, 0.1])


@pytest.mark.parametrize("name", SOUNDS)
def test_latency_is_a_limiters_or_none(warpfx, name):
    plan = warpfx.json(f"check --preset {name} --backend cpu --latency-budget 2ms")
    assert plan["latency_frames"] == (82 if name in LIMITED else 0)
    assert "send" in [effect["id"] for effect in plan["effects"]]


@pytest.mark.parametrize("rate, channels", [(8000, 1), (16000, 1), (96000, 2)])
@pytest.mark.parametrize("name", SOUNDS)
def test_noise_with_the_spectrum_of_speech_keeps_its_loudness(warpfx, name, rate, channels):
    band = butter(1, [150, 800], "bandpass", fs=rate, output="sos")
    dry = sosfilt(band, sound.noise(rate // 2, channels), axis=0)
    dry *= sound.factor(-20 - loudness(dry, rate))
    assert abs(gain_lu(warpfx, name, dry, rate)) < 1.6


@pytest.mark.parametrize("name", SOUNDS)
def test_recordings_keep_their_loudness_and_do_not_clip(warpfx, recordings, name):
    gains = []
    for path in Path("audio/dry").iterdir():
        rate = warpfx.json(f"info {path}")["rate"]
        gains.append(gain_lu(warpfx, name, sound.read(path)[:2 * rate], rate))
    assert abs(np.mean(gains)) < 0.75
