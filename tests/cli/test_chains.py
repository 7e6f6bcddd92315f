"""The keys that the host gives every effect, and groups."""

import numpy as np
import pytest

import sound
from sound import factor

SIGNAL = sound.noise(3000, 2)
every_backend = pytest.mark.parametrize("backend", ["reference", "cpu", "opencl", "cuda"])


@pytest.fixture
def ir(warpfx):
    return sound.write("ir.wav", sound.noise(700, peak=0.1))


@pytest.mark.parametrize("words, gain", [
    ("gain", 1),
    ("gain level=-6dB", factor(-6)),
    ("gain level=+3.5DB", factor(3.5)),
    ("gain level=-6", factor(-6)),
    ("gain level=-6dB gain level=2dB", factor(-4)),
    ("gain level=-6dB wet=-3dB dry=-12dB", factor(-9) + factor(-12)),
    ("gain level=-6dB wet=off dry=-1dB", factor(-1)),
    ("gain level=-6dB dry=false", factor(-6)),
    ("gain level=-6dB wet=-3dB bypass=on", 1),
    ("gain level=-6dB bypass=off", factor(-6)),
    ("gain level=-6dB on=2", [1, factor(-6)]),
    ("gain level=-6dB on=1-2", factor(-6)),
    ("gain level=-6dB dry=0dB on=1", [1 + factor(-6), 1]),
    ("group bypass=true gain level=-6dB end gain level=-1dB", factor(-1)),
])
def test_levels(warpfx, words, gain):
    sound.assert_same(warpfx.render(SIGNAL, words), SIGNAL * gain)


@every_backend
def test_mono_dry_feeds_every_output(warpfx, backend):
    signal, ir = sound.noise(900), sound.write("ir.wav", sound.noise(300, 3))
    got = warpfx.render(signal, f"convolve ir=ir.wav wet=-9dB dry=-2dB --backend {backend}")
    sound.assert_same(got, sound.mix(factor(-9) * sound.convolve(signal, ir), factor(-2) * signal))


@every_backend
def test_on_leaves_the_other_channels_untouched_and_in_time(warpfx, backend):
    signal, ir = sound.noise(900, 4), sound.write("ir.wav", sound.noise(300, 2))
    got = warpfx.render(signal, f"convolve ir=ir.wav on=1,3 --backend {backend}")
    sound.assert_same(got[:, [0, 2]], sound.convolve(signal[:, [0, 2]], ir))
    assert np.array_equal(got[:, [1, 3]], sound.padded(signal[:, [1, 3]], len(got)))


def test_a_bypassed_effect_adds_no_tail(warpfx, ir):
    assert np.array_equal(warpfx.render(SIGNAL, "convolve ir=ir.wav bypass=on"), SIGNAL)


@every_backend
def test_a_group_with_wet_and_dry_is_a_send(warpfx, ir, backend):
    got = warpfx.render(SIGNAL, "group wet=-12dB dry=0dB convolve ir=ir.wav gain level=3dB end "
                        f"gain level=-1dB --backend {backend}")
    sound.assert_same(got, factor(-1) * sound.mix(factor(-9) * sound.convolve(SIGNAL, ir), SIGNAL))


@pytest.mark.parametrize("outer, first, inner, second", [
    ("cpu", "auto", "auto", "auto"),
    ("cuda", "auto", "auto", "auto"),
    ("cpu", "cuda", "reference", "opencl"),
    ("opencl", "reference", "cuda", "cpu"),
    ("reference", "opencl", "cpu", "cuda"),
])
def test_groups_nest_and_mix_back_ends(warpfx, ir, outer, first, inner, second):
    got = warpfx.render(SIGNAL, f"""--backend {outer}
        group wet=-3dB dry=-6dB
            convolve ir=ir.wav backend={first}
            group on=2 dry=0dB backend={inner}
                convolve ir=ir.wav predelay=1ms backend={second}
                gain level=-2dB
            end
        end""")

    once = sound.convolve(SIGNAL, ir)
    twice = sound.convolve(once * [0, factor(-2)], sound.padded(ir, len(ir) + 48, delay=48))
    sound.assert_same(got, sound.mix(factor(-3) * sound.mix(twice, once), factor(-6) * SIGNAL))


def test_ids_default_to_the_name_and_a_count(warpfx):
    plan = warpfx.json("check gain gain id=trim group gain end")
    assert [row["id"] for row in plan["effects"]][:3] == ["gain", "trim", "group"]
    assert [row["id"] for row in warpfx.json("check gain gain gain")["effects"]] == [
        "gain", "gain2", "gain3"]


def test_set_overrides_the_key_of_one_effect(warpfx):
    got = warpfx.render(SIGNAL, "--set gain2.level=-2dB gain level=-1dB gain level=-20dB "
                        "gain id=trim level=-40dB --set trim.bypass=on")
    sound.assert_same(got, SIGNAL * factor(-3))


@pytest.mark.parametrize("words, mentions", [
    ("gain on=3", ["gain", "channel 3"]),
    ("convolve ir=six.wav layout=matrix dry=0dB", ["convolve", "dry=off"]),
    ("convolve ir=six.wav on=1", ["convolve", "channel count"]),
])
def test_channels_that_have_no_place_are_refused(warpfx, words, mentions):
    sound.write("in.wav", SIGNAL)
    sound.write("six.wav", sound.noise(4, 6))
    warpfx.refuses(f"render in.wav out.wav {words}", *mentions)
