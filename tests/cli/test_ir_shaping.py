"""predelay, start, length and fade. At 48 kHz, a millisecond is 48 frames."""

import numpy as np
import pytest
from scipy.signal import firwin, lfilter

import sound


@pytest.fixture
def ir(warpfx):
    return sound.write("ir.wav", sound.noise(4800, 2))


def half_cosine(frames):
    """Leaves 1 at the tap before it, and reaches 0 at its last."""
    return sound.columns(0.5 + 0.5 * np.cos(np.pi * np.arange(1, frames + 1) / frames))


@pytest.mark.parametrize("time", ["20ms", "0.02s", "20MS", "20"])
def test_predelay_delays_only_the_wet_sound(warpfx, ir, time):
    got = warpfx.impulse_response(f"convolve ir=ir.wav predelay={time} dry=0dB")
    sound.assert_same(got, sound.mix(sound.padded(ir, 5760, delay=960), [1]))


@pytest.mark.parametrize("keys, first, end", [
    ("start=10ms", 480, 4800),
    ("length=25ms", 0, 1200),
    ("start=10ms length=25ms", 480, 1680),
    ("start=10ms length=5s", 480, 4800),
])
def test_start_and_length_keep_a_part(warpfx, ir, keys, first, end):
    sound.assert_same(warpfx.impulse_response(f"convolve ir=ir.wav {keys}"), ir[first:end])


def test_times_are_those_of_the_ir_at_its_own_rate(warpfx):
    sound.write("ir.wav", sound.impulse(9600, at=2880), 96000)
    got = warpfx.impulse_response("convolve ir=ir.wav start=10ms length=50ms predelay=5ms")
    assert (len(got), got.argmax()) == (48 * (5 + 50), 48 * (5 + 30 - 10))


@pytest.mark.parametrize("files", ["ir=both.wav", "ir=left.wav ir=right.wav"])
def test_onset_is_the_first_tap_of_any_channel_within_40_db_of_the_loudest(warpfx, files):
    ir = np.zeros((1000, 2))
    ir[300, 0] = 0.5
    ir[100, 1] = 0.5 * sound.factor(-40.1)
    ir[200, 1] = -0.5 * sound.factor(-39.9)
    for name, taps in [("both", ir), ("left", ir[:, 0]), ("right", ir[:, 1])]:
        sound.write(f"{name}.wav", taps)
    sound.assert_same(warpfx.impulse_response(f"convolve {files} start=onset"), ir[200:])


def test_a_late_ir_is_reported_and_left_as_it_is(warpfx):
    late = sound.write("late.wav", 0.5 * sound.impulse(48100, at=48000))
    sound.assert_same(warpfx.impulse_response("convolve ir=late.wav"), late)
    warpfx.said("warning:", "late.wav", "1 s late", "start=onset")


def bass_cut(frames=32769):
    """Linear-phase, -10 dB at 50 Hz. All but its middle tap are over 40 dB down."""
    hz = np.fft.rfftfreq(frames, 1 / sound.RATE)[1:]
    gains = sound.factor(np.append(0, -10 * np.exp(-(np.log2(hz / 50) / 0.3) ** 2)))
    return sound.columns(np.fft.fftshift(np.fft.irfft(gains, frames)) * np.hanning(frames))


def crossover():
    woofer = firwin(32769, 60, fs=sound.RATE, window="boxcar")
    return np.transpose([woofer, sound.impulse(32769, 16384)[:, 0] - woofer])


def mixed_phase():
    return sound.columns(lfilter([1, 0.3], [1, -0.2], bass_cut()[:, 0]) / 2)


@pytest.mark.parametrize("make", [bass_cut, crossover, mixed_phase])
@pytest.mark.parametrize("silence", [0, 24000])
def test_a_filters_lead_in_is_no_silence(warpfx, make, silence):
    taps = make()
    ir = sound.write("ir.wav", sound.padded(taps, len(taps) + silence, silence))
    warpfx.impulse_response("convolve ir=ir.wav")
    assert ("start=onset" in warpfx.messages) == bool(silence)

    got = warpfx.impulse_response("convolve ir=ir.wav start=onset")
    assert len(got) <= len(taps) and not warpfx.warnings
    for hz in (30, 50, 70):
        assert abs(sound.response(got, hz)) == pytest.approx(abs(sound.response(ir, hz)), abs=1e-3)


@pytest.mark.parametrize("keys, advice", [
    ("start=340ms", "leave out start"), ("length=345ms", "leave out length"),
    ("fade=600ms", "and fade"), ("start=1ms length=670ms fade=10ms", None),
])
def test_a_trim_that_changes_the_response_is_warned_of(warpfx, keys, advice):
    sound.write("ir.wav", bass_cut())
    warpfx.impulse_response(f"convolve ir=ir.wav {keys}")
    assert len(warpfx.warnings) == bool(advice)
    if advice:
        warpfx.said("ir.wav: trimming changes the response", advice)


@pytest.mark.parametrize("colour", [0, 0.99], ids=["hiss", "rumble"])
def test_noise_before_a_measured_response_is_dropped(warpfx, colour):
    noise = lfilter([1], [1, -colour], sound.noise(50000, 2), axis=0)
    ir = noise * 0.5 * sound.factor(-46) / abs(noise).max()
    ir[:4000] *= np.linspace(0, 1, 4000)[:, None]  # a measuring program's window
    ir[30000] = 0.5 * sound.factor(-42)  # a sweep's second harmonic
    ir[48000] = 0.5
    sound.write("ir.wav", ir)
    warpfx.impulse_response("convolve ir=ir.wav")
    warpfx.said("1 s late", "start=onset")
    for start in ("onset", "999ms"):
        got = warpfx.impulse_response(f"convolve ir=ir.wav start={start}")
        assert got[:, 0].argmax() <= 48 and not warpfx.warnings


def test_faint_noise_before_a_linear_phase_filter_is_dropped(warpfx):
    taps = firwin(201, 4000, fs=sound.RATE)
    sound.write("ir.wav", sound.padded(taps, 40201, 20000) + sound.noise(40201, peak=1e-9))
    got = warpfx.impulse_response("convolve ir=ir.wav start=onset")
    assert got.argmax() == pytest.approx(100, abs=2)


@pytest.mark.parametrize("keys, frames, faded", [
    ("fade=10ms", 4800, 480), ("fade=100ms", 4800, 4800), ("length=50ms fade=10ms", 2400, 480),
])
def test_fade_is_a_half_cosine_over_the_end_of_what_is_kept(warpfx, ir, keys, frames, faded):
    want = ir[:frames]
    want[-faded:] *= half_cosine(faded)
    sound.assert_same(warpfx.impulse_response(f"convolve ir=ir.wav {keys}"), want)


def test_normalising_measures_what_is_kept(warpfx, ir):
    kept = ir[480:1440] * half_cosine(960)
    got = warpfx.impulse_response("convolve ir=ir.wav start=10ms length=20ms fade=20ms "
                                  "normalize=energy")
    sound.assert_same(got, kept / sound.energy(kept, outputs=2) ** 0.5)


@pytest.mark.parametrize("key", ["start=100ms", "fade=200ms"])
def test_times_beyond_the_ir_are_refused(warpfx, ir, key):
    warpfx.refuses(f"check convolve ir=ir.wav {key}", "ir.wav", key, "100 ms")
