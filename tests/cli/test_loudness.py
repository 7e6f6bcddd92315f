"""--loudness and --ceiling, judged by ffmpeg's meter on the decoded files."""

import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import batches
import sound
import tools
from delivery import meter, speech

RATE = sound.RATE
VOICE = speech(1.5)
THE_LINE = "batch --out-dir out episodes --preset podcast --loudness -16LUFS"
extended = pytest.mark.extended


def assert_delivered(path, lufs, ceiling_db=-1, reported=None):
    got_lufs, peak_db = meter(path)
    assert got_lufs == pytest.approx(lufs, abs=0.2) and peak_db < ceiling_db
    if reported:
        assert reported["lufs"] == pytest.approx(got_lufs, abs=0.1)
        assert reported["true_peak_db"] == pytest.approx(peak_db, abs=0.3)


def deliver_episodes(warpfx, extension):
    rows = warpfx.json(f"{THE_LINE} --ext {extension}")["loudness"]
    assert len(rows) == len(list(Path("episodes").iterdir())) and not warpfx.warnings
    for row in rows:
        assert_delivered(row["out"], -16, reported=row)
    assert max(row["limiting_db"] for row in rows) > 0


@pytest.mark.parametrize("extension", ["mp3", "wav", "flac", "opus"])
def test_a_podcast(warpfx, extension):
    batches.write("episodes/1.wav", speech(2, 44100, seed=3), rate=44100, subtype="PCM_16")
    deliver_episodes(warpfx, extension)


@extended
@pytest.mark.parametrize("extension", ["mp3", "wav", "flac", "opus", "ogg"])
def test_episodes_of_all_kinds(warpfx, extension):
    batches.write("episodes/stereo.wav", speech(6, channels=2), subtype="PCM_24")
    batches.write("episodes/quiet.wav", speech(4, 44100, 2, 1) / 8, rate=44100, subtype="PCM_16")
    batches.write("episodes/hot.wav", np.clip(8 * speech(3, seed=2), -1.5, 1.5))
    batches.write("episodes/call.wav", speech(4, 16000, seed=4), rate=16000, subtype="PCM_16")
    tools.ffmpeg("-i episodes/hot.wav -b:a 64k episodes/lossy.mp3")
    deliver_episodes(warpfx, extension)


@extended
@pytest.mark.parametrize("extension", ["mp3", "wav", "flac", "opus"])
def test_real_speech_and_music(warpfx, recordings, extension):
    Path("episodes").mkdir()
    for path in Path("audio/dry").iterdir():
        if "snare" not in path.name:  # a single hit, which cannot be so loud
            Path("episodes", path.name).symlink_to(path.resolve())
    deliver_episodes(warpfx, extension)


@extended
@pytest.mark.parametrize("rate, output", [
    (8000, "out.wav"), (44100, "out.wav"), (96000, "out.flac"), (8000, "out.opus"),
    (16000, "out.opus"), (48000, "out.opus --bitrate 32k"), (22050, "out.mp3 --bitrate 64k"),
    (96000, "out.mp3"), (44100, "out.ogg --bitrate 64k"), (48000, "out.aiff --dither tpdf"),
])
def test_noise_up_to_half_the_rate_where_codecs_and_meters_differ_most(warpfx, rate, output):
    sound.write("in.wav", np.random.default_rng(0).laplace(0, 0.02, 3 * rate), rate, "PCM_16")
    result = warpfx.json(f"render in.wav {output} --loudness -17 --ceiling -2dBTP")
    assert_delivered(output.split()[0], -17, -2)
    assert result["true_peak_db"] < -2


def test_with_room_to_spare_it_is_one_gain(warpfx):
    """EBU Tech 3341: a stereo 1 kHz tone at -23 dBFS reads -23 LUFS."""
    tone = np.tile(sound.sine(1000, RATE), 2) * np.minimum(np.arange(RATE) / 100, 1)[:, None]
    got = warpfx.render(tone, "--loudness -23LUFS --json")
    result = warpfx.result
    assert 20 * np.log10(abs(got).max()) == pytest.approx(-23, abs=0.02)
    assert result["lufs"] == pytest.approx(-23, abs=0.001) and result["limiting_db"] == 0
    assert result["true_peak_db"] == pytest.approx(-23, abs=0.5)
    sound.assert_same(got, tone * sound.factor(result["gain_db"]))


@extended
def test_quiet_passages_are_gated_out_of_the_measure(warpfx):
    """As in case 4 of EBU Tech 3341, but shorter."""
    levels = np.repeat([-72, -36, -23, -23, -23, -23, -23, -23, -36, -72], 16000)
    sound.write("in.wav", 4 * sound.sine(1000, len(levels), 8000) * sound.factor(levels)[:, None],
                8000)
    assert_delivered("out.wav", -20, reported=warpfx.json("render in.wav out.wav --loudness -20"))


def test_only_the_peak_that_needs_it_is_limited(warpfx):
    signal = sound.sine(200, 2 * RATE) / 10
    signal[-RATE // 4] = 0.4
    got = warpfx.render(signal, "--loudness -23LUFS --json")
    assert 4 < warpfx.result["limiting_db"] < 12 and -1.3 < warpfx.result["true_peak_db"] < -1
    warpfx.said("out.wav: -23.0 LUFS, true peak -1.", "dB of limiting")
    before = len(signal) - RATE // 4 - 100
    sound.assert_same(got[:before], signal[:before] * sound.factor(warpfx.result["gain_db"]))


def test_a_ceiling_alone_limits_and_leaves_the_level(warpfx):
    signal = sound.write("in.wav", VOICE)
    result = warpfx.json("render in.wav same.wav --ceiling -3dB")
    assert (sound.read("same.wav") == signal).all() and result["limiting_db"] == 0
    result = warpfx.json("render in.wav out.wav --ceiling -9dB")
    assert result["gain_db"] == 0 and -9.3 < meter("out.wav")[1] < -9
    warpfx.refuses("render in.wav low.wav --ceiling -20dB", "low.wav: would need 14.", "'gain'")


@pytest.mark.parametrize("extension", ["wav", pytest.param("mp3", marks=extended),
                                       pytest.param("opus", marks=extended)])
def test_a_target_out_of_reach_names_one_within_it(warpfx, extension):
    sound.write("in.wav", VOICE)
    line = f"render in.wav out.{extension} --loudness"
    warpfx.refuses(f"{line} -5LUFS", "-5 LUFS would need over 12 dB of limiting", "--loudness")
    reach = float(re.search(r"(\S+) LUFS is within reach", warpfx.messages)[1])
    warpfx.refuses(f"{line} {reach + (0.3 if extension == 'wav' else 1.5)}", "within reach")
    result = warpfx.json(f"{line} {reach}")
    assert 5 < result["limiting_db"] <= 12.000001
    assert_delivered(f"out.{extension}", reach)


@pytest.mark.parametrize("signal", [np.zeros((0, 1)), np.zeros((RATE, 2)),
                                    sound.noise(RATE, peak=2e-4), sound.noise(100, peak=2e-4)],
                         ids=["empty", "zeros", "hiss", "short hiss"])
def test_silence_is_never_raised(warpfx, signal):
    assert np.array_equal(warpfx.render(signal, "--loudness -16LUFS --json"), signal)
    assert (warpfx.result["lufs"], warpfx.result["gain_db"]) == (None, 0)
    assert len(warpfx.warnings) == 1 and "out.wav: is silent" in warpfx.messages


def test_a_sound_too_short_to_gate_is_measured_whole(warpfx):
    got = warpfx.render(sound.sine(1000, 4800), "--loudness -23LUFS")
    assert 20 * np.log10(abs(got).max()) == pytest.approx(-20, abs=0.05)
    # One frame meets only the first tap of the standard's filter.
    got = warpfx.render([0.01], "--loudness -16LUFS").item()
    assert -0.691 + 20 * np.log10(1.53512 * got) == pytest.approx(-16, abs=0.01)


@extended
@pytest.mark.parametrize("extension", ["wav", "opus"])
def test_surrounds_count_more_and_the_lfe_not_at_all(warpfx, extension):
    signal = sound.noise(RATE, 6) * [0.1, 0.1, 0.2, 0, 1, 1]
    signal[:, 3:4] = 3 * sound.sine(60, RATE)
    sound.write("plain.wav", signal)
    tools.ffmpeg("-channel_layout 5.1 -i plain.wav -c:a pcm_f32le in.wav")
    result = warpfx.json(f"render in.wav out.{extension} --loudness -12LUFS")
    assert_delivered(f"out.{extension}", -12, reported=result)


def test_pipes_give_what_files_do(warpfx):
    sound.write("in.wav", VOICE, subtype="PCM_16")
    assert warpfx.json("render in.wav file.wav --loudness -18")["limiting_db"] > 1
    warpfx.run("render - - --loudness -18", stdin=Path("in.wav").read_bytes())
    Path("piped.wav").write_bytes(warpfx.output)
    assert np.array_equal(sound.read("piped.wav"), sound.read("file.wav"))
    warpfx.env["TMPDIR"] = "absent"
    warpfx.run("render in.wav - --loudness -18", status=1)
    warpfx.said("temporary copy of standard output in absent (TMPDIR)")


@extended
def test_the_reference_agrees(warpfx):
    words = "--loudness -19LUFS --ceiling -6dB --json --backend"
    want = warpfx.render(VOICE[:24000], f"{words} reference")
    assert warpfx.result["limiting_db"] > 1
    sound.assert_same(warpfx.render(VOICE[:24000], f"{words} cpu"), want, -100)


def test_extra_outputs_take_the_same_gain_and_do_not_change_the_first(warpfx):
    signal = sound.write("in.wav", VOICE)
    chain = "gain level=-20dB tap bus=soft gain level=14dB --loudness -24LUFS"
    warpfx.run(f"render in.wav alone.wav {chain}")
    result = warpfx.json(f"render in.wav out.wav {chain} --out soft=soft.wav --out in=hot.flac")
    assert Path("out.wav").read_bytes() == Path("alone.wav").read_bytes()
    soft, hot = result["outputs"]
    sound.assert_same(sound.read("soft.wav"), signal * sound.factor(result["gain_db"] - 20))
    assert soft["gain_db"] == hot["gain_db"] == result["gain_db"]
    assert soft["lufs"] == pytest.approx(-38, abs=0.1)
    assert hot["limiting_db"] > 1 and meter("hot.flac")[1] < -1
    warpfx.refuses("render in.wav a.wav gain level=-30dB --loudness -24 --out in=b.wav",
                   "b.wav: would need", "of limiting")


@pytest.mark.parametrize("words, mention", [
    ("--loudness 16LUFS", "-60 to 0 LUFS"), ("--loudness -16dB", "like -16LUFS"),
    ("--loudness nan", "'nan'"), ("--loudness −16", "ASCII"), ("--ceiling 1dBTP", "-30 to 0 dB"),
])
def test_a_wrong_target_is_refused(warpfx, words, mention):
    warpfx.refuses(f"render in.wav out.wav {words}", words.split()[0], mention, status=2)


def test_what_cannot_be_measured_is_refused(warpfx):
    sound.write("in.wav", sound.noise(100), 2000)
    warpfx.refuses("render in.wav out.wav --loudness -16", "2000 Hz", "--rate 8000")
    sound.write("in.wav", sound.noise(100, peak=1) * 1e200, subtype="DOUBLE")
    warpfx.refuses("render in.wav out.wav --loudness -16", "too loud to measure")


def test_a_batch_gives_renders_bytes_and_redoes_a_file_for_each_new_option(warpfx):
    batches.write("in/a.wav", VOICE[:24000])
    batches.write("in/b.wav", np.zeros(24000))
    options = {}
    for name, value in [("loudness", -22), ("loudness", -23), ("ceiling", -9), ("start", "0.01s"),
                        ("length", "0.45s"), ("tag", "title=a"), ("tag", "title=b")]:
        options[name] = value
        words = " ".join(f"--{key} {text}" for key, text in options.items())
        first = batches.batch(warpfx, f"--out-dir out in {words}")
        assert first["rendered"] == 2 and first["turned_down"] == []
    again = batches.batch(warpfx, f"--out-dir out in {words}")
    assert again["skipped"] == 2
    rows = {row["in"]: row for row in again["loudness"]}
    assert rows == {row["in"]: row for row in first["loudness"]}
    assert rows["in/b.wav"]["lufs"] is None and rows["in/a.wav"]["limiting_db"] > 0
    assert batches.outputs()["a.wav"] == batches.rendered(warpfx, "in/a.wav", words)
    assert "loudness" not in batches.batch(warpfx, "--out-dir out in")
    assert warpfx.result["rendered"] == 2


def test_the_preset_lowers_room_tone_and_evens_speech_out(warpfx):
    voice = speech(1, seed=5)
    take = np.vstack([voice, voice / 4, sound.noise(RATE, peak=1e-3)])
    got = warpfx.render(take, "--preset podcast --tail none")
    loud, soft, tone = 20 * np.log10([got[part].std() / take[part].std() for part in (
        slice(RATE), slice(RATE, 2 * RATE), slice(-RATE // 10, None))])
    assert loud < soft - 4 and tone < -9
    assert warpfx.json("check --preset podcast --latency-budget 0ms")["latency_frames"] == 0


@extended
@pytest.mark.acoustics
def test_memory_does_not_grow_with_the_length(warpfx):
    def peak_kib(minutes):
        sound.write("in.wav", np.tile(np.float32(speech(6, 8000)), (10 * minutes, 1)), 8000)
        warpfx.run("render in.wav out.wav --preset podcast --loudness -18 --start 1s --replace",
                   wrapper=["/usr/bin/time", "--format=%M", "--output=kib"])
        return int(Path("kib").read_text())

    assert peak_kib(30) < peak_kib(2) + 500


@extended
def test_an_interrupt_after_the_chain_has_run_leaves_nothing(warpfx):
    sound.write("in.wav", np.tile(speech(6), (50, 1)), subtype="PCM_16")
    process = warpfx.start("render in.wav out.mp3 --loudness -18", stdin=subprocess.DEVNULL)
    held_bytes, counters = 300 * RATE * 4, Path(f"/proc/{process.pid}/io")
    while process.poll() is None and int(counters.read_text().split()[1]) < held_bytes:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    warpfx.finish(process, -signal.SIGINT)
    assert [path.name for path in Path().iterdir()] == ["in.wav"]


def test_room_tone_is_not_raised_but_a_quiet_recording_is(warpfx):
    tone = sound.noise(2 * RATE, peak=2e-3)
    assert np.array_equal(warpfx.render(tone, "--loudness -16LUFS --json"), tone)
    assert -70 < warpfx.result["lufs"] < -50 and warpfx.result["gain_db"] == 0
    assert len(warpfx.warnings) == 1 and "out.wav: has only steady background" in warpfx.messages

    bursts = tone * np.where(np.arange(len(tone)) % RATE < RATE / 2, 1.5, 0.5)[:, None]
    for clip, words, lufs in [(bursts, "", -16), (tone, "", -45), (tone, "gain level=30dB", -16)]:
        warpfx.render(clip, f"--loudness {lufs} {words}")
        assert warpfx.warnings == []
        assert_delivered("out.wav", lufs)


@pytest.mark.parametrize("levels", [[2, 0.5], [2, 0, 0, 0], [0.4, 0.4, 0.4, 0.1, 0.1, 0.1]],
                         ids=["an even beat", "clicks", "syllables near the gate"])
def test_quiet_sound_with_a_rhythm_is_not_room_tone(warpfx, levels):
    """Each level lasts 100 ms. The meter's blocks of 400 ms that pass its gate are all alike."""
    signal = sound.noise(3 * RATE, peak=2e-3)
    signal *= np.resize(np.repeat(levels, RATE // 10), len(signal))[:, None]
    warpfx.render(signal, "--loudness -23")
    assert warpfx.warnings == []
    assert_delivered("out.wav", -23)
