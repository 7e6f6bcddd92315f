"""Chains, batches, streams and impulse responses."""

import json
import os
import shlex
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

import amp_models
import cookbook
import warpfx
from clips import assert_same, convolved, noise, padded, room

RATE = 48000
PRESETS = sorted(path.stem for path in (Path(__file__).parents[2] / "presets").glob("*.yaml"))
FILES = {"amp.model": "amp.nam", "cabinet.ir": "ir.wav"}
KEYS = {"amp": "model=amp.nam", "apo": "file=config.txt", "convolve": "ir=ir.wav",
        "crossover": "at=500Hz", "eq": "type=lowpass freq=1kHz", "matrix": "row=0.5,-1",
        "channels": "mix=mono", "tap": "bus=a", "take": "bus=in", "mix": "bus=in",
        "group": "gain end"}


def rendered(build, x, words):
    soundfile.write("in.wav", x.T, RATE, "FLOAT")
    subprocess.run([build / "warpfx", "render", "in.wav", "out.wav", "--backend", "cpu", "--quiet",
                    *shlex.split(words)], check=True)
    got = soundfile.read("out.wav", always_2d=True)[0].T
    os.remove("out.wav")
    return got


@pytest.fixture
def files():
    soundfile.write("ir.wav", room(500), 44100, "FLOAT")
    amp_models.write("amp.nam", amp_models.make("tiny"))
    Path("config.txt").write_text("Preamp: -3 dB\nConvolution: ir.wav\n")


@pytest.mark.extended
def test_every_effect_sounds_as_in_the_program(build, files):
    listed = json.loads(subprocess.check_output([build / "warpfx", "list", "effects", "--json"]))
    names = [effect["name"] for effect in listed["effects"]]
    assert {"convolve", "plate", "binaural"} < set(names)
    x = noise(2, 5000, peak=0.05)
    for name in names:
        words = f"{name} {KEYS.get(name, '')}"
        assert_same(warpfx.Chain(words)(x, RATE), rendered(build, x, words), -100)


@pytest.mark.extended
@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_sounds_as_in_the_program(build, files, name):
    values = FILES if name == "guitar-rig" else {}
    x = noise(1 if values else 2, 5000, peak=0.05)
    words = " ".join([f"--preset {name}", *(f"--set {key}={values[key]}" for key in values)])
    assert_same(warpfx.Chain.preset(name)(x, RATE, set=values), rendered(build, x, words), -100)


@pytest.mark.extended
@pytest.mark.parametrize("words", [
    "lv2 uri=http://drobilla.net/plugins/mda/Delay", "ladspa file=/usr/lib/ladspa/amp_1181.so",
    "reverb decay=0.3s reverb decay=0.5s"])
def test_a_tail_that_is_not_known_ends_where_a_renders_does(build, words):
    x = noise(2, 5000, peak=0.05)
    want = rendered(build, x, words)
    got = warpfx.Chain(words)(np.stack([x / 100, x, x]), RATE)
    assert_same(got[1], want, -100)
    assert np.array_equal(got[1], got[2])


def test_a_plugin_has_settings_for_each_clip(build):
    delay = warpfx.Chain(["ladspa", f"file={build}/tests/plugins/good/fixtures.so", "label=delay",
                          "reported=0"])
    x, delays = noise(3, 1, 1000), [10, 300, 20]
    want = [padded(np.pad(clip, [(0, 0), (late, 0)]), 1300) for clip, late in zip(x, delays)]
    assert np.array_equal(delay(x, 8000, set={"ladspa.frames": delays}), want)


def test_each_clip_has_its_own_ir_and_levels():
    x, irs = noise(4, 2, 3000), [room(frames) for frames in (300, 2000, 1, 700)]
    wet, dry = np.array([-6, 0, 3.5, -np.inf]), ["off", "-3dB", 0, 0.0]
    got = warpfx.Chain("convolve")(x, RATE, set={"convolve.ir": irs, "convolve.wet": wet,
                                                 "convolve.dry": dry})
    want = [10**(wet[i] / 20) * padded(convolved(x[i], irs[i]), 4999)
            + [0, 10**-0.15, 1, 1][i] * padded(x[i], 4999) for i in range(4)]
    assert_same(got, np.array(want))
    assert not got[0, :, 3299:].any()


def test_results_depend_on_neither_the_batch_nor_the_threads():
    words = "convolve reverb decay=0.2s lines=16 limiter"
    x, irs = noise(5, 1, 3000), [room(100 * 2**i) for i in range(5)]
    decays = [0.2, 0.2, 0.1, 0.3, 0.2]

    def run(order, threads):
        values = {"convolve.ir": [irs[i] for i in order],
                  "reverb.decay": [decays[i] for i in order]}
        return warpfx.Chain(words, threads=threads)(x[order], 8000, set=values)

    whole = run([0, 1, 2, 3, 4], 2)
    for order, threads in ([4, 3, 2, 1, 0], 1), ([3], 4), ([0], 1), ([2, 0, 2], 7):
        assert np.array_equal(padded(run(order, threads), whole.shape[-1]), whole[order])


def test_clips_that_are_alike_hear_nothing_of_each_other():
    chain = warpfx.Chain("reverb lines=16 compressor delay", threads=1,
                         automate={"reverb.wet": "0s:-20dB,0.1s:0dB"})
    x = noise(3, 1, 2000)
    assert np.array_equal(chain(x, 8000, tail=0.5), [chain(clip, 8000, tail=0.5) for clip in x])


@pytest.mark.extended
def test_a_batch_uses_every_core():
    script = ("import os, numpy, warpfx; threads = lambda: len(os.listdir('/proc/self/task'));"
              "chain = warpfx.Chain('gain'); before = threads();"
              "chain(numpy.zeros((300, 1, 9)), 8000); print(threads() - before)")
    added = subprocess.check_output([sys.executable, "-c", script])
    assert int(added) == min(len(os.sched_getaffinity(0)), 256) - 1


@pytest.mark.parametrize("tail, frames", [("full", 1099), ("none", 1000), (0.01, 1480),
                                          ("1ms", 1048)])
def test_the_tail_is_as_asked_and_the_latency_is_gone(tail, frames):
    x, h = noise(1000), room(100)
    got = warpfx.Chain("convolve limiter")(x, RATE, tail=tail, set={"convolve.ir": h})
    assert len(got) == frames or tail == "full"
    assert_same(got[:frames], padded(convolved(x, h), 2000)[:frames])


def test_an_ir_may_be_a_path_and_is_read_again_when_it_changes():
    x = noise(2, 1, 1000)
    for seed in range(2):
        irs = room(2, 100 + seed, seed=seed)
        for name, ir in zip("ab", irs):
            soundfile.write(f"{name} é.wav", ir, 16000, "FLOAT")
        assert_same(warpfx.convolve(x, Path("a é.wav"), 16000), convolved(x, irs[0]))
        assert_same(warpfx.convolve(x, np.array(["a é.wav", "b é.wav"]), 16000),
                    convolved(x, irs[:, None]))


def test_a_bare_number_is_in_the_keys_own_unit():
    values = {"delay.time": 10, "delay.feedback": 0, "gain.level": np.float32(-20),
              "gain.invert": True}
    got = warpfx.Chain("delay wet=0dB dry=off gain", set=values)([1.0], 8000)
    assert np.abs(got).argmax() == 80 and got[80] == pytest.approx(-0.1)


@pytest.mark.parametrize("job, error, mention", [
    (lambda: warpfx.Chain("revreb"), ValueError, "did you mean 'reverb'"),
    (lambda: warpfx.Chain("reverb decay=long"), ValueError, "decay takes"),
    (lambda: warpfx.Chain("gain\0"), ValueError, "null character"),
    (lambda: warpfx.Chain("gain", backend="tpu"), ValueError, "backend takes"),
    (lambda: warpfx.Chain("gain", set={"gain.levle": 1}), ValueError, "did you mean 'level'"),
    (lambda: warpfx.Chain.preset("absent.yaml"), OSError, "absent.yaml"),
    (lambda: warpfx.Chain("convolve")([1.0], RATE), ValueError, "ir is required"),
    (lambda: warpfx.convolve([1.0], "absent.wav", RATE), OSError, "absent.wav"),
    (lambda: warpfx.Chain("gain")([1.0], 48), ValueError, "1000 to 768000"),
    (lambda: warpfx.Chain("gain")([1.0], 2**32 + RATE), ValueError, "rate takes"),
    (lambda: warpfx.Chain("gain")([1.0], 44100.5), ValueError, "rate takes"),
    (lambda: warpfx.Chain("gain")([1.0], "48000"), TypeError, "rate takes"),
    (lambda: warpfx.Chain("gain")([1.0], RATE, tail=True), TypeError, "tail takes"),
    (lambda: warpfx.Chain("gain")([1.0], RATE, tail=1e11), MemoryError, "shorter option 'tail'"),
    (lambda: warpfx.Chain("gain")([1.0], RATE, set={"level": 1}), ValueError, "ID.KEY"),
    (lambda: warpfx.Chain("gain")([1.0], RATE, set={"gain.level": [1]}), ValueError, "batch"),
    (lambda: warpfx.Chain("gain")([1.0], RATE, set={"gain.level": None}), TypeError, "NoneType"),
    (lambda: warpfx.Chain("gain")(noise(4, 1, 9), RATE, set={"gain.level": [0, 0, 200, np.nan]}),
     ValueError, "^clip 2: gain.level=200.*-144 to 96"),
])
def test_a_mistake_is_an_exception_with_the_librarys_message(job, error, mention):
    with pytest.raises(error, match=mention):
        job()


def test_a_chain_gives_each_kind_of_warning_once():
    chain = warpfx.Chain("convolve")
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        for gain in 10, 20:
            chain(noise(2, 1, 9), RATE, set={"convolve.ir": [[gain * 1.0], [gain + 0.5]]})
        warpfx.convolve([1.0], [10.0])
    [warning] = heard
    assert "normalize=loudness" in str(warning.message) and warning.filename == __file__


def test_a_stream_keeps_its_state_over_blocks_of_any_length():
    x, h = noise(40000, 2).T, room(2, 3000)
    stream = warpfx.Chain("convolve").stream(RATE, channels=2, set={"convolve.ir": h})
    assert (stream.outputs, stream.latency) == (2, 0)
    for _ in range(2):
        blocks = [stream(block) for block in np.split(x, [1, 1, 257, 1000, 1256], axis=1)]
        assert_same(np.hstack([*blocks, stream.flush()]), convolved(x, h))
        stream(x[:, :100])
        stream.reset()
    with pytest.raises(ValueError, match=r"\(256, 2\).*\(2, frames\)"):
        stream(x.T[:256])


def test_a_chain_that_changes_only_later_has_no_impulse_response():
    with pytest.raises(ValueError, match="changes with time"):
        warpfx.impulse(warpfx.Chain("gain", automate={"gain.level": "1s:0dB,2s:-20dB"}), RATE)


@pytest.mark.parametrize("key", ["gain.level", "group.wet"])
def test_a_presets_late_automation_leaves_no_impulse_response_unless_the_key_is_set(key):
    Path("fade.yaml").write_text("chain: [{effect: group, chain: [{effect: gain}]}]\n"
                                 f"automation:\n  {key}: 5s:0dB,6s:-20dB\n")
    chain = warpfx.Chain.preset("fade.yaml")
    with pytest.raises(ValueError, match="fade.yaml:1: .*is automated"):
        warpfx.impulse(chain, RATE)
    assert warpfx.impulse(chain, RATE, set={key: -20}) == pytest.approx([0.1])
    assert chain(np.ones(1), RATE) == pytest.approx([1])


def test_a_stream_warns_of_samples_that_are_not_finite():
    with pytest.warns(warpfx.ChainWarning, match="not finite"):
        got = warpfx.Chain("gain").stream(RATE)(np.array([1, np.nan, -np.inf]))
    assert got.tolist() == [1, 0, 0]


def test_a_mono_streams_tail_joins_its_blocks():
    stream = warpfx.Chain("convolve").stream(RATE, set={"convolve.ir": [1, 0, 0.5]})
    for block in np.ones(2), np.ones((1, 2)):
        whole = np.concatenate([stream(block), stream.flush()], axis=-1)
        assert whole.ndim == block.ndim and whole.ravel() == pytest.approx([1, 1, 0.5, 0.5])


def test_a_streams_keys_change_smoothly():
    stream = warpfx.Chain("convolve gain").stream(RATE, set={"convolve.ir": [1.0]})
    level = np.ones(4800)
    assert stream(level)[-1] == pytest.approx(1)
    for key, value, want in ("gain.level", -20, 0.1), ("convolve.ir", [-0.5], -0.05):
        stream.set(key, value)
        got = stream(level)
        assert got[-1] == pytest.approx(want) and np.abs(np.diff(got)).max() < 0.01


def test_the_impulse_response_of_a_filter_is_the_cookbooks():
    got = warpfx.impulse("eq type=peak freq=1kHz gain=6dB q=2", RATE)
    assert_same(got, lfilter(*cookbook.peak_filter(1000, 6, 2), np.eye(1, len(got))[0]), -100)


def test_a_response_may_be_one_frame_of_several_outputs():
    assert np.array_equal(warpfx.impulse("matrix row=0.5 row=-1", RATE), [[0.5], [-1]])


def test_room_makes_a_training_room_for_each_value():
    chain, decays = warpfx.Chain("room"), [0.2, 0.3]
    rooms = warpfx.impulse(chain, 8000, set={"room.decay": decays})
    x = noise(2, 1, 1000)
    assert_same(chain(x, 8000, set={"room.decay": decays}), convolved(x, rooms), -110)
    assert not np.array_equal(*rooms)


@pytest.mark.parametrize("words", ["limiter", "compressor", "reverb decay=0.3s"])
def test_a_chain_that_is_not_linear_has_no_impulse_response(words):
    with pytest.raises(ValueError, match="is not linear"):
        warpfx.impulse(words, 8000)
