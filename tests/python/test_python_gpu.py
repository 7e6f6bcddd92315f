"""Tensors on the stand-in driver, which runs queued work in the worst order that streams allow."""

import contextlib
import ctypes
import gc
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import amp_models
import cuda_tensor
import warpfx
from clips import assert_same, convolved, noise, padded, room
from cuda_tensor import asarray

RATE = 8000
COUNTS = ("calls context_queries allocations frees uploads downloads launches fatbin_loads "
          "ptx_loads instantiations node_updates graph_launches device_syncs").split()


@pytest.fixture(autouse=True, scope="module")
def own_context():
    """The stand-in aborts at the exit if anything is left, and Python need not free its globals."""
    warpfx._library.context.cache_clear()
    yield
    warpfx._library.context.cache_clear()
    warpfx._chain._convolver._last_batch = None
    gc.collect()


@pytest.fixture(autouse=True)
def counted(build):
    """Makes a call, and returns its result and what it asked of the driver."""
    standin = ctypes.CDLL(str(build / "tests/cuda_driver/libcuda.so.1"))
    counts = (ctypes.c_size_t * len(COUNTS)).in_dll(standin, "standin_counts")

    def call(function, *arguments, **options):
        before = np.array(counts)
        result = function(*arguments, **options)
        return result, SimpleNamespace(**dict(zip(COUNTS, np.array(counts) - before)))
    return call


def test_a_batch_takes_the_same_launches_however_large_and_never_leaves_the_gpu(counted):
    chain, stream, launches = warpfx.Chain("convolve dry=0dB"), cuda_tensor.new_stream(), []
    for clips in 1, 1, 5:
        x, irs, wet = noise(clips, 1, 5000), room(clips, 1, 4200), -np.arange(clips)
        values = {"convolve.ir": asarray(irs), "convolve.wet": wet}
        got, asked = counted(chain, asarray(x), RATE, set=values, cuda_stream=stream)
        want = 10**(wet[:, None, None] / 20) * convolved(x, irs) + padded(x, 9199)
        assert_same(got.numpy(), want)
        launches.append((asked.launches, asked.downloads, asked.graph_launches))
    # The first call has the self-tests too. The one download is the count of NaNs.
    assert launches[1:] == [(9, 1, 0)] * 2


def test_the_work_follows_the_callers_on_its_stream_and_stalls_no_other(counted):
    x, h, stream = noise(2, 1, 1000), room(100), cuda_tensor.new_stream()
    for _ in range(2):
        sound, ir = asarray(0 * x), asarray(0 * h)
        sound.upload(x, stream)
        ir.upload(h, stream)
        got, asked = counted(warpfx.convolve, sound, ir, cuda_stream=stream)
        assert_same(got.numpy(), convolved(x, h))
        assert sound.exported_to == ir.exported_to == got.exported_to == [stream]
    # The result's own two: its memory, and its mirror.
    assert (asked.allocations, asked.frees, asked.device_syncs) == (2, 0, 0)


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_the_current_stream_of_pytorch_or_cupy_is_the_callers(monkeypatch, library):
    """Neither runs without a GPU, so these have just the calls that warpfx makes of them."""
    stream = cuda_tensor.new_stream()
    module = SimpleNamespace(empty=cuda_tensor.empty, float32=cuda_tensor.float32)
    if library == "torch":
        module.Tensor = cuda_tensor.Tensor
        module.cuda = SimpleNamespace(current_stream=lambda _: SimpleNamespace(cuda_stream=stream),
                                      device=contextlib.nullcontext)
    else:
        module.ndarray = cuda_tensor.Tensor
        module.cuda = SimpleNamespace(get_current_stream=lambda: SimpleNamespace(ptr=stream))
    monkeypatch.setitem(sys.modules, library, module)
    sound = asarray(np.zeros(100, np.float32))
    monkeypatch.setattr(cuda_tensor.Tensor, "device", contextlib.nullcontext())
    sound.upload(noise(100), stream)
    assert_same(warpfx.Chain("gain level=20dB")(sound, RATE).numpy(), 10.0 * noise(100))
    assert sound.exported_to == [stream]


def test_any_stride_and_float_is_taken():
    x, h = noise(2, 600, 2), room(2, 2, 100)
    x[0, 10, 0] = h[0, 0, 0] = np.nan  # outside the views
    for dtype in np.float32, np.float16:
        sound, ir = asarray(x.astype(dtype)), asarray(h.astype(dtype))
        got = warpfx.convolve(sound.swapaxes(1, 2)[::-1, :, 1::2], ir[:, ::-1, :2:-1])
        want = convolved(x.astype(dtype).swapaxes(1, 2)[::-1, :, 1::2],
                         h.astype(dtype)[:, ::-1, :2:-1])
        assert_same(got.numpy(), want)


@pytest.mark.parametrize("backend", [None, "cpu"])
def test_samples_that_are_not_finite_are_silence_and_a_warning(backend):
    x, h = noise(2, 2, 1500), room(100)
    x[1, 0, [5, 6, 261, 1499]], x[1, 1, 0] = np.nan, -np.inf
    with pytest.warns(warpfx.ChainWarning, match="clip 1: .*not finite.* 5 in all"):
        got = warpfx.Chain("convolve", backend=backend)(asarray(x), RATE, set={"convolve.ir": h})
    assert_same(got.numpy(), convolved(np.nan_to_num(x, neginf=0), h))


@pytest.mark.parametrize("words", ["convolve", "convolve normalize=energy"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_an_ir_that_is_not_finite_is_refused(words, bad):
    irs = [room(2, 100), room(2, 1100)]
    irs[1][1, -1] = bad
    with pytest.raises(ValueError, match="clip 1: convolve.ir: .*not finite"):
        warpfx.Chain(words)(asarray(noise(2, 1, 100)), RATE,
                            set={"convolve.ir": [asarray(ir) for ir in irs]})


def test_a_read_only_tensor_is_read_but_never_written(monkeypatch):
    x, chain, read_only = noise(100), warpfx.Chain("gain level=20dB"), 1
    sound = cuda_tensor.speak_version_1(asarray(x), read_only)
    assert_same(chain(sound, RATE).numpy(), 10.0 * x)
    with pytest.raises(TypeError, match="needs DLPack 2"):
        chain(cuda_tensor.speak_version_1(asarray(x), 0, major=2), RATE)

    result = cuda_tensor.speak_version_1(asarray(0 * x), read_only)
    monkeypatch.setattr(cuda_tensor, "empty", lambda *_, **__: result)
    with pytest.raises(TypeError, match="cannot be written"):
        chain(sound, RATE)
    assert not result.numpy().any()


def test_what_cannot_be_taken_is_refused():
    x, elsewhere = asarray(noise(2, 1, 100)), asarray(room(9))
    elsewhere.__dlpack_device__ = lambda: (cuda_tensor.CUDA, 1)
    for job, error, mention in [
            (lambda: warpfx.convolve(asarray(np.ones(9, np.int16)), [1.0]), TypeError, "int16"),
            (lambda: warpfx.convolve(x.swapaxes(1, 2), [1.0]), ValueError, "transposed"),
            (lambda: warpfx.convolve(x, [1.0], cuda_stream=-1), ValueError, "cuda_stream is -1"),
            (lambda: warpfx.convolve(noise(9), x[0]), ValueError, "sound is on the CPU"),
            (lambda: warpfx.convolve(x, elsewhere), ValueError, "on GPU 1, .* on GPU 0"),
            (lambda: warpfx.convolve(elsewhere, [1.0]), RuntimeError, "no CUDA device 1"),
            (lambda: warpfx.convolve(x, [room(9), room(2, 9)]), ValueError, "clip 1: .*2 outputs"),
            (lambda: warpfx.Chain("gain").stream(RATE)(x[0]), TypeError, "is on a GPU")]:
        with pytest.raises(error, match=mention):
            job()


@pytest.mark.extended
def test_a_clips_result_does_not_depend_on_the_batch():
    chain, x = warpfx.Chain("convolve limiter gain"), noise(3, 1, 3000)
    irs = [asarray(room(frames)) for frames in (100, 9000, 100)]

    def run(order):
        return chain(asarray(x[order]), RATE, set={"convolve.ir": [irs[i] for i in order]}).numpy()

    whole = run([0, 1, 2])
    for order in [2, 1, 0], [2]:
        assert np.array_equal(padded(run(order), whole.shape[-1]), whole[order])


IRS = [room(2, frames, seed=frames) for frames in (300, 5000, 40)]
# A chain, its values, and whether the sound may visit the host.
JOBS = {
    "nothing": ("", {}, False),
    "IRs on the host": ("convolve", {"convolve.ir": IRS}, False),
    "IRs on the GPU": ("convolve gain", {
        "convolve.ir": IRS, "convolve.predelay": [0, 520, 1], "convolve.bypass": [0, 0, 1],
        "gain.level": [1, 2, 3], "gain.invert": [0, 1, 0], "gain.dry": -20}, False),
    "IRs on the GPU that are read": ("convolve normalize=energy", {"convolve.ir": IRS}, True),
    "IRs on the GPU in a group": ("group wet=-3dB convolve end", {"convolve.ir": IRS}, True),
    "resampled IRs": ("convolve ir=ir.wav dry=0dB convolve ir=ir.wav", {}, False),
    "rooms": ("room", {"room.decay": [0.1, 0.2, 0.1]}, False),
    "reverbs": ("convolve ir=ir.wav reverb lines=16 decay=0.1s plate modes=100 decay=0.1s",
                {"reverb.wet": [-3, -3, 0]}, False),
    "buses": ("tap bus=a convolve ir=ir.wav mix bus=a", {"mix.level": [0, -3, -6]}, False),
    "stages on the host": ("limiter convolve ir=ir.wav eq type=lowpass freq=1kHz limiter gain",
                           {"limiter.ceiling": [-20, -15, -1]}, True),
    "only the host": ("compressor limiter", {}, True),
    "a group of both": ("group dry=0dB eq type=highpass freq=99Hz limiter convolve ir=ir.wav "
                        "amp model=amp.nam end", {}, True),
}


@pytest.mark.extended
@pytest.mark.parametrize("tail", ["none", 0.7])
@pytest.mark.parametrize("name", JOBS)
def test_a_chain_sounds_as_in_float64_and_stays_on_the_gpu_if_it_can(counted, name, tail):
    words, values, visits_host = JOBS[name]
    soundfile.write("ir.wav", room(300), 11025, "FLOAT")
    amp_models.write("amp.nam", amp_models.make("tiny"))
    x = noise(3, 2, 5000)
    want = warpfx.Chain(words, backend="reference")(x, RATE, tail=tail, set=values)
    if "on the GPU" in name:
        values = values | {"convolve.ir": [asarray(ir) for ir in IRS]}
    chain = warpfx.Chain(words, set=values)
    chain(asarray(x[..., :2]), RATE, tail="none")  # for the self-tests, which download
    got, asked = counted(chain, asarray(x), RATE, tail=tail)
    assert_same(got.numpy(), want, -100)
    assert (asked.downloads > 1) == visits_host  # the first is the count of NaNs


@pytest.mark.extended
def test_in_a_group_only_the_effect_with_no_gpu_path_leaves_the_gpu(counted):
    """So the convolver's four launches are added, and no download."""
    x, asked = asarray(noise(1000)), []
    for words in "gain", "gain", "gain convolve", "gain convolve":
        chain = warpfx.Chain(f"group eq type=lowpass freq=1kHz {words} end",
                             set={"convolve.ir": room(100)} if "convolve" in words else {})
        asked.append(counted(chain, x, RATE, tail="none")[1])
    assert asked[3].launches - asked[1].launches == 4
    assert asked[3].downloads == asked[1].downloads == 2


@pytest.mark.extended
def test_automation_moves_a_key_on_the_gpu():
    chain = warpfx.Chain("gain limiter", automate={"gain.level": "0s:-30dB,0.2s:0dB"})
    x = noise(2, 1, 3000)
    assert_same(chain(asarray(x), RATE).numpy(), chain(x, RATE), -100)


@pytest.mark.extended
def test_a_plugins_tail_ends_as_on_the_host(build):
    chain = warpfx.Chain(["convolve", "ladspa", f"file={build}/tests/plugins/good/fixtures.so",
                          "label=delay", "reported=0", "frames=50"])
    x, h = noise(2, 1, 500), room(2, 1, 100)
    want = np.pad(convolved(x, h), [(0, 0), (0, 0), (50, 0)])
    assert_same(chain(asarray(x), RATE, set={"convolve.ir": asarray(h)}).numpy(), want)


@pytest.mark.extended
def test_memory_that_later_batches_do_not_use_is_given_back(build):
    held_bytes = ctypes.CDLL(str(build / "tests/cuda_driver/libcuda.so.1")).standin_held_bytes
    held_bytes.restype = ctypes.c_size_t
    chain, large, small = warpfx.Chain("gain"), noise(200000), asarray(noise(9))
    chain(asarray(large), RATE)
    most = held_bytes()
    for _ in range(12):
        chain(small, RATE)
    assert held_bytes() < most - large.nbytes
