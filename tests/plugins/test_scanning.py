"""`list plugins` and `info PLUGIN`."""

import shutil
import time
from pathlib import Path

import pytest

from processes import is_running


@pytest.fixture
def bad(host):
    return host.build / "tests/plugins/bad"


@pytest.mark.slow
def test_plugins_that_abort_or_hang_are_named_and_the_rest_listed(host, bad):
    shutil.copytree(bad, "mine")
    shutil.copy(Path(host.env["LADSPA_PATH"], "fixtures.so"), "mine/it's good.so")
    Path("mine/empty.so").touch()
    host.env["LADSPA_PATH"] = "mine"
    rows = {row["chain"]: row for row in host.json("list plugins")["plugins"]}
    host.said("aborts.so, which crashed (Aborted)", "hangs.so, which hung")
    assert "hung" in rows["ladspa file=hangs.so"]["problem"]
    assert "empty.so" in rows["ladspa file=empty.so"]["problem"]

    good = "ladspa 'file=it'\\''s good.so' label="
    assert "lacks audio output" in rows[f"{good}meter"]["problem"]
    split = rows[f"{good}split"]
    assert [split[key] for key in ["name", "inputs", "outputs", "problem"]] == \
        ["Test split", 1, 2, None]
    host.run(f"check {split['chain']}")
    assert "hung" in Path(host.env["XDG_CACHE_HOME"], "warpfx/plugins.json").read_text()
    assert host.json("list plugins")["plugins"] == list(rows.values())
    deadline = time.monotonic() + 60
    while is_running(Path("helper.pid").read_text()):
        assert time.monotonic() < deadline, "a process that the plugin started is left"
        time.sleep(0.01)


@pytest.mark.extended
def test_a_plugin_that_is_slow_to_load_is_not_taken_for_hung(host):
    slow = host.build / "tests/plugins/slow/slow.so"
    assert host.json(f"info ladspa file={slow} label=split")["name"] == "Test split"


def test_info_gives_ports_ranges_defaults_and_latency(host):
    facts = host.json("info ladspa file=fixtures label=knobs")
    keys = {row["name"]: row for row in facts["parameters"]}
    assert (facts["name"], facts["inputs"], facts["outputs"]) == ("Test knobs", 1, 1)
    assert [keys["pre_delay"][key] for key in ["min", "max", "unit", "default", "help"]] == \
        [0, 2000, "ms", "500", "Pre Delay (ms)"]
    assert [(port["name"], port["direction"]) for port in facts["audio_ports"]] == \
        [("In", "in"), ("Out", "out")]
    assert keys["cutoff"]["max"] == 24000 and "max" not in keys["port.label"]
    assert "latency  64 frames" in host.text("info ladspa file=fixtures label=delay frames=64")


def test_a_crash_on_loading_is_named(host, bad):
    host.refuses(f"info ladspa file={bad}/aborts.so", "aborts.so", "crashed (Aborted)")
    host.refuses(f"check ladspa file={bad}/aborts.so", "aborts.so' crashed")


@pytest.fixture
def only_mine(host):
    Path("mine").mkdir()
    shutil.copy(Path(host.env["LADSPA_PATH"], "fixtures.so"), "mine/sample.so")
    host.env["LADSPA_PATH"] = "mine"
    return Path(host.env["XDG_CACHE_HOME"], "warpfx/plugins.json")


def listed(host, word):
    return [row["name"] for row in host.json(f"list plugins {word}")["plugins"]]


@pytest.mark.extended
def test_a_list_is_filtered_and_kept_until_a_file_changes(host, only_mine):
    assert listed(host, "'TEST SPL'") == listed(host, "'sample.so label=split'") == ["Test split"]
    assert listed(host, "no-such-plugin") == []
    host.said("no plugin has 'no-such-plugin'")
    host.refuses("list effects gain", "only 'list plugins'", status=2)

    only_mine.write_text(only_mine.read_text().replace("Test split", "From the cache"))
    assert listed(host, "'sample.so label=split'") == ["From the cache"]
    Path("mine/sample.so").touch()
    assert listed(host, "'sample.so label=split'") == ["Test split"]
    only_mine.write_text(only_mine.read_text().replace('"facts"', '"other"'))
    assert listed(host, "'sample.so label=split'") == ["Test split"]


@pytest.mark.extended
def test_an_edited_lv2_bundle_is_scanned_again(host):
    shutil.copytree(host.build / "tests/formats/lv2/fixtures.lv2", "lv2/fixtures.lv2")
    host.env["LV2_PATH"] = "lv2"
    name = listed(host, "urn:warpfx:test:strict")[0]
    for file in Path("lv2/fixtures.lv2").glob("*.ttl"):
        file.write_text(file.read_text().replace(f'"{name}"', '"Renamed"'))
    assert listed(host, "urn:warpfx:test:strict")[0] == "Renamed"
