"""Choosing devices and channels, and what warpfx says of them."""

import re
from pathlib import Path

import numpy as np
import pytest

import sound
from jack_server import CHANNELS, wait_until
from rig import hall
from sound import RATE


@pytest.fixture
def devices(rig, server, warpfx):
    """The rows of `list devices` by name, with the feeder and the recorder as two more cards."""
    server.run()
    rig.start_feeder(sound.noise(100, 3), [("feeder:0", "system:playback_1")])
    rig.start_recorder(2)
    wait_until(lambda: server.wiring("feeder").get("0") and Path("take.raw").stat().st_size,
               lambda: "both to run")
    return {row["name"]: row for row in warpfx.json("list devices")["devices"]}


def test_the_first_two_channels_are_wired_by_default(rig, server):
    rig.start("")
    assert server.wiring("warpfx") == {
        "in_0": ["system:capture_1"], "in_1": ["system:capture_2"],
        "out_0": ["system:playback_1"], "out_1": ["system:playback_2"]}
    rig.feed(sound.noise(RATE, 2), 2)
    rig.settle()
    assert np.array_equal(*rig.take())
    rig.interrupt()
    assert server.wiring("warpfx") == {}


def test_a_named_client_that_is_not_connected(rig, server, warpfx):
    rig.start("--name pedal --no-connect")
    assert server.wiring("pedal") == {"in_0": [], "in_1": [], "out_0": [], "out_1": []}
    assert not any(server.wiring("system").values())
    assert server.wiring("warpfx") == {}
    rig.feed(sound.noise(RATE, 2), 2, client="pedal")
    rig.settle()
    assert np.array_equal(*rig.take())
    rig.interrupt()
    warpfx.said("pedal")


@pytest.mark.parametrize("words, inputs, sources", [
    ("--in-channels 2", 2, [2, 2]),
    ("--in-channels 3,1", 3, [3, 1]),
    ("--out-channels 4,2", 2, [None, 2, None, 1]),
    ("--in-channels 2 --out-channels 1,3-4", 2, [2, None, 2, 2]),
    ("--channels 4", 4, [1, 2, 3, 4]),
])
def test_each_output_hears_the_input_that_was_asked_for(rig, server, words, inputs, sources):
    rig.start(f"--sync {words}")
    wiring = server.wiring("warpfx")
    for output, source in enumerate(sources):
        if source:
            assert wiring[f"in_{source - 1}"] == [f"system:capture_{source}"]
            assert wiring[f"out_{output}"] == [f"system:playback_{output + 1}"]
    rig.feed(sound.noise(RATE, inputs), len(sources))
    rig.settle()
    fed, heard = rig.take()
    silence_and_inputs = np.pad(fed, [(0, 0), (1, 0)])
    assert np.array_equal(heard, silence_and_inputs[:, [source or 0 for source in sources]])


def test_list_devices(devices, warpfx):
    assert {name: (row["system"], row["inputs"], row["outputs"], row["rate"], row["default"])
            for name, row in devices.items()} == {
        "system": ("JACK", CHANNELS, CHANNELS, RATE, "both"),
        "feeder": ("JACK", 3, 0, RATE, None),
        "recorder": ("JACK", 0, 2, RATE, None)}
    table = [line.split()[:6] for line in warpfx.text("list devices").splitlines()[1:]]
    assert table == [[str(row[key]) for key in ["index", "name", "system", "inputs", "outputs",
                                                "rate"]] for row in devices.values()]
    assert warpfx.messages == ""


@pytest.mark.parametrize("words, source, sink", [
    ("--input {feeder[index]} --output {recorder[index]}", "feeder:0", "recorder:0"),
    ("--input EED --output cord", "feeder:0", "recorder:0"),
    ("--device syst --output recorder", "system:capture_1", "recorder:0"),
])
def test_devices_are_chosen_by_index_or_part_of_a_name(devices, rig, server, words, source, sink):
    rig.start("--sync " + words.format(**devices))
    wiring = server.wiring("warpfx")
    assert (wiring["in_0"], wiring["out_0"]) == ([source], [sink])
    assert f"input: {source.split(':')[0]}" in rig.messages
    assert f"output: {sink.split(':')[0]}" in rig.messages


def test_what_a_device_cannot_do_is_refused(server, warpfx):
    server.run()
    warpfx.refuses("live --device scarlett", "'scarlett'", "'system'")
    warpfx.refuses(f"live --name {64 * 'x'}", "too long", status=2)
    warpfx.refuses("live --device 7", "'7'", "'system'")
    warpfx.refuses("live --in-channels 5", "4 inputs", "--in-channels")
    warpfx.refuses("live --out-channels 4,5", "4 outputs", "--out-channels")
    warpfx.refuses("live --out-channels 1", "2 outputs", "--out-channels", status=2)
    warpfx.refuses("live --rate 44100 --record wet.wav", "44100", f"--rate {RATE}")


def test_the_server_hears_of_the_added_latency(rig, server):
    def latency(port, way):
        return int(re.search(rf"{way} latency = \[ (\d+)", server.ask("jack_lsp", "-l", port))[1])

    rig.start("--sync limiter")
    wait_until(lambda: latency("warpfx:out_0", "capture") > latency("warpfx:in_0", "capture"),
               lambda: "the latency")
    added = {latency("warpfx:out_0", "capture") - latency("system:capture_1", "capture"),
             latency("warpfx:in_0", "playback") - latency("system:playback_1", "playback")}
    assert added == {rig.interrupt()["added_latency_frames"]}


def test_with_no_device_at_all(server, warpfx):
    server.stop()
    sound.write("take.wav", sound.noise(100))
    warpfx.refuses("live", "no sound card", "plug one in")
    warpfx.refuses("live --play take.wav --record wet.wav", "no sound card", "JACK")
    assert warpfx.json("list devices")["devices"] == []
    warpfx.said("no sound cards")
    assert not server.ask("jack_lsp", check=False)


def test_the_latency_is_printed_before_playing_and_in_json(rig, server):
    hall(2000)
    rig.start("--sync --backend opencl --latency-budget 5.34ms --duration 50ms "
              "convolve ir=hall.wav", period=256)
    result = rig.finish()
    device_ms, added_ms, round_trip_ms = map(float, re.search(
        r"device ([\d.]+) ms.* added ([\d.]+) ms.* round trip ([\d.]+) ms",
        rig.messages.split("warpfx: playing")[0]).groups())
    assert device_ms == pytest.approx(result["device_latency_ms"], abs=0.01)
    servers_frames = [
        re.search(rf"{way} latency = \[ (\d+)", server.ask("jack_lsp", "-l", f"system:{way}_1"))[1]
        for way in ["capture", "playback"]]
    assert device_ms == pytest.approx(1000 * sum(map(int, servers_frames)) / RATE, abs=0.01)
    assert added_ms == pytest.approx(1000 * 256 / RATE, abs=0.01)
    assert round_trip_ms == pytest.approx(device_ms + added_ms, abs=0.02)

    counts = {key: type(result.pop(key)) for key in ["late_blocks", "xruns"]}
    assert counts == {"late_blocks": int, "xruns": int}
    assert result.items() >= {"backend": "opencl", "added_latency_frames": 256, "frames": 2400,
                              "rate": RATE, "clipped": 0}.items()
