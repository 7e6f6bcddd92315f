"""`warpfx info FILE`: levels, and the acoustics of an IR, beside mathematics and pyrato."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import rooms
import sound
from sound import RATE

PYRATO = Path(__file__).resolve().parents[2] / "build/pyrato/bin/python"
OCTAVES_HZ = [63, 125, 250, 500, 1000, 2000, 4000, 8000, 16000]
TIMES, CLARITIES = ["t30_seconds", "t20_seconds", "edt_seconds"], ["c50_db", "c80_db"]


def info(warpfx, signal, options="", rate=RATE):
    sound.write("in.wav", signal, rate)
    return warpfx.json(f"info in.wav {options}")


def clarity_db(t60, seconds):
    return 10 * np.log10(10 ** (6 * seconds / t60) - 1)


def even_decay(t60, seconds):
    """Random signs, so that its energy is exactly exponential."""
    frames = np.arange(round(seconds * RATE))
    return 0.5 * np.random.default_rng(0).choice([-1, 1], len(frames)) * 10 ** (
        -3 * frames / (t60 * RATE))


def test_levels_of_a_tone_that_peaks_between_its_samples(warpfx):
    frames = np.arange(RATE)
    tone = 0.5 * np.sin(np.pi / 2 * frames + np.pi / 4) * np.minimum(1, frames / 480)
    facts = info(warpfx, tone * np.minimum(1, frames[::-1] / 480))
    assert facts["peak_db"] == pytest.approx(-9.03, abs=0.01)
    assert facts["true_peak_db"] == pytest.approx(-6.02, abs=0.15)
    assert facts["ir"] is None
    # BS.1770 is calibrated so: 997 Hz at full scale in one channel is -3.01 LUFS.
    sound.write("in.wav", np.tile(sound.sine(997, RATE), 2))
    warpfx.run("info -", stdin=Path("in.wav").read_bytes())
    assert re.search(rb"^peak +-12.04 dBFS\ntrue peak -12.0\d dBTP\nloudness +-12.[01] LUFS$",
                     warpfx.output, re.M)


def test_the_true_peak_is_found_at_a_high_rate_too(warpfx):
    tone = 0.5 * np.sin(np.pi / 2 * np.arange(2000) + np.pi / 4) * np.hanning(2000)
    sound.write("in.wav", tone, 192000)
    facts = warpfx.json("info in.wav")
    assert facts["true_peak_db"] == pytest.approx(-6.02, abs=0.15) and facts["lufs"] is None


def test_silence_has_no_levels(warpfx):
    facts = info(warpfx, np.zeros(RATE))
    assert [facts[key] for key in ("peak_db", "true_peak_db", "lufs", "ir")] == [None] * 4
    warpfx.refuses("info in.wav --ir", "in.wav", "silent")
    warpfx.refuses("info gain --report page.html", "--report", "'gain'", status=2)


def test_an_even_decay(warpfx):
    decay = np.pad(even_decay(0.5, 0.8), (240, 0))
    ir, silent = info(warpfx, np.transpose([decay, 0 * decay]))["ir"]
    assert silent is None and ir["unreliable"] == []
    assert (ir["onset_frame"], ir["onset_seconds"]) == (240, 0.005)
    assert ir["gain_db"] == pytest.approx(10 * np.log10(np.sum(decay**2)), abs=1e-4)
    assert [ir[key] for key in TIMES] == pytest.approx([0.5] * 3, rel=1e-4)
    assert [ir[key] for key in CLARITIES] == pytest.approx(
        [clarity_db(0.5, 0.05), clarity_db(0.5, 0.08)], abs=1e-3)
    assert re.search(r"^all +\+26.4 dB +0.500 s +0.500 s +0.500 s +\+4.7 dB +\+9.1 dB",
                     warpfx.text("info in.wav"), re.M)


def test_each_octave_has_its_own_decay(warpfx):
    t60s = np.linspace(2, 1, len(OCTAVES_HZ))
    seconds = np.arange(2 * RATE) / RATE
    ir = sum(np.cos(2 * np.pi * hz * seconds) * 10 ** (-3 * seconds / t60)
             for hz, t60 in zip(OCTAVES_HZ, t60s))
    assert info(warpfx, ir / 10)["ir"] is None  # a chord
    octaves = warpfx.json("info in.wav --ir")["ir"][0]["octaves"]
    assert [band["hz"] for band in octaves] == OCTAVES_HZ
    for band, t60 in zip(octaves, t60s):
        assert [band[key] for key in TIMES] == pytest.approx([t60] * 3, rel=0.02)
        # Cutting a tone in two spreads some of it out of its octave.
        assert [band[key] for key in CLARITIES] == pytest.approx(
            [clarity_db(t60, 0.05), clarity_db(t60, 0.08)], abs=0.5)


def test_one_tap_has_a_gain_and_nothing_reliable(warpfx):
    [ir] = info(warpfx, 0.5 * sound.impulse(1000, 10), rate=16000)["ir"]
    assert [band["hz"] for band in ir["octaves"]] == OCTAVES_HZ[:7]
    for band in [ir, *ir["octaves"]]:
        assert band["gain_db"] == pytest.approx(-6.02, abs=0.01)
        assert band["unreliable"] == TIMES + CLARITIES


@pytest.mark.parametrize("range_db, unreliable", [
    (50, []), (40, TIMES[:1]), (30, TIMES[:2]), (15, TIMES + CLARITIES)])
def test_noise_is_left_out_and_marks_what_it_spoils(warpfx, range_db, unreliable):
    decay = even_decay(0.5, 1.5)
    [ir] = info(warpfx, decay + rooms.hiss(len(decay), -6 - range_db), "--ir")["ir"]
    assert ir["range_db"] == pytest.approx(range_db, abs=1)
    assert ir["unreliable"] == unreliable
    for key in set(TIMES) - set(unreliable):
        assert ir[key] == pytest.approx(0.5, rel=0.03)
    assert unreliable[3:] or ir["c80_db"] == pytest.approx(clarity_db(0.5, 0.08), abs=0.2)
    last_row = re.search("^all .*", warpfx.text("info in.wav --ir"), re.M)[0]
    assert last_row.count("?") + last_row.count(" - ") == len(unreliable)


@pytest.mark.parametrize("seconds, fade_seconds, tolerance_db", [
    (1.5, 0.15, 1), (1.5, 0.7, 3), (0.6, 0.2, 6)], ids=["short", "long", "from the noise on"])
def test_a_fade_out_does_not_hide_the_noise(warpfx, seconds, fade_seconds, tolerance_db):
    decay = even_decay(0.5, seconds)
    left = np.minimum(1, np.arange(len(decay))[::-1] / (fade_seconds * RATE))
    faded = (decay + rooms.hiss(len(decay), -6 - 50)) * np.sin(np.pi / 2 * left) ** 2
    [ir] = info(warpfx, faded, "--ir")["ir"]
    assert [ir["snr_db"], ir["range_db"]] == pytest.approx([50, 50], abs=tolerance_db)
    assert ir["t30_seconds"] == pytest.approx(0.5, rel=0.03)


@pytest.mark.parametrize("gap_seconds", [0.08, 0.2, 0.6])
def test_a_delayed_reverb_is_not_taken_for_a_fade_out(warpfx, gap_seconds):
    """It has no noise, and has fallen by 120 dB at its end."""
    direct = np.pad([0.5], (0, round(gap_seconds * RATE)))
    [ir] = info(warpfx, np.concatenate([direct, 0.01 * even_decay(0.4, 0.8)]), "--ir")["ir"]
    assert ir["snr_db"] > 120 and ir["range_db"] > 100


def test_other_sounds_are_not_taken_for_responses(warpfx):
    hit, seconds = even_decay(0.2, 0.25), np.arange(RATE) / RATE
    for other in [sound.noise(RATE), np.pad(sound.noise(4800), [(0, RATE), (0, 0)]),
                  np.tile(hit, 4), hit[::-1], np.sin(2000 * seconds) * 1e-3**seconds]:
        assert info(warpfx, other)["ir"] is None


def test_a_sound_too_long_for_an_ir_is_refused_at_once(warpfx):
    sound.write("in.wav", np.zeros(10), subtype="PCM_16")
    with open("in.wav", "r+b") as file:
        file.truncate(file.seek(0, 2) + 2**32)
    warpfx.run("info in.wav --ir", status=1)
    warpfx.said("in.wav", "349 s", "--ir")


@pytest.mark.extended
@pytest.mark.acoustics
def test_real_responses_beside_pyrato(warpfx, recordings):
    assert PYRATO.exists(), "./dev test extended installs it"
    paths = sorted(Path("audio/ir").glob("*.wav"))
    theirs = json.loads(subprocess.check_output(
        [PYRATO, Path(__file__).with_name("pyrato_figures.py"), *paths]))
    times, clarities = [], []
    for path in paths:
        for ours, other in zip(warpfx.json(f"info {path}")["ir"], theirs[str(path)], strict=True):
            for band in [ours, *ours["octaves"][:8]]:
                want = other[str(band.get("hz", 0))]
                times += [band[key] / want[key] - 1 for key in TIMES
                          if key not in band["unreliable"]]
                clarities += [band[key] - want[key] for key in CLARITIES
                              if key not in band["unreliable"]]
    print(f"{len(times)} times within {np.abs(times).max():.1%}, "
          f"{len(clarities)} clarities within {np.abs(clarities).max():.2f} dB")
    assert len(times) > 700 and np.abs(times).max() < 0.05
    assert len(clarities) > 500 and np.abs(clarities).max() < 0.5

    for name in "speech-female-48k.wav", "guitar-b4-48k.flac", "tabla-loop-44k.flac":
        assert warpfx.json(f"info audio/dry/{name}")["ir"] is None
