"""warpfx compare, on differences that were planted and so are known."""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

import sound
from program import folder_contents

RATE = 8000
NOISE = sound.noise(RATE, 2)


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


@pytest.fixture
def compare(warpfx):
    def findings(a, b, options="", rate=RATE):
        sound.write("a.wav", a, rate, "DOUBLE")
        sound.write("b.wav", b, rate, "DOUBLE")
        return json.loads(warpfx.text(f"compare a.wav b.wav --json {options}"),
                          parse_constant=refuse_constant)
    return findings


def late(signal, frames):
    return sound.padded(signal, len(signal) + frames, frames)


def test_twice_as_loud_and_64_frames_late_nulls_once_matched(warpfx, compare):
    found = compare(NOISE, 2 * late(NOISE, 64))
    assert found["gain_db"] == pytest.approx(6.0206, abs=1e-4)
    assert (found["delay_frames"], found["inverted"]) == (64, False)
    assert found["matched_residual_db"] == -300 and found["residual_db"] > 0
    assert found["verdict"].startswith("B is A, 6.02 dB louder and 64 frames (8 ms) later")

    lines = warpfx.text("compare a.wav b.wav").splitlines()
    assert lines[0] == found["verdict"]
    for figure in "+6.02 dB", "+64 frames", "channel 2", "worst 100 ms", "LUFS", "dBTP":
        assert any(figure in line for line in lines[1:])


def test_a_planted_error_reads_true_in_each_channel(compare):
    error = sound.noise(RATE, 2, seed=1)
    error *= sound.factor(-80) * np.linalg.norm(NOISE, axis=0) / np.linalg.norm(error, axis=0)
    assert compare(NOISE, NOISE + error)["residual_db"] == pytest.approx(-80, abs=0.001)

    error[:, 0] /= 10
    found = compare(NOISE, NOISE + error, "--difference d.wav")
    for channel, want_db, peak in zip(found["per_channel"], [-100, -80], abs(error).max(axis=0)):
        assert channel["residual_db"] == pytest.approx(want_db, abs=0.001)
        assert channel["peak_error_dbfs"] == pytest.approx(20 * np.log10(peak), abs=0.001)
    assert found["worst_channel"] == 2 and found["verdict"] == "A and B agree to -83.0 dB."
    sound.assert_same(sound.read("d.wav"), error)


def test_one_click_shows_and_a_faint_stretch_does_not(compare):
    a = sound.noise(30 * RATE, 2)
    a[:RATE] = 0
    b = a.copy()
    b[:RATE] = sound.noise(RATE, 2, peak=1e-7)
    b[round(21.234 * RATE), 1] += 0.01
    found = compare(a, b)
    want_db = 10 * np.log10(0.01**2 / (RATE / 10) / np.mean(a**2))
    assert found["worst_residual_db"] == pytest.approx(want_db, abs=0.001)
    assert (found["worst_seconds"], found["worst_channel"]) == (21.23, 2)
    assert (found["peak_error_seconds"], found["peak_error_dbfs"]) == (21.234, -40)
    assert "at 0:21.230 in channel 2" in found["verdict"]


TONE = sound.sine(100, RATE, RATE)
LONG = sound.noise(14 * RATE)
STRUCK = NOISE * np.exp(-np.arange(RATE) / 500)[:, None]
OPPOSED = NOISE[:, :1] * [1, -1]


@pytest.mark.parametrize("a, b, delay, gain", [
    (late(NOISE, 1), NOISE, -1, 1),
    (NOISE, -0.1 * late(NOISE, 40 * RATE), 40 * RATE, -0.1),
    (late(NOISE, 25 * RATE), late(NOISE, 22 * RATE), -3 * RATE, 1),
    (LONG, LONG[4 * RATE:-9], -4 * RATE, 1),
    (STRUCK, STRUCK[4000:], -4000, 1),
    (LONG, late(LONG, 3 * RATE) + sound.noise(17 * RATE, seed=1, peak=0.02), 3 * RATE, 1),
    (TONE, late(TONE, 333)[:RATE], 333, 1),
    (TONE, -TONE, 0, -1),
    (TONE, 0.5 * TONE[:RATE // 2], 0, 0.5),
    (OPPOSED, late(OPPOSED, 7), 7, 1),
    (NOISE * [0, 1], late(NOISE * [0, 1e-6], 7), 7, 1e-6),
], ids=["earlier", "after a long silence", "both after silence", "trimmed", "without its attack",
        "under hiss", "a tone", "an inverted tone", "half a tone", "opposed channels", "faint"])
def test_delay_gain_and_polarity_are_found(compare, a, b, delay, gain):
    found = compare(a, b)
    assert (found["delay_frames"], found["inverted"]) == (delay, gain < 0)
    assert found["gain_db"] == pytest.approx(20 * np.log10(abs(gain)), abs=0.05)
    assert found["matched_residual_db"] < -20


SONG = sound.noise(150 * RATE) * (1.02 + np.sin(np.arange(150 * RATE) / RATE))[:, None]
SONG[20 * RATE:40 * RATE] = 0


@pytest.mark.parametrize("first, frames", [
    (37 * RATE, 4 * RATE), (round(49.2 * RATE), 300), (60 * RATE, 18 * RATE),
    (125 * RATE + 1, 18 * RATE),
], ids=["starting in silence", "tiny and faint", "in a transform's second half", "in the next"])
def test_a_clip_is_found_deep_in_a_long_sound(compare, first, frames):
    clip = -0.5 * SONG[first:first + frames]
    found = compare(SONG, clip)
    assert (found["delay_frames"], found["inverted"]) == (-first, True)
    assert found["matched_residual_db"] == -300


def test_the_verdict_says_which_part_a_clip_is(compare):
    whole, clip = SONG[:60 * RATE], SONG[45 * RATE:47 * RATE]
    assert compare(whole, clip)["verdict"] == (
        "B is A from 0:45.000 to 0:47.000: once matched, they cancel exactly.")
    assert compare(clip + sound.noise(len(clip), seed=1, peak=0.05), 2 * whole)[
        "verdict"].startswith("B from 0:45.000 to 0:47.000 resembles A, ")
    assert not compare(whole, sound.noise(300, seed=1))["related"]


def test_a_mono_sound_feeds_every_channel_of_the_other(warpfx, compare):
    mono = NOISE[:, :1]
    found = compare(mono, mono * [1, 1])
    assert found["verdict"] == "A and B are identical, sample for sample, though A is mono."
    assert (found["a"]["channels"], found["b"]["channels"], found["channels"]) == (1, 2, 2)
    assert found["a"]["loudness_lufs"] == found["b"]["loudness_lufs"]
    warpfx.said("A is mono")

    assert compare(mono * [1, 0.5], late(mono, 5), "--difference d.wav")["delay_frames"] == 5
    want = late(mono, 5) - sound.padded(mono * [1, 0.5], RATE + 5)
    assert sound.residual_db(sound.read("d.wav"), want) < -140


def test_unrelated_sounds_are_matched_by_level_alone(compare):
    decay = np.exp(-np.arange(RATE) / 1000)[:, None]
    a, b = NOISE * decay, 0.5 * sound.noise(RATE, 2, seed=1) * decay
    found = compare(a, b)
    ratio = np.linalg.norm(b) / np.linalg.norm(a)
    assert (found["related"], found["delay_frames"], found["inverted"]) == (False, 0, False)
    assert found["gain_db"] == pytest.approx(20 * np.log10(ratio))
    assert found["matched_residual_db"] == pytest.approx(sound.residual_db(b / ratio, a))
    assert "different sounds" in found["verdict"]


@pytest.mark.parametrize("a, b, residual_db, verdict", [
    (NOISE, NOISE, -300, "A and B are identical, sample for sample."),
    (NOISE, sound.padded(NOISE, RATE + 8), -300, "but for 8 frames (1 ms) of silence at the end"),
    (NOISE, NOISE[:-800], sound.residual_db(sound.padded(NOISE[:-800], RATE), NOISE),
     "B is A, 800 frames (100 ms) shorter"),
    (0 * NOISE, 0 * NOISE, -300, "both silent"),
    (NOISE, 0 * NOISE, 0, "B is silent, and A is not."),
    (0 * NOISE, NOISE, 300, "A is silent, and B is not."),
    (NOISE[:0], NOISE[:0], -300, "both empty"),
    (NOISE, NOISE[:0], 0, "B is empty"),
    (NOISE[:1], -NOISE[:1], 6.0206, "inverted"),
], ids=["identical", "padded", "cut", "silence", "silent B", "silent A", "empty", "empty B",
        "tiny"])
def test_edge_cases_get_a_right_answer(warpfx, compare, a, b, residual_db, verdict):
    found = compare(a, b)
    assert found["residual_db"] == pytest.approx(residual_db, abs=1e-4)
    assert verdict in found["verdict"]
    assert (found["a"]["frames"], found["b"]["frames"]) == (len(a), len(b))
    assert (found["b"]["loudness_lufs"] is None) == (len(b) < RATE / 2 or not b.any())
    text = warpfx.text("compare a.wav b.wav")
    assert "nan" not in text and "inf" not in text


def test_other_rates_and_channel_counts_are_explained(warpfx):
    fade = np.hanning(RATE)[:, None]
    sound.write("a.wav", TONE * fade, RATE)
    sound.write("stereo.wav", NOISE, RATE)
    sound.write("wide.wav", sound.noise(100, 3), RATE)
    sound.write("huge.wav", 1e200 * TONE, RATE, "DOUBLE")
    warpfx.run("render a.wav fast.wav --rate 16000")
    warpfx.refuses("compare wide.wav stereo.wav", "wide.wav has 3 channels and stereo.wav has 2")
    warpfx.refuses("compare a.wav fast.wav", "16000 Hz", "--rate 8000")
    warpfx.refuses("compare a.wav huge.wav", "side B", "over full scale")
    assert warpfx.json("compare a.wav fast.wav --rate 8000")["residual_db"] < -100


def test_max_residual_fails_with_status_3_after_the_findings(warpfx, compare):
    compare(NOISE, 1.001 * NOISE, "--max-residual -59dB")
    warpfx.run("compare a.wav b.wav --max-residual -61 --json --difference d.wav", status=3)
    warpfx.said("-60.00 dB is over --max-residual -61 dB")
    assert json.loads(warpfx.output)["matched_residual_db"] < -250 and Path("d.wav").exists()


@pytest.mark.parametrize("options, cause, status", [
    ("--difference ./b.wav", "would replace an input", 2),
    ("--report link.html", "would replace an input", 2),
    ("--report other.wav", ".html", 2),
    ("--difference d.html", "d.html", 2),
    ("--difference -", "name a file", 2),
    ("--report -", "--report cannot go to a stream", 2),
    ("--report missing/r.html", "create its folder", 1),
])
def test_bad_outputs_are_refused_before_anything_is_read(warpfx, options, cause, status):
    Path("a.wav").write_text("not sound")
    Path("b.wav").write_text("not sound")
    Path("link.html").symlink_to("a.wav")
    warpfx.refuses(f"compare a.wav b.wav {options}", cause, status=status)


def test_a_difference_that_cannot_be_written_ends_the_pass(warpfx):
    """The sounds are read once before that pass. A shell counts what its children read."""
    sound.write("a.wav", SONG, RATE)
    count = ["sh", "-c", 'prlimit --fsize=10000 "$@"; s=$?; grep rchar /proc/$$/io; exit $s', "sh"]
    warpfx.run("compare a.wav a.wav --difference d.wav", status=1, wrapper=count)
    warpfx.said("d.wav: cannot write")
    assert int(warpfx.output.split()[-1]) < 3 * os.path.getsize("a.wav")


def test_standard_input_can_be_either_sound(warpfx, compare):
    want = compare(NOISE, late(NOISE, 5))
    want["b"]["name"] = "standard input"
    warpfx.run("compare a.wav - --json", stdin=Path("b.wav").read_bytes())
    assert json.loads(warpfx.output) == want
    warpfx.refuses("compare - -", "only one", status=2)
    with open("b.wav", "rb") as redirected:
        warpfx.finish(warpfx.start("compare a.wav - --difference b.wav", stdin=redirected), 2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_temporary_files_are_in_tmpdir_and_vanish(warpfx, number):
    sound.write("a.wav", sound.noise(10 * RATE, 2))
    os.mkdir("scratch")
    warpfx.env["TMPDIR"] = os.path.abspath("scratch")
    before = folder_contents()
    process = warpfx.start("compare a.wav - --difference d.wav",
                           wrapper=["env", "--default-signal"])
    # This is far more than a pipe holds, so once it is written the copy is under way.
    process.stdin.write(Path("a.wav").read_bytes()[:-1000])
    process.stdin.flush()
    assert any(os.readlink(link).startswith(warpfx.env["TMPDIR"])
               for link in Path(f"/proc/{process.pid}/fd").iterdir())
    process.send_signal(number)
    warpfx.finish(process, status=-number)
    assert folder_contents() == before


def test_temporary_files_never_have_a_name(warpfx):
    sound.write("a.wav", NOISE)
    os.mkdir("scratch")
    os.utime("scratch", (0, 0))
    warpfx.env["TMPDIR"] = "scratch"
    warpfx.run("compare a.wav -", stdin=Path("a.wav").read_bytes())
    assert os.path.getmtime("scratch") == 0


def test_a_name_with_control_characters_stays_text(warpfx):
    sound.write("\x1b[2J.wav", NOISE)
    assert "A: \\x1b[2J.wav" in warpfx.text("compare \x1b[2J.wav \x1b[2J.wav")


def test_memory_does_not_grow_with_length(warpfx):
    # A child of pytest itself would start out with pytest's peak.
    weigh = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
             "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
    peaks_kib = []
    for repeats in 1, 10:
        a = np.tile(sound.noise(20 * RATE, 2), (repeats, 1))
        sound.write("a.wav", a, RATE)
        sound.write("b.wav", late(a, 100), RATE)
        warpfx.run("compare a.wav b.wav --difference d.wav", wrapper=[sys.executable, "-c", weigh])
        assert b"+100 frames" in warpfx.output
        peaks_kib.append(int(warpfx.output.split()[-1]))
    assert peaks_kib[1] < peaks_kib[0] + 4096
