"""The sound of amp, against numpy and against the official engine."""

from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample

import amp_models
import sound
from amp_numpy import evaluate
from batches import batch, write_many
from loudness import loudness

TRIM = sound.factor(-18 - amp_models.LOUDNESS_DB)
SIMD_LEVELS = ["baseline", "avx2", "avx512"]
GPUS = ["cuda", "opencl"]
extended = pytest.mark.extended
BACKENDS = ["cpu", "reference", *[pytest.param(name, marks=extended) for name in GPUS]]


def make(shape, seed=0):
    return amp_models.write("m.nam", amp_models.make(shape, seed))


def expected(model, signal):
    return TRIM * np.column_stack([evaluate(model, each, remove_dc=True) for each in signal.T])


def play(warpfx, signal, words="", rate=sound.RATE):
    return warpfx.render(signal, f"amp model=m.nam {words} --tail none", rate)


def assert_matches_numpy(warpfx, shape, frames, runs):
    """Each run is a back end, or the CPU's SIMD level, and a block size."""
    signal = sound.noise(frames, 2)
    want = expected(make(shape), signal)
    for backend, block in runs:
        if backend in SIMD_LEVELS:
            warpfx.env["WARPFX_SIMD"], backend = backend, "cpu"
        got = play(warpfx, signal, f"--backend {backend} --block {block}")
        limit_db = -140 if backend == "reference" else -100
        assert sound.residual_db(got, want) <= limit_db, (backend, block)


@pytest.mark.parametrize("shape", amp_models.SHAPES)
def test_the_cpu_and_the_reference_match_numpy(warpfx, shape):
    assert_matches_numpy(warpfx, shape, 700, zip(["reference", *SIMD_LEVELS], [97, 333, 61, 129]))


@extended
@pytest.mark.parametrize("shape", amp_models.SHAPES)
def test_every_back_end_matches_numpy_past_the_receptive_field(warpfx, shape):
    runs = [(level, block) for level in SIMD_LEVELS for block in (1, 441, 8191)]
    assert_matches_numpy(warpfx, shape, 7001, [*runs, ("reference", 999), ("opencl", 1153),
                                               ("cuda", 3001)])


@extended
@pytest.mark.parametrize("shape", amp_models.WAVENETS)
def test_a_generated_model_is_distorted_and_depends_on_every_layer(shape):
    """Otherwise a path could skip a layer, and still match."""
    signal, model = sound.noise(7001), amp_models.make(shape)
    want = expected(model, signal)
    assert 0.02 < want.std() < 0.5
    assert sound.residual_db(2 * expected(model, signal / 2), want) > -40
    for array in model["config"]["layers"]:
        for layer in range(len(array["dilations"])):
            if array["kernel_sizes"][layer] > 1:
                array["dilations"][layer] += 1
                assert sound.residual_db(expected(model, signal), want) > -40
                array["dilations"][layer] -= 1


OFFICIAL = {"A2-full": "A2.nam", "A2-lite": "A2.nam size=0", "wavenet": "wavenet.nam",
            "lstm": "lstm.nam", "wavenet_a1_standard": "wavenet_a1_standard.nam"}


@pytest.mark.parametrize("backend, block", [
    ("cpu", 61), *[pytest.param(name, 4099, marks=extended) for name in ["reference", *GPUS]]])
@pytest.mark.parametrize("name", OFFICIAL)
def test_it_matches_the_official_engine(warpfx, amps, name, backend, block):
    # A second of silence comes first. The slow back ends play only the time around its end.
    part = slice(None) if backend == "cpu" else slice(47500, 56000)
    got = warpfx.render(sound.read("amps/input.wav")[part], f"amp model=amps/{OFFICIAL[name]} "
                        f"raw=on --tail none --backend {backend} --block {block}")
    sound.assert_same(got, sound.read(f"amps/expected/{name}.wav")[part], -100)


@pytest.mark.parametrize("backend", BACKENDS)
def test_gains_follow_automation_on_either_side_of_the_model(warpfx, backend):
    signal, model = sound.noise(3000), make("tiny")
    share = np.clip((np.arange(3000)[:, None] - 480) / 1920, 0, 1)
    want = expected(model, signal * sound.factor(-6 + 15 * share)) * sound.factor(3 - 9 * share)
    got = play(warpfx, signal, f"--backend {backend} --block 777 "
               "--automate amp.input=10ms:-6dB,50ms:9dB --automate amp.output=10ms:3dB,50ms:-6dB")
    sound.assert_same(got, want, -55)  # automation is straight between frequent points
    got = play(warpfx, signal, f"input=9dB output=-6dB --backend {backend}")
    sound.assert_same(got, expected(model, signal * sound.factor(9)) * sound.factor(-6), -100)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("shape", ["odd", "lstm"])
def test_silence_stays_silent_from_the_first_frame(warpfx, shape, backend):
    at_rest = evaluate(make(shape), np.zeros(500))
    assert abs(at_rest[0]) > 0.001
    assert np.abs(play(warpfx, np.zeros(500), f"--backend {backend}")).max() < 1e-6
    sound.assert_same(play(warpfx, np.zeros(500), f"raw=on --backend {backend}"), at_rest, -100)


@pytest.mark.parametrize("rate", [48000, 44100])
@pytest.mark.parametrize("shape", ["a2-lite", "deep-lstm"])
def test_the_tail_ends_in_silence(warpfx, shape, rate):
    make(shape)
    got = warpfx.render(np.r_[np.zeros(500), np.full(5000, 0.2)], "amp model=m.nam", rate)
    assert np.abs(got[:200]).max() < 1e-6 and np.abs(got[5500:]).max() > 0.01
    assert np.abs(got[-1000:]).max() < 2e-6 and len(got) < 1.2 * rate


@pytest.mark.parametrize("model_rate", [48000, 44100])
def test_there_is_latency_only_away_from_the_models_rate(warpfx, model_rate):
    amp_models.write("m.nam", amp_models.make("tiny") | {"sample_rate": model_rate})
    for rate in 44100, 48000, 96000:
        plan = warpfx.json(f"check amp model=m.nam --rate {rate} --latency-budget 10ms")
        assert (plan["latency_frames"] == 0) == (rate == model_rate)


@pytest.mark.parametrize("rate, model_rate", [(44100, 48000), (96000, 48000), (48000, 44100)])
def test_at_another_rate_it_is_the_models_sound_resampled(warpfx, rate, model_rate):
    """The notes are low, so that the harmonics fit in either rate."""
    def notes(hz):
        t = np.arange(hz // 5)[:, None] / hz
        swell = np.sin(np.pi * np.minimum(10 * t, 1))**4
        return 0.1 * swell * (np.sin(2 * np.pi * 330 * t) + np.sin(2 * np.pi * 495 * t))

    model = amp_models.write("m.nam", amp_models.make("tiny") | {"sample_rate": model_rate})
    want = resample(evaluate(model, notes(model_rate)), rate // 5)
    sound.assert_same(play(warpfx, notes(rate), "raw=on", rate), want, -90)


@pytest.mark.parametrize("shape, channels, frames", [
    ("tiny", 1, 150001), ("odd", 3, 50001), ("deep-lstm", 2, 9001),
    pytest.param("a2-lite", 1, 600001, marks=extended)])
def test_any_number_of_threads_writes_the_same_samples(warpfx, shape, channels, frames):
    """Threads share a WaveNet's channel in pieces, and glides cross the joins."""
    make(shape)
    signal = sound.noise(frames, channels)
    for glide in "", "--automate amp.input=0.1s:-6dB,0.6s:6dB,2s:6dB,2.5s:0dB":
        one, *others = (play(warpfx, signal, f"{glide} --backend cpu --threads {count}")
                        for count in (1, 2, 3, 7))
        assert all(np.array_equal(one, other) for other in others)


def test_batch_redoes_its_files_when_the_model_changes(warpfx):
    inputs, line = write_many(2), "--out-dir out in amp model=m.nam --tail none --jobs 1"
    for seed, rendered in (0, 2), (0, 0), (1, 2):
        model = make("tiny", seed)
        assert batch(warpfx, line)["rendered"] == rendered
        for name, signal in inputs.items():
            sound.assert_same(sound.read(Path("out", name)), expected(model, signal), -100)


def test_guitar_rig_asks_for_what_is_missing(warpfx):
    make("tiny")
    warpfx.refuses("check --preset guitar-rig", "--set amp.model=FILE")
    warpfx.refuses("check --preset guitar-rig --set amp.model=m.nam", "--set cabinet.ir=FILE")


def test_guitar_rig_is_an_amp_a_cabinet_and_a_room_with_no_latency(warpfx):
    signal = sound.noise(24000)
    amp = expected(make("tiny"), signal)
    sound.write("cab.wav", [0, 0, 0.01])
    rig = "--preset guitar-rig --set amp.model=m.nam --set cabinet.ir=cab.wav"
    assert warpfx.json(f"check {rig} --backend cpu --latency-budget 2ms")["latency_frames"] == 0
    dry = warpfx.render(signal, f"{rig} --set send.bypass=on --tail none")
    sound.assert_same(dry[2:], amp[:-2], -80)
    wet = warpfx.render(signal, f"{rig} --tail none")
    assert wet.shape[1] == 2 and -30 < sound.residual_db(wet[:, 0], dry) < -10
    assert abs(loudness(wet[:, :1], sound.RATE) - loudness(dry, sound.RATE)) < 0.5
