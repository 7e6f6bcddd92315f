"""The measures that judge the reverbs, on signals whose answers are known."""

import acoustics
import numpy as np
import pytest
from sound import RATE, columns, impulse, sine


def gaussian(seconds, channels=1, seed=0, rate=RATE):
    return np.random.default_rng(seed).standard_normal((round(seconds * rate), channels))


def decaying(signal, decay, rate=RATE):
    return signal * columns(10 ** (-3 * np.arange(len(signal)) / (decay * rate)))


@pytest.mark.parametrize("hz, rate", [(125, 48000), (1000, 44100), (8000, 96000)])
def test_t30_of_a_short_decay_of_noise(hz, rate):
    responses = [decaying(gaussian(0.4, 2, seed, rate), 0.3, rate) for seed in range(16)]
    assert acoustics.t30(responses, hz, rate) == pytest.approx(0.3, rel=0.04)


def test_t30_keeps_neighbouring_octaves_apart():
    decays = {125: 0.3, 250: 0.6, 1000: 0.9}
    ir = sum(decaying(sine(hz, RATE), decay) for hz, decay in decays.items())
    for hz, decay in decays.items():
        assert acoustics.t30([ir], hz) == pytest.approx(decay, rel=0.02)


def test_echo_density_is_one_for_noise_and_counts_sparse_echoes():
    assert acoustics.echo_density(gaussian(0.2, 64), 0.1) == pytest.approx(1, abs=0.02)
    every_tenth = np.arange(RATE) % 10 == 0
    assert acoustics.echo_density(every_tenth, 0.1) == pytest.approx(0.1 / 0.3173, rel=0.001)


def test_correlation_finds_a_shared_part_within_a_millisecond():
    left, other = gaussian(1, 2).T
    for lag, want in [(0, 0.6), (-40, 0.6), (60, 0)]:
        ir = np.column_stack([left, -0.6 * np.roll(left, lag) + 0.8 * other])
        assert acoustics.correlation(ir) == pytest.approx(want, abs=0.02)


def test_pink_gain_weighs_every_octave_alike():
    assert acoustics.pink_gain_db(0.1 * impulse(9, at=4)) == pytest.approx(-20)
    one_octave = acoustics.octave(impulse(RATE, at=RATE - 1), 250)
    octaves = np.log2(20000 / 20)
    assert acoustics.pink_gain_db(one_octave) == pytest.approx(-10 * np.log10(octaves), abs=0.1)


@pytest.mark.parametrize("decay, rate", [(2, 48000), (0.5, 44100)])
def test_ringing_of_noise_is_the_highest_of_its_exponential_bins(decay, rate):
    bins, neighbours = 7800 * decay / 2, 200 * decay / 2
    # One exponential's share of the sum of n exceeds x with probability (1 - x)^(n - 1).
    quantiles = np.linspace(0.0005, 0.9995, 1000)
    highest = neighbours * (1 - (1 - quantiles ** (1 / bins)) ** (1 / (neighbours - 1)))
    noise = decaying(gaussian(0.1 + decay / 2, 64, rate=rate), decay, rate)
    want = np.mean(10 * np.log10(highest))
    assert acoustics.ringing_db(noise, decay, rate) == pytest.approx(want, abs=0.2)


@pytest.mark.parametrize("hz, amplitude", [(300, 0.25), (1000, 0.1), (7900, 0.5)])
def test_ringing_reads_the_level_of_a_planted_mode(hz, amplitude):
    noise = gaussian(1.1, 32)
    mode = RATE * amplitude**2 / 4 + 1  # with the noise of its bin, one of the 200 in the mean
    want = 10 * np.log10(200 * mode / (mode + 199))
    ringing = decaying(noise + 4 * amplitude * sine(hz, len(noise)), 2)
    assert acoustics.ringing_db(ringing, 2) == pytest.approx(want, abs=0.25)


def test_ringing_leaves_out_other_times_and_frequencies():
    noise = gaussian(1.5)
    seconds = columns(np.arange(len(noise)) / RATE)
    others = sine(1000, len(noise)) * ((seconds < 0.1) | (seconds >= 1.1))
    others += sine(90, len(noise)) + sine(8110, len(noise))
    want = acoustics.ringing_db(decaying(noise, 2), 2)
    assert acoustics.ringing_db(decaying(noise + 10 * others, 2), 2) == pytest.approx(want)
