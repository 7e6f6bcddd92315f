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


def test_ringing_of_noise_and_of_a_tone_in_it():
    noise = gaussian(1.1, 16)
    highest_of_the_bins = np.log(7800) + np.euler_gamma
    want = 10 * np.log10(highest_of_the_bins)
    assert acoustics.ringing_db(decaying(noise, 2), 2) == pytest.approx(want, abs=0.4)

    tone = RATE * 0.25**2 / 4  # over the noise in one bin, of the 200 in the mean
    want = 10 * np.log10(tone / (1 + tone / 200))
    ringing = decaying(noise + sine(1000, len(noise)), 2)
    assert acoustics.ringing_db(ringing, 2) == pytest.approx(want, abs=0.2)
