"""VST3's rules, held by strict_vst3.c, and its bundles and presets."""

import platform
import struct
from pathlib import Path

import numpy as np
import pytest
import sound

SIGNAL = sound.noise(1500)
STRICT = "vst3 file=strict"
CLASS_ID = b"0123456789ABCDEF0000000000000001"


def preset(gain=3, class_id=CLASS_ID, tag=b"Comp", state=None):
    """By Steinberg's description of the format, with a chunk before the one that counts."""
    info, state = b"<MetaInfo/>", state or struct.pack("<3d", 0, 0, gain / 8)
    return b"".join([
        struct.pack("<4si32sq", b"VST3", 1, class_id, 48 + len(info) + len(state)), info, state,
        struct.pack("<4si", b"List", 2), struct.pack("<4sqq", b"Info", 48, len(info)),
        struct.pack("<4sqq", tag, 48 + len(info), len(state))])


def test_it_is_told_of_a_render_and_takes_a_list_by_its_words(warpfx):
    sound.assert_same(warpfx.render(SIGNAL, f"{STRICT} gain=3 mode=offline"), 3 * SIGNAL)
    assert not warpfx.render(SIGNAL, f"{STRICT} mode=Live --tail none").any()


def test_the_controller_hears_of_automation_on_its_own_thread(warpfx):
    got = warpfx.render(SIGNAL, f"{STRICT} --automate vst3.gain=10ms:1,10ms:2")
    sound.assert_same(got[480:], 2 * SIGNAL[480:])


@pytest.mark.parametrize("words, gain", [("program=3", 4), ("gain=2 program=3", 2)])
def test_a_program_is_chosen_under_the_other_keys(warpfx, words, gain):
    sound.assert_same(warpfx.render(SIGNAL, f"{STRICT} {words} --tail none"), gain * SIGNAL)


def test_a_bus_that_is_added_during_a_render_is_connected(warpfx):
    got = warpfx.render(SIGNAL, f"{STRICT} --automate vst3.program=10ms:0,10ms:2 --tail none")
    sound.assert_same(got[:480], SIGNAL[:480])
    sound.assert_same(got[1024:], 3 * SIGNAL[1024:])


@pytest.mark.parametrize("words", ["program=4", "--automate vst3.program=10ms:0,10ms:4"])
def test_a_change_of_the_main_channels_is_refused(warpfx, words):
    sound.write("in.wav", SIGNAL)
    warpfx.refuses(f"render in.wav out.wav {STRICT} {words}", "changes the plugin's channels")


def test_a_side_chain_is_heard(warpfx):
    key = sound.write("key.wav", sound.noise(1500, seed=1))
    got = warpfx.render(SIGNAL, f"--in key=key.wav {STRICT} host.sidechain=key")
    sound.assert_same(got, SIGNAL + key)


# Read without its unit, as the plugin would, 15ms is 15 s.
@pytest.mark.parametrize("wait, seconds", [("15ms", 0.015), ("0.25s", 0.25), ("0.1", 0.2),
                                           ("shown:0.5", 0.5), ("12s", 12)])
def test_a_time_is_taken_as_it_is_shown_and_the_stated_tail_is_waited_for(warpfx, wait, seconds):
    got = warpfx.render([0.5], f"{STRICT} wait={wait}", rate=8000)
    assert list(np.flatnonzero(got)) == [0, round(8000 * seconds)] == [0, len(got) - 1]


def test_a_preset_is_loaded_under_the_settings_by_file_or_by_name(warpfx):
    folder = Path("home/.vst3/presets/warp_fx/Strict/Loud")
    folder.mkdir(parents=True)
    (folder / "Três.vstpreset").write_bytes(preset(class_id=CLASS_ID.lower()))
    warpfx.env["HOME"] = str(Path("home").absolute())
    for words, gain in [(f"host.state={folder}/Três.vstpreset", 3), ("host.preset=Loud/Três", 3),
                        ("host.preset=Loud/Três gain=2", 2)]:
        sound.assert_same(warpfx.render(SIGNAL, f"{STRICT} {words}"), gain * SIGNAL)


@pytest.mark.parametrize("content, cause", [
    (b"", "not a VST3 preset"),
    (preset(class_id=b"F" * 32), "another plugin"),
    (preset()[:-1], "cut short"),
    (preset()[:-8] + struct.pack("<q", 2**62), "damaged"),
    (preset(tag=b"Prog"), "holds no state"),
    (preset(state=b"short"), "holds no state"),
], ids=range(6))
def test_a_bad_preset_is_refused(warpfx, content, cause):
    sound.write("in.wav", SIGNAL)
    Path("bad.vstpreset").write_bytes(content)
    warpfx.refuses(f"render in.wav out.wav {STRICT} host.state=bad.vstpreset", "bad.vst", cause)


def test_a_bundle_is_described_and_may_be_renamed(warpfx, fixtures):
    assert "shown as 0.000000 s to 20.000000 s" in " ".join(warpfx.text(f"info {STRICT}").split())
    listed = warpfx.json("info strict.vst3")
    assert [port["name"] for port in listed["audio_ports"]] == ["Büs"] * 3
    Path("mine.vst3").mkdir()
    Path("mine.vst3/Contents").symlink_to(fixtures / "vst3/strict.vst3/Contents")
    for words in "file=mine.vst3 plugin=strict", f"file=./mine.vst3/ plugin={CLASS_ID.decode()}":
        sound.assert_same(warpfx.render(SIGNAL, f"vst3 {words} gain=2"), 2 * SIGNAL)


@pytest.mark.parametrize("words, status, mentions", [
    ("file=strict plugin=strikt", 1, ["strikt", "did you mean 'Strict'"]),
    ("file=windows.vst3", 1, ["windows.vst3", f"{platform.machine()}-linux"]),
    ("file=in.wav", 1, ["in.wav", "VST3"]),
    ("file=other.so", 1, ["strict.so", "not a VST3 plugin"]),
    ("file=strict wait=21s", 2, ["0 to 1", "20.000000 s", "'21s'"]),
    ("file=strict wait=5", 2, ["0 to 1", "with its unit"]),
    ("file=strict wait=5Hz", 2, ["'5Hz'"]),
])
def test_refusals_name_the_cause(warpfx, fixtures, words, status, mentions):
    sound.write("in.wav", SIGNAL)
    Path("windows.vst3/Contents/x86_64-win").mkdir(parents=True)
    Path("other.so").symlink_to(fixtures / "lv2/fixtures.lv2/strict.so")
    warpfx.refuses(f"render in.wav out.wav vst3 {words}", *mentions, status=status)
