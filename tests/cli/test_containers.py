"""Files and streams that ffmpeg and sox make and read, and headers that mislead."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io.wavfile
import soundfile

import riff
import sound
import tools

LOSSLESS, LOSSY = ["wav", "rf64", "w64", "aiff", "caf", "flac"], ["ogg", "opus", "mp3"]
STEPS = np.arange(-100, 100, dtype="<i2").reshape(100, 2)
SAMPLES = ("data", STEPS.tobytes())


def tones(channels):
    """Low enough for the codecs' LFE channel, and faded, which spares them a click."""
    signal = np.hstack([sound.sine(40 + 10 * channel, 24000) for channel in range(channels)])
    return sound.write("in.wav", signal * np.hanning(24000)[:, None], subtype="PCM_16")


def assert_decoded(got, want, kind):
    # ffmpeg drops half a short block from a Vorbis stream of one page.
    assert len(want) - len(got) in ([0, 128] if kind == "ogg" else [0])
    sound.assert_same(got, want[:len(got)], -300 if kind in LOSSLESS else -15)


def exchange(warpfx, kinds, channels):
    signal = tones(channels)
    flags = {"rf64": "-f wav -rf64 always", "mp3": "-q:a 0"}
    tools.ffmpeg("-i in.wav " + " ".join(f"{flags.get(kind, '')} theirs.{kind}" for kind in kinds))
    for kind in kinds:
        warpfx.run(f"render theirs.{kind} read-{kind}.wav")
        assert_decoded(sound.read(f"read-{kind}.wav"), signal, kind)
        warpfx.run(f"render in.wav ours.{kind.upper()}")

    tools.ffmpeg(" ".join([*(f"-i ours.{kind.upper()}" for kind in kinds),
                           *(f"-map {i} -f f32le {kind}.raw" for i, kind in enumerate(kinds))]))
    for kind in kinds:
        assert_decoded(np.fromfile(f"{kind}.raw", "<f4").reshape(-1, channels), signal, kind)


def test_every_container_goes_to_and_from_ffmpeg(warpfx):
    exchange(warpfx, LOSSLESS + LOSSY, 2)


@pytest.mark.parametrize("channels, mask", [(6, 0x3F), (8, 0x63F)])
def test_surround_in_ogg_reaches_the_right_speakers(warpfx, channels, mask):
    exchange(warpfx, ["ogg", "opus"], channels)
    assert riff.mask(riff.read("read-opus.wav")) == mask


def test_from_ffmpeg_through_a_pipe_to_sox(warpfx):
    signal, ir = tones(2), sound.write("ir.wav", sound.noise(99, peak=0.1))
    with subprocess.Popen("ffmpeg -nostdin -v error -i in.wav -f wav -".split(),
                          stdout=subprocess.PIPE) as ffmpeg:
        render = warpfx.start("render - - convolve ir=ir.wav --format float", stdin=ffmpeg.stdout)
        subprocess.run("sox -V1 -t wav - out.wav".split(), stdin=render.stdout, check=True)
        warpfx.finish(render)
    assert ffmpeg.returncode == 0 and not warpfx.warnings
    sound.assert_same(sound.read("out.wav"), sound.convolve(signal, ir), -110)


def test_streams_saved_to_disk_are_read_to_their_end(warpfx):
    signal = tones(2)
    kinds = {"wav": "wav", "rf64": "wav -rf64 always", "w64": "w64", "aiff": "aiff", "caf": "caf",
             "flac": "flac"}
    tools.ffmpeg("-i in.wav " + " ".join(f"-seekable 0 -f {flags} saved.{kind}"
                                         for kind, flags in kinds.items()))
    for kind in kinds:
        warpfx.run(f"render saved.{kind} out.wav --force")
        assert np.array_equal(sound.read("out.wav"), signal) and not warpfx.warnings
        stream = Path(f"saved.{kind}").read_bytes()
        warpfx.run("render - out.wav --force", stdin=stream)
        assert np.array_equal(sound.read("out.wav"), signal) and not warpfx.warnings


@pytest.mark.parametrize("kind", ["wav", "aiff", "w64", "caf", "wav -e ima-adpcm"])
def test_what_sox_streams_is_right_or_refused(warpfx, kind):
    stream = tools.run(f"sox -V1 -D -t s16 -r 48000 -c 2 - -t {kind} -", STEPS.tobytes())
    Path("saved").write_bytes(stream)
    if kind in ["w64", "caf"]:
        warpfx.refuses("render saved out.wav", "saved", "header again")
        return
    warpfx.run("render - out.wav" if "wav" in kind else "render saved out.wav", stdin=stream)
    assert "cut short" not in warpfx.messages
    want = np.frombuffer(tools.run("sox -V1 saved -t s16 -"), "<i2").reshape(-1, 2)
    assert len(want) >= 100 and np.array_equal(sound.read("out.wav", "int16"), want)


@pytest.mark.parametrize("chunks", [
    riff.join([riff.fmt(), ("PEAK", bytes(8)), SAMPLES]),
    riff.join([SAMPLES, riff.fmt()]),
    riff.join([("JUNK", bytes(300001)), riff.fmt(), SAMPLES]),
    riff.join([riff.fmt(), ("note", b"odd")])[:-1] + riff.join([SAMPLES]),
], ids=["short PEAK", "format last", "long header", "no pad byte"])
def test_untidy_headers_give_the_samples(warpfx, chunks):
    Path("in.wav").write_bytes(riff.join([("RIFF", b"WAVE" + chunks)]))
    warpfx.run("render in.wav out.wav")
    assert riff.read("out.wav")["data"] == SAMPLES[1] and not warpfx.warnings


@pytest.mark.parametrize("source", ["stale", "-"])
@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "AIFF", "CAF"])
def test_samples_beyond_a_stale_length_are_read(warpfx, source, kind):
    """As a recorder leaves a file when it stops between two updates of the header."""
    want = (sound.noise(5000, 2) * 32768).astype("int16")
    for name, frames in ("early", 1000), ("whole", 5000):
        soundfile.write(name, want[:frames], 48000, "PCM_16", format=kind)
    early = Path("early").read_bytes()
    Path("stale").write_bytes(early + Path("whole").read_bytes()[len(early):])
    warpfx.run(f"render {source} out.wav", stdin=Path("stale").read_bytes())
    assert np.array_equal(sound.read("out.wav", "int16"), want)
    warpfx.said("warning:", "longer than its header says")


@pytest.mark.parametrize("source", ["in.wav", "-"])
@pytest.mark.parametrize("extra", [b"TAG\x01" + bytes(124), bytes(500)], ids=["ID3v1", "zeros"])
def test_what_taggers_append_is_not_played(warpfx, source, extra):
    riff.write("in.wav", [riff.fmt(), SAMPLES])
    Path("in.wav").write_bytes(Path("in.wav").read_bytes() + extra)
    warpfx.run(f"render {source} out.wav", stdin=Path("in.wav").read_bytes())
    assert riff.read("out.wav")["data"] == SAMPLES[1]


@pytest.mark.parametrize("source", ["in.wav", "-"])
def test_wav_files_joined_by_cat_are_refused(warpfx, source):
    riff.write("in.wav", [riff.fmt(), SAMPLES])
    Path("in.wav").write_bytes(2 * Path("in.wav").read_bytes())
    warpfx.refuses(f"render {source} out.wav", "end to end", stdin=Path("in.wav").read_bytes())


def test_a_length_that_wrapped_at_4_gib_is_not_believed(warpfx):
    riff.write("in.wav", [riff.fmt(), SAMPLES])
    with open("in.wav", "r+b") as file:
        file.truncate(file.seek(0, 2) + 2**32)
    # It gives the length before it reads all that for the loudness.
    with warpfx.start("info in.wav") as process:
        length = next(line for line in process.stdout if line.startswith(b"length"))
        process.kill()
    assert int(length.split()[1]) == 2**30 + 100


IN_4_BYTES = {
    "plain": struct.pack("<HHIIHH", 1, 2, 48000, 384000, 8, 24),
    "extensible": struct.pack("<HHIIHHHHI", 0xFFFE, 2, 48000, 384000, 8, 32, 22, 24, 3)
    + riff.PCM_GUID,
}


@pytest.mark.parametrize("source", ["in.wav", "-"])
@pytest.mark.parametrize("header", IN_4_BYTES)
def test_24_bits_in_4_bytes_are_found_at_either_end(warpfx, header, source):
    values = np.array([0] * 9000 + [-96, 23052, 8388607, -8360672], "<i4")
    for words in values, values & 0xFFFFFF, values << 8:
        riff.write("in.wav", [("fmt ", IN_4_BYTES[header]), ("data", words.tobytes())])
        warpfx.run(f"render {source} out.wav --force", stdin=Path("in.wav").read_bytes())
        assert np.array_equal(sound.read("out.wav").ravel() * 2**23, values)

    riff.write("in.wav", [("fmt ", IN_4_BYTES[header]), ("data", (values * 255).tobytes())])
    warpfx.refuses("render in.wav new.wav", "in.wav", "padding")


def test_64_bit_integers_are_read_at_full_scale(warpfx):
    signal = sound.noise(100, 3)
    scipy.io.wavfile.write("in.wav", 8000, (signal * 2**63).astype("int64"))
    warpfx.run("render in.wav out.wav")
    sound.assert_same(sound.read("out.wav"), signal, -290)


def test_channels_in_another_order_are_brought_into_that_of_wav(warpfx):
    """CAF's MPEG_5_1_D is C L R Ls Rs LFE."""
    def chunk(name, body):
        return struct.pack(">4sq", name, len(body)) + body

    Path("in.caf").write_bytes(b"caff\0\1\0\0" + b"".join([
        chunk(b"desc", struct.pack(">d4s5I", 48000, b"lpcm", 0, 12, 1, 6, 16)),
        chunk(b"chan", struct.pack(">3I", 124 << 16 | 6, 0, 0)),
        chunk(b"data", struct.pack(">I6h", 0, 3, 1, 2, 5, 6, 4))]))
    warpfx.run("render in.caf out.wav")
    assert sound.read("out.wav", "int16").tolist() == [[1, 2, 3, 4, 5, 6]]
    assert riff.mask(riff.read("out.wav")) == 0x3F


def test_ogg_never_takes_an_lfe_for_a_surround(warpfx):
    riff.write("in.wav", [riff.fmt(4, mask=0xF), SAMPLES])
    warpfx.refuses("render in.wav out.ogg", "out.ogg", "wrong speakers", ".flac")


def test_ogg_never_takes_a_track_for_the_lfe(warpfx):
    sound.write("in.wav", sound.noise(4800, 6))
    warpfx.refuses("render in.wav out.opus", "out.opus", "channel 4", ".flac")
