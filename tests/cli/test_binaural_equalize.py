"""binaural's equalization: a flat diffuse field, the bass, and the cues that must not change."""

import netCDF4
import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import heads

pytestmark = pytest.mark.acoustics
SEVEN_ONE = 0x63F
CENTRE, LFE = 2, 3
BIN_HZ = 10  # of heads.responses()


def thirds_db(power, top_hz=12000):
    """The mean of each third of an octave, from 30 Hz up."""
    hz = np.arange(len(power)) * BIN_HZ
    return np.array([10 * np.log10(power[abs(hz / centre - 1) < 0.12].mean())
                     for centre in np.geomspace(30, top_hz, 27)])


def spectra(warpfx, words="", rate=44100):
    return np.fft.rfft(heads.responses(warpfx, SEVEN_ONE, words, rate))


@pytest.fixture(scope="module")
def measured_field():
    """The default head's directions are evenly spread, so their plain mean will do."""
    with netCDF4.Dataset("/usr/share/libmysofa/default.sofa") as file:
        return np.mean(abs(np.fft.rfft(file["Data.IR"][:], 44100 // BIN_HZ))**2, axis=(0, 1))


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000, 96000, 192000])
def test_the_default_heads_diffuse_field_is_flat(warpfx, measured_field, rate):
    on, off = (np.mean(abs(np.delete(spectra(warpfx, words, rate), LFE, 0))**2, axis=(0, 1))
               for words in ("", "equalize=off"))
    bins = min(len(on), len(measured_field))
    levels = thirds_db(measured_field[:bins] * on[:bins] / off[:bins], min(12000, 0.4 * rate))
    assert np.ptp(levels) < 1.2


def test_the_bass_is_kept_and_the_lfe_is_as_the_centre(warpfx):
    got = spectra(warpfx)
    both_ears_db = 10 * np.log10(np.sum(abs(got[:, :, 2:21])**2, axis=1))
    assert abs(both_ears_db).max() < 1
    assert got[LFE] == pytest.approx(got[CENTRE], abs=1e-5)


def test_the_ears_differ_as_they_were_measured_to(warpfx):
    on, off = (np.delete(spectra(warpfx, words), LFE, 0) for words in ("", "equalize=off"))
    change = on[:, 0] / on[:, 1] / (off[:, 0] / off[:, 1])
    hz = np.arange(change.shape[1]) * BIN_HZ
    assert abs(change[:, (hz >= 1000) & (hz <= 7000)] - 1).max() < 0.05
    low = (hz >= 200) & (hz <= 1000)
    assert abs(20 * np.log10(abs(change[:, low]))).max() < 1
    assert abs(np.angle(change[:, low]) / (2 * np.pi * hz[low])).max() < 50e-6


@pytest.mark.parametrize("rate", [44100, 48000])
def test_it_adds_no_latency(warpfx, rate):
    on, off = (warpfx.json(f"check --rate {rate} --latency-budget 1ms binaural {words}")
               for words in ("", "equalize=off"))
    assert on["latency_frames"] == off["latency_frames"]
    on, off = (abs(heads.responses(warpfx, 0x4, words, rate)) for words in ("", "equalize=off"))
    assert on.argmax() <= off.argmax()


@pytest.mark.parametrize("cut_hz, noise, polarity", [(20, 0, 1), (150, 1e-3, -1), (400, 2e-3, 1)])
def test_a_sparse_head_measured_with_a_small_speaker_and_noise(warpfx, cut_hz, noise, polarity):
    """Eight evenly spaced directions, so the nearest to 7.1's speakers are all but the back."""
    directions = np.c_[np.arange(0, 360, 45), np.zeros(8)]
    sides = heads.unit_vectors(directions)[:, [1]] * [1, -1]
    arrivals = np.round(40 - 16 * sides)
    taps = polarity * (1 + 0.2 * sides[..., None]) * (np.arange(512) == arrivals[..., None])
    taps = sosfilt(butter(4, cut_hz, "highpass", fs=48000, output="sos"), taps)
    taps += 4 * sosfilt(butter(1, [2000, 3500], "bandpass", fs=48000, output="sos"), taps)
    taps += np.random.default_rng(0).normal(0, noise, taps.shape)
    heads.write("head.sofa", directions, taps)

    got = np.delete(spectra(warpfx, "sofa=head.sofa", 48000), LFE, 0)
    assert abs(thirds_db(np.sum(abs(got)**2, axis=1).mean(axis=0))).max() < 1.5
    bass = got[:, :, 50 // BIN_HZ]
    assert abs(10 * np.log10(np.sum(abs(bass)**2, axis=1))).max() < 1
    lead_frames = np.angle(bass[:, 0] / bass[:, 1]) / (2 * np.pi * 50) * 48000
    assert lead_frames == pytest.approx(np.diff(arrivals)[[1, 7, 0, 3, 5, 2, 6], 0], abs=2)
    assert abs(bass.sum()) > 0.99 * abs(bass).sum()


def test_a_crowd_of_measurements_counts_as_the_area_that_it_covers(warpfx):
    crowd = np.c_[np.linspace(179, 181, 200), np.zeros(200)]
    directions = np.vstack([heads.RING, crowd])
    taps = heads.panned(directions)
    taps[len(heads.RING):, :, 5] = 0.5  # dull
    heads.write("head.sofa", directions, taps)
    assert np.ptp(thirds_db(abs(spectra(warpfx, "sofa=head.sofa", 48000)[0, 0])**2)[12:]) < 0.3
