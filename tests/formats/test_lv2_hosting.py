"""LV2's rules, held by a plugin that aborts when one is broken: see strict_lv2.c."""

import os
import shutil
from pathlib import Path

import pytest
import sound

STRICT = "lv2 uri=urn:warpfx:test:strict"
LATE = "lv2 uri=urn:warpfx:test:late"
SIGNAL = sound.noise(1001)


def save_state(path, file="factor.txt", plugin="urn:warpfx:test:strict"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"""
        @prefix lv2: <http://lv2plug.in/ns/lv2core#> .
        @prefix pset: <http://lv2plug.in/ns/ext/presets#> .
        <> a pset:Preset ; lv2:appliesTo <{plugin}> ;
            lv2:port [ lv2:symbol "voltage" ; pset:value 2.0 ] ;
            <http://lv2plug.in/ns/ext/state#state> [ <urn:warpfx:test:file> <{file}> ] .
    """)


def assert_multiplies(warpfx, words, factor):
    sound.assert_same(warpfx.render(SIGNAL, f"{STRICT} {words}"), SIGNAL * factor)


def refuses(warpfx, words, *mentions):
    sound.write("in.wav", SIGNAL)
    warpfx.refuses(f"render in.wav out.wav {words}", *mentions)


@pytest.mark.parametrize("words, factor", [
    ("", 0.5),
    ("--block 441 voltage=triple corner=6kHz", 0.75),
    ("enabled=on file='a b.txt' scale=-3", -0.75),
    ("host.preset=Loud", 3),
    ("voltage=4 host.preset=Loud", 2),
    ("host.preset=urn:warpfx:test:twin2", 3.5),
])
def test_settings_hold_from_the_first_sample(warpfx, words, factor):
    Path("a b.txt").write_text("0.25")
    assert_multiplies(warpfx, words, factor)
    assert "upside down" not in warpfx.messages
    assert sorted(os.listdir()) == ["a b.txt", "in.wav", "out.wav"]


@pytest.mark.parametrize("words, factor", [
    ("host.state='my room.lv2'", 0.25),
    ("host.state='my room.lv2/state.ttl' voltage=8", 1),
    ("host.state='my room.lv2/' file=other.txt", 1.5),
])
def test_state_is_restored_with_its_own_files(warpfx, words, factor):
    save_state("my room.lv2/state.ttl")
    Path("my room.lv2/manifest.ttl").touch()
    Path("my room.lv2/factor.txt").write_text("0.125")
    Path("other.txt").write_text("0.75")
    assert_multiplies(warpfx, words, factor)


@pytest.mark.parametrize("words, mentions", [
    ("file=absent.txt", ["absent.txt", "No such file"]),
    ("file=prose.txt", ["prose.txt", "no number here"]),
    ("host.preset=Lost", ["Lost", "lost.txt", "No such file"]),
    ("host.state=lost.ttl", ["lost.ttl", "factor.txt", "No such file"]),
    ("host.state=prose.ttl", ["prose.ttl", "refused", "no number here"]),
    ("host.state=other.ttl", ["other.ttl", "urn:other"]),
    ("host.state=cut.ttl", ["cut.ttl", "not a saved LV2 state"]),
    ("host.state=in.wav", ["in.wav", "not a saved LV2 state"]),
    ("host.state=.", ["holds 4 saved states"]),
])
def test_what_cannot_be_loaded_is_never_passed_over(warpfx, words, mentions):
    Path("prose.txt").write_text("loud")
    save_state("lost.ttl")
    save_state("prose.ttl", file="prose.txt")
    save_state("other.ttl", plugin="urn:other")
    Path("cut.ttl").write_text(Path("lost.ttl").read_text()[:-40])
    refuses(warpfx, f"{STRICT} {words}", *mentions)


@pytest.mark.parametrize("words, factor", [
    ("host.state=late.ttl", 0.125),
    ("host.state=late.ttl restless=on", 0.125),
    ("unsaved=factor.txt", 0.125),
    ("unread=factor.txt", 1),
    ("unsaved=zero.txt restless=off", 0),
])
def test_a_file_that_is_taken_late_or_with_few_signs_is_accepted(warpfx, words, factor):
    save_state("late.ttl", plugin="urn:warpfx:test:late")
    Path("factor.txt").write_text("0.125")
    Path("zero.txt").write_text("0")
    assert (warpfx.render(SIGNAL, f"{LATE} {words} --tail none") == factor * SIGNAL).all()


@pytest.mark.parametrize("words, mentions", [
    ("ignored=factor.txt", ["factor.txt", "did not take", "ignored=", "host.state"]),
    ("ignored=factor.txt restless=on", ["did not take"]),
    ("unsaved=factor.txt ignored=zero.txt", ["zero.txt", "did not take"]),
    ("unsaved=zero.txt", ["zero.txt", "only silence", "unsaved="]),
])
def test_a_file_that_the_plugin_passes_over_is_refused(warpfx, words, mentions):
    Path("factor.txt").write_text("0.125")
    Path("zero.txt").write_text("0")
    refuses(warpfx, f"{LATE} {words}", *mentions)


@pytest.mark.parametrize("name, mentions", [
    ("demanding", ["urn:warpfx:test:telepathy", "urn:warpfx:test:altitude"]),
    ("odd", ["port smoke"]),
    ("codeless", ["gone.so"]),
    ("nobody", ["urn:warpfx:test:nobody", "LV2_PATH"]),
])
def test_a_plugin_that_cannot_run_is_refused_with_the_reason(warpfx, name, mentions):
    refuses(warpfx, f"lv2 uri=urn:warpfx:test:{name}", *mentions)


def test_an_untidy_search_path_works_in_silence(warpfx, fixtures):
    Path("broken/bad.lv2").mkdir(parents=True)
    Path("broken/bad.lv2/manifest.ttl").write_text("not Turtle")
    Path("broken/README").touch()
    Path("plugins").symlink_to(fixtures / "lv2")
    warpfx.env.update(HOME=str(Path.cwd()), LV2_PATH="broken::absent:~/plugins:plugins/")
    assert_multiplies(warpfx, "--quiet", 0.5)
    assert warpfx.messages == ""


def test_symbols_that_differ_only_in_case_stay_distinct(warpfx, fixtures):
    manifest = shutil.copytree(fixtures / "lv2/fixtures.lv2", Path("lv2/a.lv2")) / "manifest.ttl"
    manifest.write_text(manifest.read_text().replace('symbol "corner"', 'symbol "Voltage"'))
    warpfx.env["LV2_PATH"] = str(Path("lv2").absolute())
    assert_multiplies(warpfx, "voltage=3 Voltage=6000", 0.5 * 3 * 0.5)
    warpfx.refuses(f"check {STRICT} VOLTAGE=3", "voltage or Voltage", status=2)


def test_info_names_the_audio_ports(warpfx):
    assert [tuple(port.values()) for port in warpfx.json(f"info {STRICT}")["audio_ports"]] == \
        [("In", "in", 1, "main"), ("Out", "out", 1, "main"), ("Key", "in", 1, "side chain")]


def test_info_keeps_its_table_narrow_and_shows_every_label(warpfx, fixtures):
    labels = [f"Valve no. {number}" for number in range(80)]
    points = ", ".join(f'[ rdfs:label "{label}" ; rdf:value {number / 8} ]'
                       for number, label in enumerate(labels))
    manifest = shutil.copytree(fixtures / "lv2/fixtures.lv2", Path("lv2/a.lv2")) / "manifest.ttl"
    manifest.write_text(
        manifest.read_text().replace('[ rdfs:label "triple" ; rdf:value 3 ]', points)
        .replace('symbol "corner"', f'symbol "{"long" * 50}"'))
    warpfx.env["LV2_PATH"] = str(Path("lv2").absolute())
    heading, *lines = warpfx.text(f"info {STRICT}").split("\n\n")[2].splitlines()
    assert [line[:8] for line in [heading, *lines] if len(line) > 100] == ["longlong"]
    takes = " ".join(line[heading.index("TAKES"):heading.index("DEFAULT")].strip()
                     for line in lines)
    assert takes.startswith(f"0 to 10, {', '.join(labels[:-1])} or {labels[-1]} ")


def test_info_offers_the_side_chain_only_where_there_is_one(warpfx):
    for uri, offered in ("urn:warpfx:test:strict", True), ("urn:dragonfly:plate", False):
        names = [key["name"] for key in warpfx.json(f"info {uri}")["host_keys"]]
        assert ("host.sidechain" in names) == offered
