"""What the host does for a plugin of any format, shown with the plugins of fixtures.c."""

import io
import json
import shutil
import signal as signals
from pathlib import Path

import numpy as np
import pytest

import sound

DELAY, KNOBS, FAULTY, PAIR, SPLIT, HUM = (
    f"ladspa file=fixtures label={label}"
    for label in ["delay", "knobs", "faulty", "pair", "split", "hum"])
SLOW = 1000  # a rate at which a minute is short
DEFAULTS = [500, 24000, 0.75, 100, 4, 0, 1, 440, 0.1, 3]


def knobs(host, words):
    return host.render(np.zeros(10), f"--tail none {words}")[:, 0]


def test_defaults_follow_the_hints(host):
    assert knobs(host, KNOBS) == pytest.approx(DEFAULTS)


@pytest.mark.parametrize("word, index, value", [
    ("'Pre Delay (ms)=7'", 0, 7), ("pre_delay=1.5s", 0, 1500), ("PRE-DELAY-MS=7", 0, 7),
    ("cutoff=2kHz", 1, 2000), ("port.wet=0.5", 2, 0.5), ("port.label=-9", 3, -9),
    ("band-2=1", 5, 1), ("hold=off", 6, 0), ("hold=0", 6, 0), ("width=0.1", 8, 0.1),
    ("--set ladspa.port.wet=0", 2, 0),
])
def test_a_key_sets_one_control(host, word, index, value):
    got = knobs(host, f"ladspa {word} label=knobs file=fixtures.so")
    assert got == pytest.approx(DEFAULTS[:index] + [value] + DEFAULTS[index + 1:])


@pytest.mark.parametrize("words, status, mention", [
    (f"{KNOBS} band=2", 2, "band-1 or band-2"),
    (f"{KNOBS} wet=0.5", 2, "port.wet"),
    (f"{KNOBS} widht=1", 2, "did you mean 'width'"),
    (f"{KNOBS} width=2", 2, "0.1 to 1"),
    (f"{KNOBS} cutoff=30kHz", 1, "0 to 24000 at a rate of 48000 Hz"),
    (f"{KNOBS} label=delay", 2, "twice"),
    (f"{KNOBS} --set ladspa.label=delay", 2, "which plugin"),
    (f"{KNOBS} host.latency=soon", 2, "host.latency"),
    (f"{KNOBS} --rate 1234", 1, "failed to start at 1234 Hz"),
    (f"{DELAY} reported=1e9", 1, "host.latency"),
    (f"{PAIR} --channels 3", 1, "on=1-2"),
    ("gain host.latency=1", 2, "unknown key"),
    ("ladspa label=knobs", 2, "file is required"),
    ("ladspa file=fixtures", 1, "choose from delay, knobs"),
    ("ladspa file=fixtures label=nobs", 1, "did you mean 'knobs'"),
    ("ladspa file=absent", 1, "'absent' is installed"),
    ("ladspa file=./absent.so", 1, "No such file"),
    ("ladspa file=fixtures label=meter", 1, "lacks audio output"),
    ("ladspa file=fixtures label=source", 1, "lacks audio input"),
])
def test_mistakes_are_explained(host, words, status, mention):
    host.refuses(f"check {words}", mention, status=status)


def test_a_preset_finds_its_plugin_beside_itself(host):
    Path("set").mkdir()
    shutil.copy(Path(host.env["LADSPA_PATH"], "fixtures.so"), "set/mine.so")
    entry = "chain:\n- Pre Delay (ms): 7\n  label: knobs\n  effect: ladspa\n  file: "
    Path("set/a.yaml").write_text(entry + "mine.so\n")
    assert knobs(host, "--preset set/a.yaml") == pytest.approx([7] + DEFAULTS[1:])
    Path("set/a.yaml").write_text(entry + "gone.so\n")
    host.refuses("check --preset set/a.yaml", "set/a.yaml:4", "gone.so")


@pytest.mark.parametrize("words, channels, matrix", [
    (f"{FAULTY} port.dry=2", 3, 2 * np.eye(3)),
    (f"{PAIR} --backend reference", 2, [[1, 1], [2, -1]]),
    (PAIR, 1, [[3, 0]]),
    (PAIR, 4, np.kron(np.eye(2), [[1, 1], [2, -1]])),
    (f"{PAIR} on=3,1", 3, [[-1, 0, 2], [0, 1, 0], [1, 0, 1]]),
    (SPLIT, 1, [[1, -1]]),
    (SPLIT, 2, [[0.5, -0.5], [0.5, -0.5]]),
])
def test_channels(host, words, channels, matrix):
    signal = sound.noise(700, channels)
    sound.assert_same(host.render(signal, f"--tail none {words}"), signal @ np.array(matrix))


@pytest.mark.parametrize("words", [
    "", "--block 441", "--backend reference", "reported=0.5 host.latency=64",
    "reported=0 host.latency=64ms",
])
def test_a_late_plugin_mixed_half_dry_gives_one_impulse(host, words):
    impulse = np.tile(sound.impulse(40, 10), 2)
    got = host.render(impulse, f"{DELAY} frames=64 wet=-6.0206dB dry=-6.0206dB {words}", SLOW)
    sound.assert_same(got, impulse)


@pytest.mark.parametrize("block", [1, 441, 100000])
def test_an_unknown_tail_ends_with_its_last_echo(host, block):
    got = host.render([1.0], f"{DELAY} frames=9000 feedback=0.02 reported=0 --block {block}", SLOW)
    want = np.zeros(4 * 9000 + 1)  # the fifth echo is below -120 dB
    want[9000::9000] = 0.02 ** np.arange(4)
    sound.assert_same(got, want)
    assert not host.warnings


@pytest.mark.parametrize("words, frames, warnings", [
    ("", 60001, 1), ("--tail none", 1, 0), ("--tail 70s", 70001, 0), ("host.tail=2s", 2001, 0),
])
def test_an_endless_tail_is_cut(host, words, frames, warnings):
    got = host.render([0.5], f"{DELAY} frames=700 feedback=1 reported=0 {words}", SLOW)
    want = np.zeros((frames, 1))
    want[700::700] = 0.5
    assert np.array_equal(got, want)
    assert host.messages.count("tail was") == host.messages.count("cut at 60 s") == warnings


@pytest.mark.parametrize("block", [1, 100000])
def test_a_tail_ends_where_it_settles_on_a_faint_floor(host, block):
    got = host.render([0.5], f"{HUM} pole=0.99 floor=2e-5 --block {block}", SLOW)
    frames = np.arange(2000)
    want = 0.5 * 0.99 ** frames + 2e-5 * (-1.0) ** frames
    sound.assert_same(got, want[:np.flatnonzero(np.abs(want) > 1.5 * 2e-5)[-1] + 1])
    assert ["steady -94 dBFS" in line for line in host.warnings] == [True]


def test_a_floor_that_can_be_heard_lasts_to_the_cap(host):
    assert len(host.render([0.5], f"{HUM} floor=2e-4", SLOW)) == 60001
    host.said("cut at 60 s")


def test_a_slow_faint_decay_is_no_floor(host):
    pole = 1 - 2.0**-13  # about 1 dB a second
    got = host.render([9e-5], f"{HUM} pole={pole}", SLOW)
    assert len(got) == pytest.approx(np.log(1e-6 / 9e-5) / np.log(pole), abs=5)
    assert not host.warnings


def test_check_tells_a_cap_from_a_tail(host):
    plan = host.json(f"check {DELAY} {DELAY} host.tail=1s")
    assert (plan["tail_frames"], plan["max_tail_frames"]) == (48000, 61 * 48000)
    assert "until it falls silent, for at most 60 s" in host.text(f"check {DELAY}")
    assert b"\n\nID" in host.output and not host.messages


def test_bounds_that_make_no_sense_are_mended(host):
    pole, floor = host.json(f"info {HUM}")["parameters"]
    assert "min" not in pole and pole["default"] == "none"
    assert (floor["min"], floor["max"]) == (0, 1)


@pytest.mark.parametrize("level, gain, warnings", [(0.25, 0, 1), (0.25, 1e-9, 0), (0.0, 1, 0)])
def test_a_plugin_that_turns_sound_into_silence_is_named(host, level, gain, warnings):
    host.render([level], f"{FAULTY} port.dry={gain} --tail none")
    assert ["Test faulty was given sound and made only silence" in line
            for line in host.warnings] == [True] * warnings


def test_known_tails_are_kept_though_silent(host):
    sound.write("ir.wav", sound.impulse(15000), SLOW)
    assert len(host.render(np.zeros(5), f"{FAULTY} convolve ir=ir.wav", SLOW)) == 5 + 14999


@pytest.mark.parametrize("words", ["fault=0", "fault=1 --backend reference"])
def test_samples_that_are_not_finite_are_silenced_before_the_next_effect(host, words):
    sound.write("ir.wav", [1, 0.5], SLOW)
    got = host.render([0.5, 1, 0.5, 1], f"{FAULTY} {words} id=odd convolve ir=ir.wav", SLOW)
    sound.assert_same(got, [0.5, 0.25, 0.5, 0.25, 0])
    assert len(host.warnings) == 1
    host.said("odd: Test faulty made NaN or infinity, silenced in 2 ")


@pytest.mark.parametrize("fault, deed", [
    (2, "crashed (Aborted)"), (3, "ended its process"), (5, "crashed (Segmentation fault)"),
])
def test_a_plugin_that_dies_is_named_and_leaves_no_output(host, fault, deed):
    sound.write("in.wav", sound.impulse(200000, 199999))
    Path("out.wav").write_text("an earlier take")
    host.refuses(f"render in.wav out.wav {FAULTY} fault={fault}", f"'Test faulty' {deed}")


def test_ctrl_c_ends_a_render_that_a_plugin_has_hung(host):
    sound.write("in.wav", sound.impulse(200000, 199999))
    process = host.start(f"render in.wav out.wav --quiet {FAULTY} fault=6")
    assert process.stderr.readline() == b"hanging\n"
    process.send_signal(signals.SIGINT)
    host.finish(process, status=-signals.SIGINT)
    assert list(Path().iterdir()) == [Path("in.wav")]


def test_chatter_stays_out_of_the_results(host):
    signal = sound.write("in.wav", sound.noise(100))
    for out in ["-", "/dev/stdout"]:
        host.run(f"render in.wav {out} --tail none {FAULTY} fault=4")
        assert np.array_equal(sound.read(io.BytesIO(host.output)), signal)
    host.run(f"render in.wav out.wav --tail none {FAULTY} fault=4 --json")
    assert json.loads(host.output)["frames"] == 100
    host.said("buffered chatter", "raw chatter")


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_a_native_plugin_is_screened_and_overruled_too(host, backend):
    host.env["WARPFX_PLUGIN_PATH"] = str(host.build / "tests/native")
    signal = [0.25, 0, 2.0**127, 2.0**127, -2.0**127, 0]  # the sum of two neighbours overflows
    got = host.render(signal, f"group probe gain=1 host.latency=1 host.tail=0s id=sum end "
                              f"gain level=0dB --backend {backend}")
    assert list(got[:, 0]) == [0.25, 2.0**127, 0, 0, -2.0**127, 0]
    host.said("sum: probe.so made NaN or infinity, silenced in 1 ")
