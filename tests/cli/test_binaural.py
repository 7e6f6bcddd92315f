"""binaural, held against the measurements in its SOFA file as libmysofa reads them."""

import ctypes
from pathlib import Path

import numpy as np
import pytest

import heads
import sound

pytestmark = pytest.mark.acoustics
SYSTEM_SOFA = Path("/usr/share/libmysofa/default.sofa")
RATE = 44100  # of both files
LFE = None
AZIMUTHS = {1: [0], 2: [30, -30], 6: [30, -30, 0, LFE, 110, -110],
            8: [30, -30, 0, LFE, 135, -135, 90, -90]}
LEVEL_BAND = np.geomspace(100, 10000, 1000)


def measurements(path):
    """Frames by ears for each azimuth, through libmysofa's own search."""
    library = ctypes.CDLL("libmysofa.so.1")
    library.mysofa_open_no_norm.restype = ctypes.c_void_p
    frames, status = ctypes.c_int(), ctypes.c_int()
    head = ctypes.c_void_p(library.mysofa_open_no_norm(
        bytes(path), ctypes.c_float(RATE), ctypes.byref(frames), ctypes.byref(status)))
    assert status.value == 0
    found = {}
    for azimuth in (0, 30, -30, 90, -90, 110, -110, 135, -135):
        place = 1.4 * np.exp(1j * np.radians(azimuth))
        ears, delays = np.zeros((2, frames.value), np.float32), np.zeros((2, 1), np.float32)
        library.mysofa_getfilter_float_nointerp(
            head, *map(ctypes.c_float, (place.real, place.imag, 0)),
            *(ctypes.c_void_p(row.ctypes.data) for row in (*ears, *delays)))
        assert not delays.any()
        found[azimuth] = ears.T.astype(float)
    library.mysofa_close(head)
    return found


@pytest.fixture(scope="module")
def system_head():
    return measurements(SYSTEM_SOFA)


def pink_power(ears, rate):
    return np.mean([np.sum(abs(sound.response(ears, hz, rate)) ** 2) for hz in LEVEL_BAND])


def check_speakers(warpfx, head, channels, words):
    gain = 1 / np.sqrt(pink_power(np.hstack([head[30], head[-30]]), RATE) / 2)
    lfe = np.sqrt(0.5) * sound.impulse(len(head[0]), at=abs(head[0][:, 0]).argmax()) * [1, 1]
    ir = np.hstack([lfe if at is LFE else gain * head[at] for at in AZIMUTHS[channels]])
    signal = sound.noise(1000, channels)
    # The level is integrated over other frequencies here.
    sound.assert_same(warpfx.render(signal, f"binaural equalize=off {words}", RATE),
                      sound.convolve_matrix(signal, ir), -70)


@pytest.mark.parametrize("channels", AZIMUTHS)
def test_each_channel_sounds_from_its_speaker(warpfx, system_head, channels):
    check_speakers(warpfx, system_head, channels, "")


def test_a_named_file(warpfx, recordings):
    path = Path("audio/ir/mit-kemar-normal-pinna.sofa")
    check_speakers(warpfx, measurements(path), 8, f"sofa={path}")


def test_left_speakers_are_earlier_and_louder_in_the_left_ear(warpfx):
    got = warpfx.render(np.kron(np.eye(8), sound.impulse(1000)), "binaural")
    for channel, side in [(0, 1), (1, -1), (4, 1), (5, -1), (6, 1), (7, -1)]:
        near, far = got[1000 * channel:1000 * channel + 500, ::side].T
        lead_ms = (np.correlate(far, near, "full").argmax() - 499) / 48
        assert 0.2 < lead_ms < 0.8
        assert near @ near > 4 * (far @ far)


@pytest.mark.parametrize("words", ["binaural", "binaural equalize=off"])
@pytest.mark.parametrize("rate", [32000, 48000, 96000])
def test_the_level_is_the_same_at_any_rate(warpfx, rate, words):
    left = np.hstack([sound.impulse(rate // 50, at=rate // 100), np.zeros((rate // 50, 1))])
    assert pink_power(warpfx.render(left, words, rate), rate) == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("mask, directions", [
    (0x1, [0]),
    (0xF, [30, -30, 0, 0]),
    (0x33, [30, -30, 110, -110]),
    (0x107, [30, -30, 0, 180]),
    (0x607, [30, -30, 0, 110, -110]),
    (0x3F, [30, -30, 0, 0, 110, -110]),
    (0x60F, [30, -30, 0, 0, 110, -110]),
    (0x70F, [30, -30, 0, 0, 180, 110, -110]),
    (0x3FFFF, [30, -30, 0, 0, 135, -135, 15, -15, 180, 90, -90, 90j, 45 + 30j, 30j, -45 + 30j,
               135 + 30j, 180 + 30j, -135 + 30j]),
])
def test_the_channel_mask_places_the_speakers(warpfx, mask, directions):
    """Elevations are imaginary. In this head, each direction has a delay of its own."""
    grid = [(at, up) for at in range(-175, 181, 5) for up in (0, 30)] + [(0, 90)]
    heads.write("head.sofa", grid, delays=np.arange(len(grid))[:, None] * [1, 1])
    got = heads.responses(warpfx, mask, "sofa=head.sofa")[:, 0]
    delays = abs(got).argmax(axis=1) - got.shape[1] // 2 - 4
    assert [complex(*grid[delay]) for delay in delays] == directions
    assert "nearest" not in warpfx.messages


def test_a_speaker_between_two_measurements_is_mirrored(warpfx):
    heads.write("head.sofa", np.c_[np.arange(0, 360, 20), np.zeros(18)])
    left, right = heads.responses(warpfx, 0x3, "sofa=head.sofa")
    sound.assert_same(left.T, right[::-1].T)


def test_a_speaker_far_from_any_measurement_is_named(warpfx):
    heads.write("head.sofa")
    heads.responses(warpfx, 0x803, "sofa=head.sofa")
    assert warpfx.messages.count("nearest") == 1
    warpfx.said("90 degrees", "elevation 90")


def test_channels_that_are_not_speakers_are_refused(warpfx):
    signal = sound.noise(10, 4)
    heads.write_wave("in.wav", signal, 0, guid=heads.B_FORMAT_GUID)
    warpfx.refuses("render in.wav out.wav binaural", "B-format")
    heads.write_wave("in.wav", signal, 0x3)
    warpfx.refuses("render in.wav out.wav binaural", "channel 3 of 4 has no speaker")


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_back_ends_agree(warpfx, backend):
    signal = sound.noise(1000, 6)
    want = warpfx.render(signal, "binaural --backend reference")
    sound.assert_same(warpfx.render(signal, f"binaural --backend {backend}"), want)


@pytest.mark.parametrize("channels, words, mentions", [
    (9, "", ["channel 1 of 9", "channel mask"]),
    (2, "sofa=absent.sofa", ["absent.sofa", "No such file"]),
    (2, "sofa=in.wav", ["in.wav", "not a SOFA file"]),
    (2, "sofa=cut.sofa", ["cut.sofa", "damaged"]),
    (2, "sofa=empty.sofa", ["empty.sofa", "not a SOFA file"]),
    (2, "sofa=.", ["not a SOFA file"]),
    (2, "sofa=a.sofa sofa=b.sofa", ["more than once"]),
])
def test_refusals(warpfx, channels, words, mentions):
    sound.write("in.wav", sound.noise(10, channels))
    Path("cut.sofa").write_bytes(SYSTEM_SOFA.read_bytes()[:500000])
    Path("empty.sofa").touch()
    warpfx.refuses(f"render in.wav out.wav binaural {words}", *mentions)
