"""`crossover`, and eq's filters for speakers, against scipy."""

from pathlib import Path

import numpy as np
import pytest
from scipy import signal

import sound
from sound import RATE

BACKENDS = ["cpu", "reference"]
NOISE = sound.noise(3000, 2)
# Of the result against float64: the cpu path only rounds its output.
LIMIT_DB = -135


def extended(*cases):
    return [pytest.param(case, marks=pytest.mark.extended) for case in cases]


def butterworth(order, hz, kind, rate=RATE):
    return signal.butter(order, hz, kind, fs=rate, output="sos")


def linkwitz_riley(order, hz, kind, rate=RATE):
    return np.vstack([butterworth(order // 2, hz, kind, rate)] * 2)


def allpass(order, hz, rate=RATE):
    """With Butterworth's poles, and +1 at 0 Hz."""
    sections = butterworth(order, hz, "lowpass", rate)
    for section in sections:
        section[:3] = section[:2:-1] if section[5] else [section[4], 1, 0]
    return sections


def analogue(zeros, poles, hz):
    """From polynomials in an s that is j at `hz`."""
    return signal.tf2sos(*signal.bilinear(zeros, poles, 0.5 / np.tan(np.pi * hz / RATE)))


def filtered(sections, dry, frames):
    return signal.sosfilt(sections, sound.padded(np.float32(dry).astype(float), frames), axis=0)


def assert_is(warpfx, words, sections):
    for backend in BACKENDS:
        got = warpfx.render(NOISE, f"eq {words} --backend {backend}")
        assert not warpfx.warnings
        want = filtered(sections, NOISE, 2 * len(got))
        assert sound.residual_db(sound.padded(got, len(want)), want) < -120, backend
        assert sound.residual_db(got, want[:len(got)]) < LIMIT_DB, backend


@pytest.mark.parametrize("kind, hz", [("lowpass", 150), ("highpass", 9000)])
@pytest.mark.parametrize("order", [1, 3, *extended(4, 7, 16)])
def test_butterworth(warpfx, kind, hz, order):
    assert_is(warpfx, f"type={kind} freq={hz} order={order}", butterworth(order, hz, kind))


@pytest.mark.parametrize("kind, hz", [("lowpass", 9000), ("highpass", 150)])
@pytest.mark.parametrize("order", [4, 6, *extended(2, 8, 16)])
def test_linkwitz_riley(warpfx, kind, hz, order):
    assert_is(warpfx, f"type={kind} freq={hz} order={order} alignment=linkwitz-riley",
              linkwitz_riley(order, hz, kind))


@pytest.mark.parametrize("order", [1, 4])
def test_allpass(warpfx, order):
    assert_is(warpfx, f"type=allpass freq=700 order={order}", allpass(order, 700))


@pytest.mark.parametrize("gain", [-12, 6])
def test_first_order_shelves_have_half_their_gain_at_freq(warpfx, gain):
    r = sound.factor(gain / 2)
    keys = f"freq=400 gain={gain} order=1"
    assert_is(warpfx, f"type=lowshelf {keys}", analogue([1, r], [1, 1 / r], 400))
    assert_is(warpfx, f"type=highshelf {keys}", analogue([r, 1], [1 / r, 1], 400))


def test_the_linkwitz_transform_turns_one_box_into_another(warpfx):
    words = "type=linkwitz-transform freq=55 q=1.2 target_freq=25 target_q=0.6"
    assert_is(warpfx, words, analogue([1, 2.2 / 1.2, 2.2**2], [1, 1 / 0.6, 1], 25))
    box = warpfx.render(NOISE, f"eq {words} eq type=highpass freq=55 q=1.2")
    target = filtered(analogue([1, 0, 0], [1, 1 / 0.6, 1], 25), NOISE, len(box))
    assert sound.residual_db(box, target) < -90


def rows(sections, columns=range(6)):
    return " ".join("biquad=" + ",".join(f"{row[i]:.17g}" for i in columns) for row in sections)


def test_biquads_are_scipys_sections(warpfx):
    sections = signal.ellip(5, 1, 60, 3000, fs=RATE, output="sos")
    assert_is(warpfx, rows(-3 * sections), sections)
    assert_is(warpfx, rows(sections, [0, 1, 2, 4, 5]), sections)
    assert_is(warpfx, "biquad=0.5,-0.25,0.125,0,0", [[0.5, -0.25, 0.125, 1, 0, 0]])


def test_a_biquad_keeps_its_frequency_at_another_rate(warpfx):
    assert_is(warpfx, rows(butterworth(2, 900, "highpass", 96000)) + " file_rate=96kHz",
              butterworth(2, 900, "highpass"))


@pytest.mark.parametrize("words, mention", [
    ("eq biquad=1,0,0,0,0 biquad=1,0,0,-2,1", "biquad 2: the filter is unstable"),
    ("eq biquad=1,0,0,1.8,-0.81", "miniDSP"),
    ("eq biquad=1,0,0,0,0,0", "unstable"),
    ("eq biquad=1,0,0", "5 or 6 numbers"),
    ("eq biquad=1,0,0,0,0 order=4", "biquad cannot go with"),
    ("eq biquad=1,0,0,0,0 file=in.wav", "file cannot go with biquad"),
    ("eq type=lowpass order=3 alignment=linkwitz-riley", "even order"),
    ("eq alignment=linkwitz-riley", "type=lowpass"),
    ("eq type=notch order=4", "takes order 2"),
    ("eq type=lowshelf order=3", "takes order 1 or 2"),
    ("eq type=linkwitz-transform", "the limit is 60"),
    ("crossover at=24kHz", "half its rate"),
    ("crossover at=2kHz at=2000", "given twice"),
    ("crossover at=10;20;30;40;50;60;70;80", "the limit is 7"),
])
def test_what_cannot_be_is_refused(warpfx, words, mention):
    sound.write("in.wav", NOISE)
    warpfx.refuses(f"render in.wav out.wav {words}", mention)


@pytest.mark.parametrize("words, mention", [
    ("crossover", "at is required"),
    ("crossover at=1kHz order=6", "2, 4 or 8"),
    ("crossover at=12,500Hz", "no comma"),
    ("crossover at=80 at=2kHz --automate crossover.at=0s:80,1s:90", "only as one number"),
])
def test_what_is_mistyped_is_refused(warpfx, words, mention):
    warpfx.refuses(f"check {words}", mention, status=2)


@pytest.mark.parametrize("words, idle", [("type=lowpass order=4 q=2", "q does nothing"),
                                         ("target_freq=20", "do nothing to type=peak")])
def test_a_key_that_does_nothing_is_pointed_out(warpfx, words, idle):
    warpfx.impulse_response(f"eq {words}")
    warpfx.said(idle)


def bands_of(points, order, dry, frames, rate):
    """As a tree, which splits the highs again and again."""
    rest, bands = filtered([[1, 0, 0, 1, 0, 0]], dry, frames), []
    for hz in points:
        bands = [signal.sosfilt(allpass(order // 2, hz, rate), band, axis=0) for band in bands]
        bands.append(signal.sosfilt(linkwitz_riley(order, hz, "lowpass", rate), rest, axis=0))
        rest = signal.sosfilt(linkwitz_riley(order, hz, "highpass", rate), rest, axis=0)
        rest *= -1 if order == 2 else 1
    return np.hstack([*bands, rest])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("order", [2, 4, 8])
@pytest.mark.parametrize("points, rate", [pytest.param([2000], RATE, marks=pytest.mark.extended),
                                          ([20, 300, 19000], 192000)])
def test_the_bands_are_linkwitz_rileys_and_sum_flat(warpfx, points, rate, order, backend):
    words = "crossover " + " ".join(f"at={hz}" for hz in points) + f" order={order}"
    dry = np.array([[0.5, -0.25]])
    got = warpfx.render(dry, f"{words} --backend {backend} --tail {100 / points[0] / 4}s", rate)
    want = bands_of(points, order, dry, len(got), rate)
    for channel in range(want.shape[1]):
        assert sound.residual_db(got[:, channel], want[:, channel]) < LIMIT_DB
    assert np.abs(np.abs(np.fft.rfft(got[:, ::2].sum(axis=1))) / 0.5 - 1).max() < 1e-6


def test_points_may_come_in_any_order_and_form(warpfx):
    want = warpfx.render(NOISE, "crossover at=80Hz at=2kHz order=4")
    Path("three.yaml").write_text("chain: [{effect: crossover, at: [80Hz, 2kHz]}]")
    for words in ["crossover at=2kHz at=80", "crossover 'at=80; 2kHz'", "--preset three.yaml",
                  "--preset two-way --set crossover.at=80 --set crossover.at=2kHz"]:
        assert np.array_equal(warpfx.render(NOISE, words), want), words


def test_the_tail_holds_all_of_every_band(warpfx):
    got = warpfx.render(NOISE, "crossover at=100 at=150 order=8")
    want = bands_of([100, 150], 8, NOISE, 2 * len(got), RATE)
    assert sound.residual_db(sound.padded(got, len(want)), want) < -120


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("chain, key, sections", [
    ("crossover order=8 at=100", "crossover.at", linkwitz_riley(8, 3000, "lowpass")),
    ("eq type=highpass order=5", "eq.freq", butterworth(5, 3000, "highpass")),
    ("eq type=linkwitz-transform freq=1500 q=1 target_q=0.5", "eq.target_freq",
     analogue([1, 0.5, 0.25], [1, 2, 1], 3000)),
])
def test_a_glide_arrives_at_the_filter(warpfx, backend, chain, key, sections):
    got = warpfx.render(NOISE, f"{chain} --automate {key}=0s:300,20ms:3kHz --backend {backend}")
    want = filtered(sections, NOISE, len(NOISE))
    assert sound.residual_db(got[2000:3000, :2], want[2000:]) < -120
    assert sound.residual_db(got[:500, :2], want[:500]) > -20


def test_two_way_is_a_crossover_at_2_khz(warpfx):
    got = warpfx.render(NOISE, "--preset two-way")
    assert sound.residual_db(got, bands_of([2000], 4, NOISE, len(got), RATE)) < LIMIT_DB
    assert warpfx.json("check --preset two-way --latency-budget 0ms")["latency_frames"] == 0
