"""The reverb, measured from its impulse responses."""

import acoustics
import numpy as np
import pytest
import sound

pytestmark = pytest.mark.acoustics
WET = "reverb wet=0dB dry=off"


def responses(warpfx, words, seeds, rate=sound.RATE):
    """Each pair of channels has the next seed. Six or eight would be taken for surround."""
    pairs = 5 if seeds in (3, 4) else seeds
    both = warpfx.render(np.ones((1, 2 * pairs)), f"--backend cpu {WET} {words}", rate)
    return np.hsplit(both, pairs)[:seeds]


@pytest.mark.parametrize(
    "words, rate, seeds, low, mid, high",
    [
        ("decay=0.3s", 44100, 16, 0.36, 0.3, 0.15),
        ("decay=0.3s lines=16", 96000, 16, 0.36, 0.3, 0.15),
        ("", 48000, 4, 2.4, 2, 1),
        ("decay=10s low_decay=5s high_decay=10s size=15 lines=32", 44100, 1, 5, 10, 10),
    ],
)
def test_each_band_decays_in_its_time(warpfx, words, rate, seeds, low, mid, high):
    irs = responses(warpfx, words, seeds, rate)
    assert acoustics.t30(irs, 125, rate) == pytest.approx(low, rel=0.1)
    assert acoustics.t30(irs, 1000, rate) == pytest.approx(mid, rel=0.05)
    assert acoustics.t30(irs, 8000, rate) == pytest.approx(high, rel=0.1)


@pytest.mark.parametrize("low, mid, high", [(0.1, 4, 0.1), (0.4, 4, 0.4), (4, 0.1, 4)])
def test_times_far_apart_are_met(warpfx, low, mid, high):
    words = f"decay={mid} low_decay={low} high_decay={high} lines=32 --tail 3.5s"
    irs = responses(warpfx, words, 8, 32000)
    assert acoustics.t30(irs, 125, 32000) == pytest.approx(low, rel=0.15)
    assert acoustics.t30(irs, 1000, 32000) == pytest.approx(mid, rel=0.07)
    assert acoustics.t30(irs, 8000, 32000) == pytest.approx(high, rel=0.1)


@pytest.mark.parametrize("words, key, asked, advice", [
    ("reverb decay=7s", "high_decay", "0.1s", "least 0.175s"),
    ("reverb decay=0.2s", "low_decay", "9s", "most 8s"),
    ("room decay=12s", "low_decay", "0.1s", "least 0.12s"),
])
def test_times_too_far_apart_are_refused_with_the_nearest(warpfx, words, key, asked, advice):
    warpfx.refuses(f"check {words} {key}={asked}", key, advice, status=2)
    warpfx.run(f"check --backend cpu {words} {key}={advice.split()[1]}")


@pytest.mark.parametrize("effect", ["reverb", "plate modes=2000", "room"])
def test_a_high_decay_above_half_the_rate_is_no_obstacle(warpfx, effect):
    words = f"{effect} wet=0dB dry=off decay=5s high_decay=0.1s --tail 4s --backend cpu"
    ir = warpfx.impulse_response(words, 8000)
    assert acoustics.t30([ir], 1000, 8000) == pytest.approx(5, rel=0.1)


@pytest.mark.parametrize(
    "words",
    ["decay=0.3s", "decay=4s size=5 lines=16", "size=80", "decay=0.5s lines=256 early=6dB"],
)
def test_it_is_dense_wide_and_as_loud_as_its_input(warpfx, words):
    irs = responses(warpfx, words, 4)
    assert acoustics.echo_density(np.hstack(irs), 0.1) > 0.9
    assert acoustics.correlation(irs[0]) < 0.3
    assert acoustics.pink_gain_db(np.hstack(irs)) == pytest.approx(0, abs=1)


def test_modulation_brings_the_ringing_down_to_about_that_of_noise(warpfx):
    assert acoustics.ringing_db(np.hstack(responses(warpfx, "", 4)), 2) < 10.8
    assert acoustics.ringing_db(np.hstack(responses(warpfx, "modulation=0", 4)), 2) > 11.2


def test_the_tail_ends_after_it_has_died_away(warpfx):
    ir = warpfx.impulse_response(f"{WET} decay=0.4s low_decay=0.4s high_decay=0.4s")
    assert -105 < 10 * np.log10(np.mean(ir[-1000:] ** 2) / np.mean(ir[:2000] ** 2)) < -90


def test_predelay_and_width(warpfx):
    still = f"{WET} decay=0.2s modulation=0"
    wide = warpfx.impulse_response(still)
    late = warpfx.impulse_response(f"{still} predelay=10ms")
    sound.assert_same(late, sound.padded(wide, len(wide) + 480, delay=480))
    middle = wide.sum(axis=1) / 2**0.5
    sound.assert_same(warpfx.impulse_response(f"{still} width=0"), np.column_stack([middle] * 2))


def test_early_sets_the_share_of_the_reflections(warpfx):
    tail = warpfx.impulse_response(f"{WET} decay=1s early=off")
    reflections = warpfx.impulse_response(f"{WET} decay=1s early=0dB") - tail / 2**0.5
    assert np.sum(reflections**2, axis=0) == pytest.approx([0.5, 0.5], rel=0.01)
    assert np.max(np.abs(reflections[round(0.08 * sound.RATE):])) < 1e-6


def test_pairs_take_the_next_seed_and_an_odd_channel_its_left_side(warpfx):
    signal = sound.noise(500, 3)
    together = warpfx.render(signal, f"{WET} decay=0.2s seed=7")
    sound.assert_same(together[:, :2], warpfx.render(signal[:, :2], f"{WET} decay=0.2s seed=7"))
    alone = warpfx.render(signal[:, 2], f"{WET} decay=0.2s seed=8")
    sound.assert_same(together[:, 2], alone[:, 0])


@pytest.mark.parametrize(
    "words, rate",
    [
        ("decay=60s low_decay=0.1s high_decay=60s size=5 modulation=1 early=12dB", 1000),
        ("decay=0.1s low_decay=60s size=80 lines=256 predelay=1s", 1000),
        ("decay=0.1s low_decay=0.1s high_decay=0.2s size=80 lines=16", 768000),
    ],
)
def test_extremes_die_away_and_match_the_reference(warpfx, words, rate):
    got = warpfx.impulse_response(f"--backend cpu {WET} {words}", rate)
    want = warpfx.impulse_response(f"--backend reference {WET} {words}", rate)
    sound.assert_same(got, want, -100)
    assert np.max(np.abs(got[-100:])) < 1e-4 * np.max(np.abs(got))
