"""The room, measured from its impulse responses against geometry and Eyring's formula."""

import acoustics
import numpy as np
import pytest
import sound
from sound import RATE

pytestmark = pytest.mark.acoustics
SOUND_SPEED = 343
WET = "room wet=0dB dry=off"

# Of walls=wood and of the air, at 125 Hz, 1 kHz and 8 kHz, as the manual gives them.
WOOD = {125: 0.15, 1000: 0.09, 8000: 0.10}
AIR_DB_PER_METRE = {125: 0.00044, 1000: 0.0047, 8000: 0.105}


def sized(size):
    return "length={} breadth={} height={}".format(*size)


def placed(name, fractions):
    return " ".join(f"{name}_{axis}={at}" for axis, at in zip("xyz", fractions))


def rooms(warpfx, words, rate=RATE, count=16):
    """The left source's responses in `count` rooms: each pair of channels takes the next seed."""
    both = warpfx.render(np.tile([[1.0, 0.0]], count), f"{WET} {words}", rate)
    return np.hsplit(both, count)


def eyring(size, hz):
    volume, area = np.prod(size), 2 * np.dot(size, np.roll(size, 1))
    air = AIR_DB_PER_METRE[hz] * np.log(10) / 10
    return 24 * np.log(10) / SOUND_SPEED * volume / (4 * air * volume - area * np.log(1 - WOOD[hz]))


def mirrored(point, size):
    """The point's image in each of the six walls."""
    for axis in range(3):
        for wall in 0, size[axis]:
            yield np.where(np.arange(3) == axis, 2 * wall - point, point)


@pytest.mark.parametrize("rate", [44100, 96000])
def test_first_reflections_fall_where_geometry_puts_them(warpfx, rate):
    """In these places, no other reflection comes within 2 ms of one of the first six."""
    size, source, listener = np.array([21, 20, 21]), [0.54, 0.31, 0.43], [0.48, 0.49, 0.51]
    words = f"walls=wood {sized(size)} {placed('source', source)} {placed('listener', listener)}"
    ir = warpfx.impulse_response(f"{WET} {words}", rate)
    receivers = size * listener + [[0, -0.2, 0], [0, 0.2, 0]]
    direct = min(np.linalg.norm(receivers - size * source, axis=1))

    errors_db = []
    for channel, receiver in zip(ir.T, receivers):
        paths = np.linalg.norm(list(mirrored(size * source, size)) - receiver, axis=1)
        arrivals = (paths - direct) / SOUND_SPEED * rate
        assert np.max(np.abs(channel[:round(min(arrivals)) - 8])) < 1e-6
        for metres, arrival in zip(paths, arrivals):
            first = round(arrival) - rate // 4000
            # Each stands on the slow undershoot that the high-pass leaves behind the last.
            pulse = channel[first:first + rate // 1500] - channel[first]
            peak = np.argmax(np.fft.irfft(np.fft.rfft(pulse), 32 * len(pulse))) / 32
            assert first + peak == pytest.approx(arrival, abs=0.2)
            want_db = -20 * np.log10(metres) - AIR_DB_PER_METRE[1000] * metres
            errors_db.append(sound.level_db(pulse, 1000, rate)[0] - want_db)
    assert np.ptp(errors_db) < 0.5


@pytest.mark.parametrize("low, decay, high, rate, size", [
    (0.4, 0.3, 0.15, 44100, (12, 8.5, 4.5)),
    (0.2, 0.3, 0.3, 96000, (3, 2.5, 2.2)),
    (0.6, 0.5, 0.3, 48000, (60, 40, 3)),
    (1.0, 0.8, 0.2, 48000, (40, 25, 15)),
    (2.0, 0.1, 2.0, 24000, (12, 8.5, 4.5)),
])
def test_given_decays_are_met(warpfx, low, decay, high, rate, size):
    words = f"decay={decay} low_decay={low} high_decay={high} {sized(size)}"
    responses = rooms(warpfx, words, rate)
    assert acoustics.t30(responses, 1000, rate) == pytest.approx(decay, rel=0.05)
    assert acoustics.t30(responses, 125, rate) == pytest.approx(low, rel=0.1)
    assert acoustics.t30(responses, 8000, rate) == pytest.approx(high, rel=0.1)


def test_walls_and_air_set_the_decay_and_a_given_one_keeps_their_proportions(warpfx):
    size = (6, 5, 3)
    natural = rooms(warpfx, f"walls=wood {sized(size)}", count=8)
    given = rooms(warpfx, f"walls=wood {sized(size)} decay=0.5", count=8)
    for hz in WOOD:
        assert acoustics.t30(natural, hz) == pytest.approx(eyring(size, hz), rel=0.1)
        want = 0.5 * eyring(size, hz) / eyring(size, 1000)
        assert acoustics.t30(given, hz) == pytest.approx(want, rel=0.1)


def test_the_air_of_a_large_hall_shortens_the_treble_as_much_as_it_should(warpfx):
    size = (30, 18, 11)
    responses = rooms(warpfx, f"walls=wood {sized(size)}", count=2)
    assert acoustics.t30(responses, 8000) == pytest.approx(eyring(size, 8000), rel=0.05)


def test_the_tail_continues_the_images_without_a_step(warpfx):
    """The images have the first 85 ms or so to themselves, and are gone by twice that."""
    both = np.hstack(rooms(warpfx, "decay=1 low_decay=1 high_decay=0.7"))[:RATE // 2]
    for hz, decay in (250, 1), (1000, 1), (8000, 0.7):
        power = np.mean(acoustics.octave(both, hz) ** 2, axis=1)
        level = power * 10 ** (6 * np.arange(len(power)) / (decay * RATE))
        windows = level[RATE // 25:RATE * 7 // 25].reshape(6, -1).mean(axis=1)
        assert np.ptp(10 * np.log10(windows)) < 1.5


@pytest.mark.parametrize("words, channels, rate", [
    ("", 1, 48000),
    ("decay=0.2 width=0", 1, 96000),
    (f"decay=4 {sized((50, 30, 20))}", 2, 44100),
    (f"walls=absorbent {sized((2, 2, 2))}", 2, 48000),
])
def test_loudness_is_that_of_the_input(warpfx, words, channels, rate):
    ir = warpfx.render(np.ones((1, channels)), f"{WET} {words}", rate)
    assert acoustics.pink_gain_db(ir, rate) == pytest.approx(0, abs=1)


def test_the_default_is_wide_and_dense_beneath_the_dry_sound(warpfx):
    wet = warpfx.impulse_response(WET)
    assert acoustics.correlation(wet) < 0.3
    assert acoustics.echo_density(wet, 0.1) > 0.9
    mixed = sound.factor(-12) * wet + sound.impulse(len(wet))
    sound.assert_same(warpfx.impulse_response("room"), mixed)


@pytest.mark.parametrize("words", ["", "decay=0.3", "walls=absorbent"])
def test_nothing_piles_up_below_hearing(warpfx, words):
    ir = warpfx.impulse_response(f"room wet=0dB dry=off {words}")
    assert np.abs(ir.sum(axis=0)).max() < 0.01
    assert np.abs(sound.response(ir[:, :1], 5, RATE)) < 1


def test_predelay_width_and_seed(warpfx):
    def response(words=""):
        return warpfx.impulse_response(f"{WET} decay=0.2 {words}")

    plain, mono = response(), response("width=0")
    sound.assert_same(response("predelay=10ms"), sound.padded(plain, len(plain) + 480, 480), -110)
    sound.assert_same(mono[:, 0], mono[:, 1])
    assert sound.residual_db(response("seed=1")[RATE // 10:], plain[RATE // 10:]) > 0


def test_channels_go_in_pairs_and_each_input_is_a_source(warpfx):
    def response(channel, channels, seed=0):
        return warpfx.render(np.eye(channels)[[channel]], f"{WET} decay=0.2 seed={seed}")

    assert sound.residual_db(response(0, 2), response(1, 2)) > -3
    middle, last = response(3, 9), response(8, 9)
    sound.assert_same(middle[:, 2:4], response(1, 2, seed=1), -110)
    sound.assert_same(last[:, 8], response(0, 1, seed=4)[:, 0], -110)
    assert not np.delete(middle, [2, 3], axis=1).any() and not last[:, :8].any()


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_back_ends_agree_with_the_reference(warpfx, backend):
    signal, words = sound.noise(3000, 2), f"{WET} decay=0.3"
    want = warpfx.render(signal, f"--backend reference {words}")
    sound.assert_same(warpfx.render(signal, f"--backend {backend} {words}"), want, -100)


CORNER = f"{placed('source', [0, 0, 0])} {placed('listener', [0, 0, 0])}"


@pytest.mark.parametrize("words, rate", [
    (f"{sized((1, 1, 1))} decay=60", 1000),
    (f"{sized((1, 1, 1))} walls=absorbent {CORNER}", 768000),
    (f"{sized((200, 200, 200))} walls=concrete", 1000),
    (f"{sized((200, 200, 200))} decay=0.1 high_decay=0.1 low_decay=2", 8000),
    (f"{sized((200, 1, 1))} source_x=0 listener_x=1", 8000),
    (f"{sized((200, 200, 1))} decay=0.1 {CORNER}", 48000),
])
def test_extremes_sound_and_end(warpfx, words, rate):
    ir = warpfx.impulse_response(f"{WET} {words}", rate)
    assert acoustics.pink_gain_db(ir, rate) == pytest.approx(0, abs=2)
    assert np.max(np.abs(ir[-10:])) < sound.factor(-90) * np.max(np.abs(ir))


def test_a_response_too_long_for_the_convolver_is_refused(warpfx):
    sound.write("in.wav", [1.0], 192000)
    warpfx.refuses("render in.wav out.wav room decay=60", "87.4 s", "shorten decay")
