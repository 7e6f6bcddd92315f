"""batch with hosted and native plugins."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import sound
from batches import batch, outputs, rendered, write, write_manifest, write_many

RATE = 8000  # since every tail is listened to for ten seconds
LADSPA = "ladspa file=./fixtures.so"
STRICT = "lv2 uri=urn:warpfx:test:strict"
CLAP = "clap file=./strict.clap plugin=strict"
NATIVE = "plugin file=./probe.so"


@pytest.fixture(autouse=True)
def plugins(warpfx):
    tests = warpfx.build / "tests"
    for name in "plugins/good/fixtures.so", "native/probe.so", "formats/clap/strict.clap":
        shutil.copy(tests / name, ".")
    shutil.copytree(tests / "formats/lv2/fixtures.lv2", "lv2/fixtures.lv2")
    warpfx.env.update(LV2_PATH=str(Path("lv2").absolute()), WARPFX_PLUGIN_PATH=str(Path.cwd()))


def save_state(path, voltage=2):
    Path(path).write_text(f"""
        @prefix lv2: <http://lv2plug.in/ns/lv2core#> .
        @prefix pset: <http://lv2plug.in/ns/ext/presets#> .
        <> a pset:Preset ; lv2:appliesTo <urn:warpfx:test:strict> ;
            <http://www.w3.org/2000/01/rdf-schema#label> "Mine" ;
            lv2:port [ lv2:symbol "voltage" ; pset:value {voltage} ] ;
            <http://lv2plug.in/ns/ext/state#state> [ <urn:warpfx:test:file> <my%20factor.txt> ] .
    """)
    Path(path).with_name("my factor.txt").write_text("0.25")


def redone(warpfx, words):
    return batch(warpfx, f"--out-dir out in {words} --tail none")["rendered"]


@pytest.mark.parametrize("words", [
    f"{LADSPA} label=delay frames=700 feedback=0.5 reported=0",
    f"{STRICT} voltage=3 convolve ir=in/0.wav",
    CLAP,
    "probe",
])
def test_each_file_is_as_render_makes_it_whatever_came_before(warpfx, words):
    for i in range(6):
        write(f"in/{i}.wav", sound.noise(900, 2, seed=i) * (i % 2 == 0), rate=RATE)
    for jobs in 1, 3:
        batch(warpfx, f"--out-dir out{jobs} in {words} --backend cpu --jobs {jobs}")
    assert outputs("out1") == outputs("out3")
    for name in "1.wav", "4.wav":
        assert outputs("out1")[name] == rendered(warpfx, f"in/{name}", f"{words} --backend cpu")
    assert not sound.read("out1/1.wav").any() and sound.read("out1/4.wav").any()


def test_a_tail_ends_where_its_sound_does(warpfx):
    write("in/echo.wav", [0.5], rate=RATE)
    write("in/silence.wav", [0.0], rate=RATE)
    batch(warpfx, f"--out-dir out in {LADSPA} label=delay frames=700 reported=0 --jobs 1")
    sound.assert_same(sound.read("out/echo.wav"), np.append(np.zeros(700), 0.5)[:, None])
    assert len(sound.read("out/silence.wav")) == 1


def test_every_file_that_a_plugin_spoils_is_named(warpfx):
    for name, level in ("a", 0.9), ("b", 0.1), ("c", 0.9):
        write(f"in/{name}.wav", [level] * 3, rate=RATE)
    batch(warpfx, f"--out-dir out in {LADSPA} label=faulty fault=0 --jobs 1")
    assert [line.split(": ")[2] for line in warpfx.warnings] == ["in/a.wav", "in/c.wav"]
    assert all("NaN" in line and " 3 " in line for line in warpfx.warnings)


def test_a_plugin_that_prints_leaves_the_json_clean(warpfx):
    write_many(2)
    assert redone(warpfx, f"{LADSPA} label=faulty fault=4") == 2
    warpfx.said("raw chatter")


@pytest.mark.parametrize("fault, jobs, fate", [
    (2, 1, "crashed"), (3, 3, "ended its process"),
    pytest.param(6, 1, "hung for 10 s", marks=pytest.mark.extended),
])
def test_ten_files_of_which_one_is_fatal_give_nine(warpfx, fault, jobs, fate):
    for i in range(10):
        write(f"in/{i}.wav", [0.9 if i == 4 else i / 32] * 3, rate=RATE)
    line = f"--out-dir out in {LADSPA} label=faulty port.dry=2 fault={fault} --jobs {jobs}"
    warpfx.run(f"batch {line} --json", status=1)
    warpfx.said(f"warpfx: in/4.wav: the plugin 'Test faulty' {fate}")
    assert (warpfx.result["rendered"], warpfx.result["failed"]) == (9, 1)
    assert {name: sound.read(f"out/{name}").tolist() for name in outputs()} == \
        {f"{i}.wav": [[i / 16]] * 3 for i in range(10) if i != 4}
    Path("in/4.wav").unlink()
    assert batch(warpfx, f"{line} --set ladspa.host.sandbox=off")["skipped"] == 9


@pytest.mark.parametrize("words, binary", [
    (f"{LADSPA} label=delay", "fixtures.so"),
    (STRICT, "lv2/fixtures.lv2/strict.so"),
    (STRICT, "lv2/fixtures.lv2/manifest.ttl"),
    (CLAP, "strict.clap"),
    (NATIVE, "probe.so"),
])
def test_a_changed_plugin_redoes_the_files(warpfx, words, binary):
    write_many(1)
    assert [redone(warpfx, words) for _ in range(2)] == [1, 0]
    with open(binary, "ab") as file:
        file.write(b"\n")
    assert redone(warpfx, words) == 1


def test_another_label_or_control_redoes_the_files(warpfx):
    write_many(1)
    for words in ("pair", "split", "delay", "delay reported=0", "delay feedback=0",
                  "delay host.latency=3", "delay host.latency=4"):
        assert redone(warpfx, f"{LADSPA} label={words}") == 1


@pytest.mark.parametrize("key", ["host.state=lv2/mine.lv2/manifest.ttl", "host.preset=Mine"])
def test_a_changed_state_or_a_file_that_it_names_redoes_the_files(warpfx, key):
    signal = write_many(1)["0.wav"]
    Path("lv2/mine.lv2").mkdir()
    save_state("lv2/mine.lv2/manifest.ttl")
    assert [redone(warpfx, f"{STRICT} {key}") for _ in range(2)] == [1, 0]
    save_state("lv2/mine.lv2/manifest.ttl", voltage=4)
    assert redone(warpfx, f"{STRICT} {key}") == 1
    Path("lv2/mine.lv2/my factor.txt").write_text("0.125")
    assert redone(warpfx, f"{STRICT} {key}") == 1
    sound.assert_same(sound.read("out/0.wav"), signal * 4 * 0.125)


def test_one_job_s_warning_is_not_taken_for_a_fault_in_another_s_state(warpfx):
    """lilv reports by printing, so standard error is caught while a state is read."""
    save_state("state.ttl")
    with open("state.ttl", "a") as file:
        file.write("# Long enough to be read while others warn.\n" * 60000)
    write("in.wav", np.full(200000, np.nan), rate=RATE)
    write_manifest(*({"in": "in.wav", "out": f"{i}.wav"} for i in range(16)))
    batch(warpfx, f"--out-dir out --manifest list.jsonl {STRICT} host.state=state.ttl --jobs 4 "
                  "--tail none")
    assert warpfx.messages.count("not finite") == 16
