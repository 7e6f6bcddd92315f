"""What render writes: formats, rounding, rate, length and pipes."""

import io
import struct
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

import sound

SUBTYPES = {"pcm16": "PCM_16", "pcm24": "PCM_24", "pcm32": "PCM_32", "float": "FLOAT",
            "double": "DOUBLE"}


@pytest.mark.parametrize("words", ["", "gain level=-6dB bypass=on"])
@pytest.mark.parametrize("name, subtype", [
    *[("wav", subtype) for subtype in SUBTYPES.values()], ("flac", "PCM_24"), ("aiff", "PCM_16"),
])
def test_bypass_keeps_the_format_and_every_bit(warpfx, name, subtype, words):
    signal = np.vstack([np.random.default_rng(0).uniform(-1, 1, (5001, 3)), [-1, 1 - 2**-31, 0]])
    want = sound.write(f"in.{name}", signal, 22050, subtype)
    assert warpfx.json(f"render in.{name} out.{name} {words}")["clipped"] == 0
    info = soundfile.info(f"out.{name}")
    assert (info.subtype, info.samplerate) == (subtype, 22050)
    assert np.array_equal(sound.read(f"out.{name}"), want)


@pytest.mark.parametrize("name, bits", [("pcm16", 16), ("pcm24", 24), ("pcm32", 32)])
def test_integer_formats_round_to_the_nearest_step(warpfx, name, bits):
    signal = sound.noise(5001, 2, peak=0.99)
    got = warpfx.render(signal, f"gain --format {name}")
    assert soundfile.info("out.wav").subtype == SUBTYPES[name]
    assert abs(got - signal).max() <= 2.0**-bits


@pytest.mark.parametrize("words", ["", "gain"])
@pytest.mark.parametrize("name", ["out.wav", "out.flac"])
def test_overs_clip_clamps_and_counts_without_spoiling_rounding(warpfx, name, words):
    sound.write("in.wav", [1.5, 20000 / 32768, 124.96 / 32768, -124.96 / 32768, -1, -1.25])
    result = warpfx.json(f"render in.wav {name} {words} --format pcm16 --overs clip")
    assert sound.read(name, "int16")[:, 0].tolist() == [32767, 20000, 125, -125, -32768, -32768]
    assert result["clipped"] == 2
    assert result["peak_dbfs"] == pytest.approx(20 * np.log10(1.5))
    warpfx.said("warning:", "2 samples", "--format float")


def test_float_keeps_its_overs_and_the_cure_removes_them(warpfx):
    sound.write("in.wav", [1.5, 0.5, -2])
    assert warpfx.json("render in.wav out.wav")["clipped"] == 2
    assert sound.read("out.wav")[:, 0].tolist() == [1.5, 0.5, -2]
    cure = warpfx.warnings[0].split("'")[1]
    assert warpfx.json(f"render in.wav out.wav {cure} --format pcm16 --overs clip")["clipped"] == 0


def test_dither_keeps_what_lies_below_one_step(warpfx):
    signal = np.full((100000, 2), 0.25 / 32768)
    assert not warpfx.render(signal, "--format pcm16").any()
    steps = warpfx.render(signal, "--format pcm16 --dither tpdf") * 32768
    # Triangular dither and rounding add a variance of 1/6 + 1/12, whatever the signal.
    assert steps.mean() == pytest.approx(0.25, abs=0.01)
    assert steps.var() == pytest.approx(0.25, abs=0.01)
    assert abs(np.corrcoef(steps.T)[0, 1]) < 0.02


def test_renders_a_second_apart_are_the_same_bytes(warpfx):
    sound.write("in.wav", sound.noise(3000, 2))
    sound.write("ir.wav", sound.noise(100))
    jobs = ["float.wav", "float.aiff", "float.rf64", "float.caf", "float.w64", "coded.flac",
            "dithered.wav --format pcm16 --dither tpdf", "opencl.wav --backend opencl"]

    def render_all():
        for job in jobs:
            warpfx.run(f"render in.wav {job} convolve ir=ir.wav")
        return {job: Path(job.split()[0]).read_bytes() for job in jobs}

    first = render_all()
    time.sleep(1)  # a timestamp in a header counts seconds
    assert render_all() == first


@pytest.mark.parametrize("option, rate", [("96000", 96000), ("44.1kHz", 44100)])
def test_rate_resamples_before_the_chain(warpfx, option, rate):
    sound.write("ir.wav", sound.impulse(101, at=100), rate)
    got = warpfx.render(sound.sine(1000, 48000), f"convolve ir=ir.wav --rate {option}")
    assert (soundfile.info("out.wav").samplerate, len(got)) == (rate, rate + 100)
    assert "resampled" not in warpfx.messages
    sound.assert_same(got[2100:-2000], sound.sine(1000, rate, rate)[2000:-2000])


@pytest.mark.parametrize("tail, frames", [("full", 999), ("none", 0), ("10ms", 480), ("1s", 48000)])
def test_tail_sets_what_follows_the_input(warpfx, tail, frames):
    signal, ir = sound.noise(700), sound.write("ir.wav", sound.noise(1000))
    sound.assert_same(warpfx.render(signal, f"convolve ir=ir.wav --tail {tail}"),
                      sound.padded(sound.convolve(signal, ir), 50000)[:700 + frames])


def test_json_describes_the_render(warpfx):
    sound.write("in.wav", [0.5, 0.25], 44100)
    sound.write("ir.wav", [[0.5, -1], [0, 0]], 44100)
    result = warpfx.json("render in.wav out.wav convolve ir=ir.wav --backend reference")
    assert result["seconds"] > 0
    assert result["peak_dbfs"] == pytest.approx(-6.0206, abs=1e-4)
    assert result.items() >= {"backend": "reference", "frames": 3, "channels": 2, "rate": 44100,
                              "clipped": 0}.items()


def test_silence_reads_as_the_lowest_level(warpfx):
    sound.write("in.wav", np.zeros(10))
    assert warpfx.json("render in.wav out.wav")["peak_dbfs"] == -300


@pytest.mark.parametrize("announced", [200, 0, 0xFFFFFFFF])
def test_piped_input_is_read_to_its_end(warpfx, announced):
    signal = sound.write("in.wav", sound.noise(100), subtype="PCM_16")
    wav = bytearray(Path("in.wav").read_bytes())
    struct.pack_into("<I", wav, wav.index(b"data") + 4, announced)
    warpfx.run("render - out.wav", stdin=bytes(wav))
    assert np.array_equal(sound.read("out.wav"), signal)


def test_two_renders_join_by_a_pipe(warpfx):
    signal = sound.write("in.wav", sound.noise(100001, 2))
    ir = sound.write("ir.wav", sound.noise(99))
    warpfx.run("render in.wav - convolve ir=ir.wav")
    warpfx.run("render - - convolve ir=ir.wav", stdin=warpfx.output)
    sound.assert_same(sound.read(io.BytesIO(warpfx.output)),
                      sound.convolve(sound.convolve(signal, ir), ir))


def test_peak_memory_does_not_grow_with_the_input(warpfx):
    sound.write("ir.wav", sound.noise(48000, peak=0.001))

    def peak_mib(frames):
        with soundfile.SoundFile("in.wav", "w", sound.RATE, 2, "PCM_16") as file:
            for _ in range(frames // 100000):
                file.write(np.ones((100000, 2), np.int16))
        # A child of Python would count Python's memory as its own.
        warpfx.run("render in.wav out.wav convolve ir=ir.wav --backend cpu --threads 2",
                   wrapper=["time", "--format=%M", "--output=peak"])
        return int(Path("peak").read_text()) / 1024

    assert peak_mib(15_000_000) < peak_mib(1_500_000) + 4  # the input alone grows by 51 MiB
