"""The plate reverb, against the physics of thin plates and the measures of room acoustics."""

import re

import acoustics
import numpy as np
import pytest
import sound
from scipy.signal import find_peaks

pytestmark = pytest.mark.acoustics
PLATE = "--backend cpu plate wet=0dB dry=off"
# Young's modulus, Poisson's ratio and density.
STEEL, ALUMINIUM = (200e9, 0.3, 7850), (69e9, 0.33, 2700)


def ideal_hz(length=2, breadth=1, thickness=0.0005, material=STEEL):
    """Kirchhoff's simply supported plate, lowest mode first."""
    young, poisson, density = material
    rigidity = young * thickness**3 / (12 * (1 - poisson**2))
    m, n = np.mgrid[1:400, 1:400] * np.pi
    radians = np.sqrt(rigidity / (density * thickness)) * ((m / length)**2 + (n / breadth)**2)
    return np.sort(radians, axis=None) / (2 * np.pi)


def peaks_hz(ir, rate):
    """Every peak within 70 dB of the highest, under a window whose side lobes are lower."""
    frames = 16 * len(ir)
    spectrum = np.abs(np.fft.rfft(ir[:, 0] * np.kaiser(len(ir), 12), frames))
    return find_peaks(spectrum, height=spectrum.max() * sound.factor(-70))[0] * rate / frames


def described(warpfx, words):
    warpfx.run(f"check --backend cpu plate {words}")
    found = re.search(r"(\d+) modes of a (\S+) x (\S+) m plate", warpfx.messages)
    return int(found[1]), float(found[2]), float(found[3])


@pytest.mark.parametrize("words, sheet", [
    ("", ()),
    ("length=0.9 breadth=0.6 thickness=1 material=aluminium", (0.9, 0.6, 0.001, ALUMINIUM)),
])
def test_the_lowest_modes_are_where_physics_puts_them(warpfx, words, sheet):
    ir = warpfx.impulse_response(f"{PLATE} decay=60s low_decay=60s {words} --tail 20s", 1000)
    want = np.unique(ideal_hz(*sheet).round(9))[:6]
    assert peaks_hz(ir, 1000)[:6] == pytest.approx(want, abs=0.005)


def test_modes_above_100_hz_are_detuned_by_up_to_half_a_percent(warpfx):
    words = f"{PLATE} decay=60s length=0.13 breadth=0.1 --tail 1s"
    want = ideal_hz(0.13, 0.1)[:3]
    errors = np.array([
        peaks_hz(warpfx.impulse_response(f"{words} seed={seed}", 8000), 8000)[:3] / want - 1
        for seed in range(6)])
    assert 0.004 < np.abs(errors).max() < 0.0052
    assert np.ptp(errors, axis=0).min() > 0.0005


@pytest.mark.parametrize("rate, top_hz", [(44100, 20000), (96000, 20000), (8000, 4000 / 1.005)])
def test_it_has_every_mode_that_fits(warpfx, rate, top_hz):
    assert described(warpfx, f"--rate {rate}") == (np.sum(ideal_hz() < top_hz), 2, 1)


@pytest.mark.parametrize("modes", [100, 50000])
def test_modes_resizes_the_plate(warpfx, modes):
    count, length, breadth = described(warpfx, f"modes={modes} length=1.37")
    assert modes <= count <= modes + 2
    assert length / breadth == pytest.approx(1.37, rel=2e-3)
    assert ideal_hz(length, breadth)[modes - 1] == pytest.approx(20000, rel=2e-3)


@pytest.mark.parametrize("decay, rate, words, seeds", [
    (0.3, 44100, "modes=8000", 16), (1, 96000, "modes=2000", 2), (10, 48000, "modes=500", 1)])
def test_each_band_decays_in_its_time(warpfx, decay, rate, words, seeds):
    words = f"{PLATE} decay={decay}s {words} --tail {decay}s"
    responses = [warpfx.impulse_response(f"{words} seed={seed}", rate) for seed in range(seeds)]
    assert acoustics.t30(responses, 1000, rate) == pytest.approx(decay, rel=0.05)
    assert acoustics.t30(responses, 125, rate) == pytest.approx(1.2 * decay, rel=0.1)
    assert acoustics.t30(responses, 8000, rate) == pytest.approx(0.5 * decay, rel=0.1)


def test_the_default_is_dense_wide_and_free_of_spike_and_dc(warpfx):
    ir = warpfx.impulse_response(f"{PLATE} --tail 1.5s")
    assert acoustics.echo_density(ir, 0.1) > 0.9
    assert acoustics.correlation(ir) < 0.3
    assert np.abs(ir).max() < 5 * ir[:960].std()
    assert sound.level_db(ir, 0).max() < -30
    assert acoustics.pink_gain_db(ir) == pytest.approx(0, abs=1)


@pytest.mark.parametrize("words", [
    "decay=0.3s --tail 0.2s", "decay=0.2s modes=80000 --tail 0.1s", "decay=8s modes=600 --tail 3s",
    "length=0.5 breadth=0.4 width=0.3 --tail 1s", "modes=2000 high_decay=0.1s --tail 1s"])
def test_the_loudness_is_constant(warpfx, words):
    ir = warpfx.impulse_response(f"{PLATE} {words}")
    assert acoustics.pink_gain_db(ir) == pytest.approx(0, abs=1)


def test_predelay_width_and_the_tail(warpfx):
    words = f"{PLATE} modes=300 decay=0.5s"
    ir = warpfx.impulse_response(words)
    assert np.abs(ir[-100:]).max() < np.abs(ir).max() * sound.factor(-90)
    late = warpfx.impulse_response(f"{words} predelay=25ms")
    sound.assert_same(late, sound.padded(ir, len(ir) + 1200, 1200), -100)
    mono = warpfx.impulse_response(f"{words} width=0")
    sound.assert_same(mono[:, 0], mono[:, 1])


def test_each_input_has_its_driver_and_each_pair_its_plate(warpfx):
    words = f"{PLATE} modes=300 decay=0.2s"
    left, right = (warpfx.render([side], words) for side in ([1.0, 0], [0, 1.0]))
    assert acoustics.correlation(np.column_stack([left[:, 0], right[:, 0]])) < 0.5
    sound.assert_same(left + right, warpfx.impulse_response(words), -100)
    five = warpfx.render([[1.0, 0, 1.0, 0, 0]], words)
    sound.assert_same(five[:, :2], left)
    assert not five[:, 3:].any()
    # All the pairs take their level from the first, which leaves a hair between these.
    sound.assert_same(five[:, 2], warpfx.impulse_response(f"{words} seed=1")[:, 0], -50)


def test_a_pickup_on_a_node_misses_that_mode(warpfx):
    words = f"{PLATE} decay=60s low_decay=60s left_pickup_x=0.5 --tail 20s"
    heard = peaks_hz(warpfx.impulse_response(words, 1000), 1000)
    assert heard[:2] == pytest.approx(ideal_hz()[[0, 2]], abs=0.005)


def test_threads_and_blocks_change_no_sample(warpfx):
    signal, words = sound.noise(3000, 2), f"{PLATE} modes=5000 --tail none"
    want = warpfx.render(signal, f"{words} --threads 1")
    assert np.array_equal(warpfx.render(signal, f"{words} --threads 3 --block 37"), want)


@pytest.mark.parametrize("rate, channels, frames, words", [
    (48000, 2, 60000, "modes=2500 decay=0.2s"),
    (8000, 1, 90000, "modes=8000 decay=0.1s high_decay=1s width=0.3 predelay=13ms"),
    (1000, 6, 27000, "length=5 decay=0.1s low_decay=0.1s high_decay=0.1s"),
])
def test_a_fixed_plate_on_a_long_sound_is_exact(warpfx, rate, channels, frames, words):
    """It is then a convolution, which rounds less than the modes do."""
    signal = sound.noise(frames, channels)
    words = f"plate dry=off {words}"
    got = warpfx.render(signal, f"{words} --backend cpu --threads 1", rate)
    sound.assert_same(got, warpfx.render(signal, f"{words} --backend reference", rate), -125)
    assert np.array_equal(warpfx.render(signal, f"{words} --backend cpu --threads 3", rate), got)
    by_modes = warpfx.render(signal, f"{words} --backend cpu --block 4096", rate)
    assert not np.array_equal(by_modes, got)
    assert channels < 6 or not got[:, 3].any()


def test_automation_moves_a_plate_on_a_long_sound(warpfx):
    signal = sound.noise(60000, 2)
    words = "plate dry=off modes=2500 decay=0.2s --automate plate.width=0.1s:1,0.2s:0 --backend cpu"
    out = warpfx.render(signal, words)
    assert acoustics.correlation(out[:4800]) < 0.5 and acoustics.correlation(out[12000:]) > 0.9999


@pytest.mark.parametrize("rate, words", [
    (1000, "decay=0.1s high_decay=60s length=50 breadth=0.1 predelay=1s"),
    (1000, "decay=60s low_decay=0.1s length=0.1 breadth=0.1 thickness=0.01 material=gold"),
    (768000, "decay=60s high_decay=60s modes=100 left_driver_x=0.02 right_pickup_y=0.98"),
    (48000, "length=0.1 breadth=0.1 thickness=10 left_driver_x=0.5 right_driver_x=0.5"),
])
def test_extremes_stay_bounded(warpfx, rate, words):
    out = warpfx.render(sound.noise(20000, 2), f"{PLATE} {words} --tail none", rate)
    assert 0 < np.abs(out).max() < 10


def test_impossible_plates_are_refused(warpfx):
    warpfx.refuses("check plate length=50 breadth=50", "10000000", "smaller or thicker", status=2)
    warpfx.refuses("check plate length=0.1 thickness=10 --rate 1000", "no mode below 498 Hz")
    warpfx.refuses("check --backend cpu plate modes=10000000 --channels 16384", "memory")
