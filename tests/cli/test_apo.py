"""Configurations of Equalizer APO and Peace, against the same steps in scipy."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import butter, fftconvolve, sosfilt

import sound

FRAMES = 3000
HALF = 20 * np.log10(0.5)


def save(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def noise(channels=2):
    sound.write("in.wav", sound.noise(FRAMES, channels))
    return sound.read("in.wav")


def ir_file(name, frames, channels=1, seed=1):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    sound.write(name, sound.noise(frames, channels, seed, frames**-0.5))
    return sound.read(name)


def render(warpfx, config, words="", effect="apo"):
    save({"config.txt": config})
    Path("out.wav").unlink(missing_ok=True)
    warpfx.run(f"render in.wav out.wav {effect} file=config.txt {words}")
    return sound.read("out.wav")


def assert_output(got, channels, limit_db=-120):
    """Each channel is taken to go on as silence."""
    frames = max(len(got), *map(len, channels))
    want = np.column_stack([np.pad(each, (0, frames - len(each))) for each in channels])
    sound.assert_same(sound.padded(got, frames), want, limit_db)


def late(signal, frames):
    return np.pad(signal, (frames, 0))


def summed(*signals):
    frames = max(map(len, signals))
    return sum(np.pad(each, (0, frames - len(each))) for each in signals)


def butterworth(kind, hz, signal):
    return sosfilt(butter(2, hz, kind, fs=sound.RATE, output="sos"), np.pad(signal, (0, 4000)))


def effects_of(warpfx, words):
    plan = warpfx.json(f"check {words}")
    return [row["effect"] for row in plan["effects"]]


SPEAKERS = """Preamp: -6 dB
Copy: LOW=0.5*L+-6dB*R
Channel: LOW
Filter: ON LP Fc 400 Hz
Delay: 2,5 ms
Channel: L
Convolution: left.wav
Filter: ON HP Fc 400 Hz
Channel: 2
Convolution: right.wav
Delay: 7 samples
Channel: L R
Convolution: both.wav
Copy: L=L+LOW R=R+-1*LOW
Channel: R
Preamp: 3 dB
"""


def speakers():
    left, right = noise().T * sound.factor(-6)
    irs = ir_file("left.wav", 5000), ir_file("right.wav", 90, seed=2)
    both = ir_file("both.wav", 300, 2, seed=3)
    low = late(butterworth("low", 400, 0.5 * left + sound.factor(-6) * right), 120)
    left = fftconvolve(butterworth("high", 400, fftconvolve(left, irs[0][:, 0])), both[:, 0])
    right = fftconvolve(late(fftconvolve(right, irs[1][:, 0]), 7), both[:, 1])
    return [summed(left, low), sound.factor(3) * summed(right, -low)]


@pytest.mark.parametrize("words", ["--backend reference", "--backend cpu", "--block 97",
                                   "--backend cuda",
                                   pytest.param("--backend opencl", marks=pytest.mark.pocl)])
def test_all_the_commands_together(warpfx, words):
    want = speakers()
    assert_output(render(warpfx, SPEAKERS, words), want)
    assert not warpfx.warnings and "no work" not in warpfx.messages


def test_convolutions_of_different_channels_share_a_convolver(warpfx):
    speakers()
    save({"config.txt": SPEAKERS})
    assert effects_of(warpfx, "apo file=config.txt") == [
        "apo", "copy", "eq", "convolve", "eq", "convolve", "copy", "copy"]


def test_surround_for_headphones_as_hesuvi_does_it(warpfx):
    signal, hrir = noise(8), ir_file("HeSuVi/hrir/room.wav", 200, 14)
    names = "L L SL SL RL RL C R R SR SR RR RR C".split()
    ears = ["0 2 4 6 8 10 12".split(), "1 3 5 7 9 11 13".split()]
    save({"HeSuVi/conv.txt": "\r\n".join([
        "Virtual speakers", "Speaker setup: 7.1", "Dated: 2024-01-31",
        "Copy: " + " ".join(f"V{i}={name}" for i, name in enumerate(names)),
        "Channel: " + " ".join(f"V{i}" for i in reversed(range(14))),
        "Convolution: hrir\\room.wav",
        "Copy: " + " ".join(f"{to}=V" + "+V".join(ear) for to, ear in zip("LR", ears)),
        "Copy: C=0 SUB=0.0 RL=0 RR=0 SL=0 SR=0"])})
    source = dict(zip("L R C LFE RL RR SL SR".split(), signal.T))
    want = [sum(fftconvolve(source[names[int(i)]], hrir[:, int(i)]) for i in ear) for ear in ears]
    config = "Include: hesuvi\\Conv.txt"
    assert_output(render(warpfx, config), want + 6 * [np.zeros(1)])
    assert_output(render(warpfx, config, "outputs=2"), want)


def test_an_impulse_responses_channels_are_taken_in_turn(warpfx):
    signal, ir = noise(6), ir_file("ir.wav", 50, 2)
    want = list(signal.T)
    for turn, channel in enumerate([0, 2, 5]):
        want[channel] = fftconvolve(signal[:, channel], ir[:, turn % 2])
    assert_output(render(warpfx, "Channel: SR C 1\nConvolution: ir.wav"), want)


def test_a_resampled_response_keeps_its_level_and_its_time(warpfx):
    sound.write("ir.wav", 0.5 * sound.impulse(64), 44100)
    tone = sound.sine(1000, FRAMES).ravel() * np.hanning(FRAMES)
    sound.write("in.wav", np.column_stack([tone, tone]))
    assert_output(render(warpfx, "Channel: R\nConvolution: ir.wav"), [tone, 0.5 * tone], -80)


@pytest.mark.parametrize("config, rows", [
    ("Copy: L=R R=L", [[0, 1], [1, 0]]),
    ("Copy: L=R L=0.5*L", [[0.5, 0], [0, 1]]),
    ("Copy: 1=2 R=0", [[0, 1], [0, 0]]),
    ("Copy: L=L+0,25*R+2*2 R=1e-1*L", [[1, 2.25], [0.1, 0]]),
    ("copy:\tL = -6.0206 dB * r + L # a note", [[1, 10 ** (-6.0206 / 20)], [0, 1]]),
    ("Copy: l=L\nCopy: L=0\nCopy: R=l", [[0, 0], [1, 0]]),
    ("Channel: L\nCopy: R=L\nPreamp: {half} dB", [[0.5, 0], [1, 0]]),
    ("Copy: X=L\nPreamp: {half} dB\nCopy: R=X", [[0.5, 0], [1, 0]]),
    ("Copy: X=L\nChannel: all\nPreamp: {half} dB\nCopy: R=X", [[0.5, 0], [0.5, 0]]),
    ("Copy: L=L+C\nChannel: SL 5\nPreamp: -9 dB\nFilter: ON LP Fc 99 Hz", [[1, 0], [0, 1]]),
    ("Copy: L=0\nStage: pre-mix\nCopy: R=L\nStage: capture\nVSTPlugin: x", [[0, 0], [1, 0]]),
    ("Stage: pre-mix post-mix\nPreamp: {half} dB", [[0.25, 0], [0, 0.25]]),
    ("Copy:\nChannel:\nPreamp: -9 dB", [[1, 0], [0, 1]]),
    ("# Include: off.txt", [[1, 0], [0, 1]]),
])
def test_what_a_line_means(warpfx, config, rows):
    signal = noise()
    sound.assert_same(render(warpfx, config.format(half=HALF)), signal @ np.transpose(rows))


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_a_constant_is_added_with_a_warning(warpfx, backend):
    left, right = noise().T
    assert_output(render(warpfx, "Copy: R=R+0.25", f"--backend {backend}"), [left, right + 0.25])
    warpfx.said("config.txt:1: the constant 0.25 is a DC offset")


def test_an_included_file_keeps_its_selections_to_itself(warpfx):
    left, right = noise().T
    save({"a/one.txt": "Preamp: -1 dB\nChannel: R\nInclude: ..\\two.txt\nStage: capture",
          "two.txt": "Preamp: -2 dB\nDevice: nothing\nPreamp: -20 dB", "peace.txt": ""})
    config = "Channel: L\nInclude: a/one.txt\nInclude: peace.txt\nPreamp: -4 dB\nInclude: two.txt"
    assert_output(render(warpfx, config, "device=none"),
                  [sound.factor(-7) * left, sound.factor(-2) * right])


def test_an_include_is_followed_for_its_other_stages(warpfx):
    left, _ = noise().T
    save({"up.txt": "Stage: pre-mix\nCopy: R=L"})
    config = "Channel: L\nDelay: 5 samples\nInclude: up.txt"
    assert_output(render(warpfx, config), [late(left, 5), left])


def test_the_capture_stage(warpfx):
    signal = noise()
    config = "Preamp: -1 dB\nStage: post-mix\nPreamp: -2 dB\nStage: capture\nPreamp: -4 dB"
    sound.assert_same(render(warpfx, config, "stage=capture"), sound.factor(-5) * signal)
    warpfx.said("not for capture")


def test_outputs_give_a_crossover_its_channels(warpfx):
    left, right = noise().T
    config = "Copy: SUB=L+R RL=L\nChannel: LFE\nFilter: ON LP Fc 500 Hz"
    silence = np.zeros(1)
    assert_output(render(warpfx, config, "outputs=6"),
                  [left, right, silence, butterworth("low", 500, left + right), left, silence])
    assert not warpfx.warnings
    assert_output(render(warpfx, config), [left, right])
    warpfx.said("config.txt:1: the sound has no channel SUB")


def test_outputs_keep_each_channel_on_its_speaker(warpfx):
    quad, silence = list(noise(4).T), [np.zeros(1)]
    assert_output(render(warpfx, "", "outputs=6"), quad[:2] + 2 * silence + quad[2:])
    mono = noise(1)[:, 0]
    assert_output(render(warpfx, "Channel: R\nDelay: 1 ms", "outputs=2"), [mono, late(mono, 48)])
    warpfx.refuses("render in.wav out.wav apo file=config.txt", "config.txt:1: ", "is mono")


DEVICES = """Preamp: -1 dB
Device: Speakers Realtek(R) Audio {1a2b}
Preamp: -2 dB
Device: Speakers USB DAC; Headphones USB DAC
Preamp: -4 dB
Device: USB
Preamp: -8 dB
Device: Microphone
VSTPlugin: Library rnnoise.dll
Include: absent.txt
Device: all
Preamp: -16 dB
"""


@pytest.mark.parametrize("device, db", [
    ("realtek", -19), ("headphones", -29), ("usb_speakers", -29), ("usb", -25), ("none", -17),
    ("my_USB_thing", -25),
])
def test_a_device_is_chosen_by_words(warpfx, device, db):
    signal = noise()
    sound.assert_same(render(warpfx, DEVICES, f"device={device}"), sound.factor(db) * signal)


@pytest.mark.parametrize("words, mention", [
    ("apo", "several devices: 'Speakers Realtek(R) Audio {1a2b}', 'Speakers USB DAC'"),
    ("eq", "apo device="), ("apo device=speakers", "matches several"),
    ("apo device=hdmi", "matches none"), ("apo device=microphone", "config.txt:9: VSTPlugin"),
])
def test_a_device_is_never_guessed(warpfx, words, mention):
    save({"config.txt": DEVICES})
    warpfx.refuses(f"check {words} file=config.txt", mention)


def test_the_only_device_is_taken(warpfx):
    signal = noise()
    section = "Device: Headphones DAC {9f}\r\nChannel: all\r\nPreamp: -3 dB\r\n"
    sound.assert_same(render(warpfx, 2 * section), sound.factor(-6) * signal)
    warpfx.said("the device 'Headphones DAC {9f}'")


@pytest.mark.parametrize("written, name", [
    (b"EQs\\my FILE.TXT  ", "eqs/My File.txt"),
    (b'"take #2.txt"', "take #2.txt"),
    (b"it.txt # the best", "it.txt"),
    (b"C:\\Program Files\\EqualizerAPO\\config\\eqs\\it.txt", "eqs/it.txt"),
    (b"D:\\Users\\me\\it.txt", "it.txt"),
    (b"Kopfh\xf6rer.txt", "Kopfhörer.txt"),
])
def test_a_file_is_found_by_its_windows_name(warpfx, written, name):
    signal = noise()
    save({f"apo/{name}": "Preamp: -3,5 dB\r\n".encode("utf-16"),
          "apo/config.txt": b"Include: " + written + b"\r\n"})
    warpfx.run("render in.wav out.wav apo file=apo/config.txt")
    sound.assert_same(sound.read("out.wav"), sound.factor(-3.5) * signal)
    assert len(warpfx.warnings) == written.startswith(b"D:")


@pytest.mark.parametrize("line, mention", [
    ("If: sampleRate == 48000", "If is not supported"),
    ("Eval: a = 1", "Eval is not supported"),
    ("VSTPlugin: Library a.dll", "VSTPlugin is not supported"),
    ("LoudnessCorrection: State 1", "LoudnessCorrection is not supported"),
    ("Preamp: `a` dB", "backticks"),
    ("Convolution: `sampleRate`.wav", "backticks"),
    ("MultiConvolution: L=0 a.wav", "expected a command"),
    ("Channel: Left", "no channel 'Left'"),
    ("Channel: 0", "no channel '0'"),
    ("Copy: L", "an assignment"),
    ("Copy: L=0.5*", "a channel or a constant"),
    ("Copy: L=R*0.5", "an assignment"),
    ("Copy: L=L-R", "to subtract"),
    ("Copy: X=L R=X", "no channel 'X'"),
    ("Copy: L=99dB*L", "a factor takes"),
    ("Copy: " + " ".join(f"V{i}=L" for i in range(257)), "at most 256 virtual"),
    ("Delay: 5", "a delay such as"),
    ("Delay: -5 ms", "a delay such as"),
    ("Delay: 1e9 ms", "at most 60 s"),
    ("Stage: premix", "pre-mix, post-mix or capture"),
    ("Include:", "without a file"),
    ("Include: absent.txt", "absent.txt: cannot read it"),
    ("Include: .", "not a plain file"),
    ("Include: ./CONFIG.txt", "would include itself"),
    ("Convolution: absent.wav", "absent.wav"),
    ("Convolution: C:\\IRs\\a.wav", "on a Windows drive"),
], ids=lambda value: value[:30])
def test_what_cannot_be_honoured_is_an_error(warpfx, line, mention):
    save({"config.txt": "Include: more.txt", "more.txt": f"Preamp: 0 dB\r\n{line}\r\n"})
    warpfx.refuses("check apo file=config.txt", "more.txt:2: ", mention)


def test_a_configuration_cannot_grow_without_end(warpfx):
    save({f"{i}.txt": 2 * f"Include: {i + 1}.txt\n" for i in range(40)})
    save({"40.txt": "", "long.txt": 300 * "Copy: L=R\n"})
    warpfx.refuses("check apo file=0.txt", "32.txt:1: ", "at most 32 deep")
    warpfx.refuses("check apo file=10.txt", "too often")
    warpfx.refuses("check apo file=long.txt", "long.txt:257: ", "more than 256 steps")


def test_eq_takes_channels_and_includes(warpfx):
    left, right = noise().T
    save({"high.txt": "Filter: ON HP Fc 900 Hz"})
    config = "Device: all\nInclude: high.txt\nChannel: L\nInclude: high.txt\nChannel: R\nPreamp: -2"
    twice = butterworth("high", 900, butterworth("high", 900, left))
    want = [twice, sound.factor(-2) * butterworth("high", 900, right)]
    assert_output(render(warpfx, config, effect="eq"), want)


def test_the_host_keys_apply_to_the_whole(warpfx):
    first, second, third = noise(3).T
    got = render(warpfx, "Copy: L=R", f"on=3,1 wet={HALF}dB dry=0dB")
    assert_output(got, [1.5 * first, second, third + 0.5 * first])


def test_a_configuration_can_come_through_a_pipe(warpfx):
    signal = noise()
    warpfx.run("render in.wav out.wav apo file=/dev/stdin",
               stdin=b"Stage: pre-mix post-mix\nPreamp: -3 dB")
    sound.assert_same(sound.read("out.wav"), sound.factor(-6) * signal)


def test_no_output_replaces_a_file_that_a_configuration_names(warpfx):
    noise()
    ir_file("irs/in.wav", 10)
    save({"config.txt": "Include: more.txt", "more.txt": "Convolution: IRs\\in.wav"})
    warpfx.refuses("render in.wav irs/in.wav apo file=config.txt", "a file that the chain reads",
                   status=2)
    warpfx.refuses("batch --out-dir irs in.wav apo file=config.txt", "irs/in.wav, which the",
                   status=2)


def test_a_batch_is_done_again_when_a_named_file_changes(warpfx):
    signal = noise()

    def rendered_at():
        warpfx.run("batch --out-dir out in.wav apo file=config.txt")
        return os.stat("out/in.wav").st_mtime_ns

    ir_file("ir.wav", 10)
    save({"config.txt": "Include: more.txt", "more.txt": "Convolution: ir.wav"})
    assert rendered_at() == rendered_at()
    ir = ir_file("ir.wav", 10, seed=5)
    rendered_at()
    sound.assert_same(sound.read("out/in.wav"), sound.convolve(signal, ir))
    save({"more.txt": "Preamp: -6 dB"})
    rendered_at()
    sound.assert_same(sound.read("out/in.wav"), sound.factor(-6) * signal)
