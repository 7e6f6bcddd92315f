"""tap, take, mix and side chains, and the files of --in, against numpy."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

import sound
from batches import batch, outputs, rendered, write, write_many
from sound import RATE, factor

SIGNAL = sound.noise(3000, 2)


def compressor_gain(detected, threshold_db=-18, ratio=4, knee_db=6, attack=0.01, release=0.1):
    """The default compressor, from the equations of its page."""
    over = 20 * np.log10(np.maximum(np.abs(detected).max(axis=1), 1e-30)) - threshold_db
    bent = np.where(over >= knee_db / 2, over, np.maximum(over + knee_db / 2, 0)**2 / (2 * knee_db))
    rise, fall = (np.exp(-1 / (seconds * RATE)) for seconds in (attack, release))
    held, smooth, cuts = 0, 0, []
    for cut in bent * (1 - 1 / ratio):
        held = max(cut, fall * held + (1 - fall) * cut)
        smooth = rise * smooth + (1 - rise) * held
        cuts.append(smooth)
    return sound.columns(factor(-np.array(cuts)))


def alone(warpfx, path, words):
    warpfx.run(f"render {path} alone.wav {words} --force")
    return sound.read("alone.wav")


def test_a_reverb_that_ducks_under_the_voice(warpfx):
    vox = sound.write("vox.wav", sound.noise(9600, peak=0.5) * sound.columns(
        np.arange(9600) // 2400 % 2 == 0))
    warpfx.run("render vox.wav out.wav group wet=-10dB dry=0dB reverb wet=0dB dry=off "
               "compressor sidechain=in end")
    reverb = alone(warpfx, "vox.wav", "reverb wet=0dB dry=off")
    vox = sound.padded(vox, len(reverb))
    gain = compressor_gain(vox)
    assert gain.min() < factor(-6)
    sound.assert_same(sound.read("out.wav") - vox, factor(-10) * gain * reverb, -100)


@pytest.mark.parametrize("vox_frames", [2000, 7000])
def test_two_stems_one_of_them_through_a_room(warpfx, vox_frames):
    """They stay below the limiter's ceiling, so it has only to be late."""
    vox = sound.write("vox.wav", sound.noise(vox_frames, 2, peak=0.1))
    drums = sound.write("d.wav", sound.noise(5000, 2, peak=0.1))
    warpfx.run("render vox.wav mix.wav --in drums=d.wav group wet=-3dB dry=0dB take bus=drums "
               "room end limiter")
    sound.write("padded.wav", sound.padded(drums, max(vox_frames, 5000)))
    want = sound.mix(factor(-3) * alone(warpfx, "padded.wav", "room"), vox)
    assert np.abs(want).max() < 0.7
    sound.assert_same(sound.read("mix.wav"), want, -100)


@pytest.mark.parametrize("late", [
    "limiter", "convolve ir=44k.wav", "convolve ir=48k.wav backend=cuda",
    "convolve ir=48k.wav backend=opencl"])
def test_paths_stay_aligned_whichever_is_late(warpfx, late):
    ir = sound.write("48k.wav", sound.noise(200, peak=0.1))
    sound.write("44k.wav", ir, 44100)
    options = "--backend cpu --block 512"
    assert warpfx.json(f"check {late} {options}")["latency_frames"] > 0
    wet = (warpfx.render(SIGNAL, f"{late} --backend reference") if "44k" in late
           else sound.convolve(SIGNAL, ir) if "48k" in late else SIGNAL)
    dry = sound.padded(SIGNAL, len(wet))
    for words, want in [
        (f"tap bus=a {late} mix bus=a level=-6dB", wet + factor(-6) * dry),
        (f"{late} tap bus=a take bus=in mix bus=a level=-6dB", dry + factor(-6) * wet),
        (f"{late} tap bus=a take bus=in gain level=-3dB --out a=a.wav", factor(-3) * dry),
    ]:
        sound.assert_same(warpfx.render(SIGNAL, f"{words} {options}"), want)
    sound.assert_same(sound.read("a.wav"), wet)
    sound.assert_same(warpfx.render(SIGNAL, f"{late} --out in=b.wav {options}"), wet)
    assert np.array_equal(sound.read("b.wav"), dry)


@pytest.mark.parametrize("backend", ["cpu", "reference", "cuda", "opencl"])
def test_an_inverted_copy_cancels(warpfx, backend):
    assert np.array_equal(warpfx.render(SIGNAL, f"gain invert=on --backend {backend}"), -SIGNAL)
    sound.assert_same(warpfx.render(SIGNAL, f"gain invert=on level=-6dB mix bus=in "
                                            f"--backend {backend}"), (1 - factor(-6)) * SIGNAL)


def test_the_longest_input_sets_the_length_and_mono_feeds_every_channel(warpfx):
    short = sound.write("short.wav", sound.noise(10, 2))
    long = sound.write("long.wav", sound.noise(70001))
    words = "--in s=short.wav --in l=long.wav mix bus=s mix bus=l level=-6dB"
    want = sound.padded(SIGNAL, 70001) + sound.padded(short, 70001) + factor(-6) * long
    for options in "", "--block 100", "--backend reference":
        sound.assert_same(warpfx.render(SIGNAL, f"{words} {options}"), want)
    warpfx.run(f"render in.wav piped.wav {words.replace('long.wav', '-')}",
               stdin=Path("long.wav").read_bytes())
    sound.assert_same(sound.read("piped.wav"), want)


@pytest.mark.parametrize("options, rate", [("", RATE), ("--rate 32000", 32000)])
def test_an_input_is_resampled_to_the_rate_of_the_first(warpfx, options, rate):
    def burst(rate):
        seconds = np.arange(rate // 10) / rate
        return sound.sine(1000, len(seconds), rate) * sound.columns(np.sin(np.pi * 10 * seconds)**4)

    sound.write("44k.wav", burst(44100), 44100)
    got = warpfx.render([0.0], f"--in x=44k.wav take bus=x {options}")
    sound.assert_same(got, burst(rate), -100)


@pytest.mark.parametrize("words, mentions", [
    ("take bus=drum", "'drum' at this point, only in, drums;"),
    ("tap bus=send mix bus=nothing", "'nothing' at this point, only in, drums, send;"),
    ("mix bus=later tap bus=later", "'later' at this point, only in, drums;"),
    ("compressor sidechain=kick", "'kick' at this point, only in, drums;"),
    ("gain --out stem=s.wav", "'stem' at this point, only in, drums;"),
])
def test_an_unknown_bus_is_an_error_that_lists_the_known_ones(warpfx, words, mentions):
    sound.write("in.wav", SIGNAL)
    warpfx.refuses(f"render in.wav out.wav --in drums=in.wav {words}", mentions, status=2)


@pytest.mark.parametrize("words, mentions", [
    ("gain --in drums=in.wav", ["'drums'", "twice"]),
    ("gain --in in=in.wav", ["'in'", "another name"]),
    ("gain --in 'a b=in.wav'", ["'a b'"]),
    ("gain --in in.wav", ["--in NAME=FILE"]),
    ("gain --out x=", ["--out NAME=FILE"]),
    ("gain --in x=3,4", ["sound card", "name a file"]),
    ("gain --in x=- --in y=-", ["standard input"]),
    ("gain" + " --out in=x.wav" * 17, ["at most 16"]),
])
def test_a_wrong_bus_is_refused(warpfx, words, mentions):
    sound.write("in.wav", SIGNAL)
    warpfx.refuses(f"render in.wav out.wav --in drums=in.wav {words}", *mentions, status=2)


def test_check_and_ab_take_inputs(warpfx):
    sound.write("in.wav", SIGNAL[:100])
    sound.write("x.wav", sound.noise(500, 3))
    assert warpfx.json("check --in x=x.wav take bus=x")["outputs"] == 3
    assert warpfx.json("check --in x=3-6 --latency-budget 0ms take bus=x")["outputs"] == 4
    warpfx.refuses("check --in x=absent.wav take bus=x", "absent.wav")

    Path("a.yaml").write_text("chain: [{effect: take, bus: x}]")
    found = warpfx.json("ab in.wav --in x=x.wav --a-preset a.yaml take bus=x gain level=-6dB")
    assert (found["frames"], found["channels"]) == (500, 3) and found["b"]["blocks"] > 0
    assert found["residual_db"] == pytest.approx(20 * np.log10(1 - factor(-6)), abs=0.01)
    line = "ab in.wav take bus=x gain --in"
    warpfx.refuses(f"{line} x=x.wav --difference x.wav", "would replace", status=2)
    warpfx.refuses(f"{line} x=-", "more than once", status=2)


def test_a_batch_gives_every_file_the_inputs_and_redoes_them_when_one_changes(warpfx):
    signals = write_many(2)
    words = "--in bed=bed.wav mix bus=bed"
    for seed in 0, 1:
        bed = sound.write("bed.wav", sound.noise(900, seed=seed))
        assert batch(warpfx, f"--out-dir out in {words}")["rendered"] == 2
        assert batch(warpfx, f"--out-dir out in {words}")["skipped"] == 2
        for name, signal in signals.items():
            sound.assert_same(sound.read(f"out/{name}"), sound.padded(signal, 900) + bed)
    assert outputs()["0.wav"] == rendered(warpfx, "in/0.wav", words)

    write("other.wav", bed / 2)
    for first, second in ("bed", "other"), ("other", "bed"):
        assert batch(warpfx, f"--out-dir out in --in {first}=bed.wav --in {second}=other.wav "
                             "mix bus=bed")["rendered"] == 2
    warpfx.refuses("batch --out-dir out in --in bed=out/0.wav mix bus=bed", "would replace",
                   status=2)
    warpfx.refuses("batch --out-dir out in gain --out in=x.wav", "every input", "take bus=",
                   status=2)


@pytest.mark.parametrize("line, offers", [
    ("render a b --in ", []), ("render a b --in x=be", ["bed.wav"]),
    ("live --out in=be", ["bed.wav"]), ("batch --ou", ["--out-dir"]), ("ab --au", ["--automate"]),
    ("check --automate gain.level=0s:0dB gain inv", ["invert="])])
def test_the_shell_completes_the_options(warpfx, line, offers):
    Path("bed.wav").touch()
    script = ('source "$1"; COMP_LINE="warpfx $2" COMP_POINT=$((7 + ${#2})); _warpfx "$3"; '
              'echo "${COMPREPLY[@]}"')
    completion = Path(__file__).resolve().parents[2] / "packaging/completion.sh"
    words = ["bash", "-c", script, "-", completion, line, warpfx.build / "warpfx"]
    assert subprocess.check_output(words, env=warpfx.env, text=True).split() == offers


def test_an_unknown_bus_in_a_preset_is_no_usage_error(warpfx):
    Path("stems.yaml").write_text("chain:\n  - effect: take\n    bus: drums\n")
    warpfx.refuses("check --preset stems.yaml", "stems.yaml:2", "no bus 'drums'", status=1)


def test_a_further_input_keeps_its_speakers(warpfx):
    """Four channels are usually quad, and these are 3.1, whose LFE a downmix leaves out."""
    sound.write("four.wav", sound.noise(3000, 4))
    subprocess.run("ffmpeg -channel_layout 3.1 -i four.wav -c:a pcm_f32le film.wav".split(),
                   check=True)
    want = alone(warpfx, "film.wav", "channels mix=mono")
    assert sound.residual_db(alone(warpfx, "four.wav", "channels mix=mono"), want) > -20
    sound.write("in.wav", SIGNAL)
    sound.assert_same(alone(warpfx, "in.wav", "--in x=film.wav take bus=x channels mix=mono"), want)
