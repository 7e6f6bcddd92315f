"""What the control page does, by its protocol, to a chain that plays on a real server."""

import os
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import freqz

import amp_models
import sound
from cookbook import peak_filter
from page_client import Page, page_address
from sound import RATE, factor

NOISE = sound.noise(4096)
CENTRES_HZ = 20 * 1000 ** (np.arange(120) / 119)


def plays(rig, gain):
    rig.assert_sounds_like([[gain, gain]])


def settled_meters(rig, page, frames=16384):
    """Of a steady sound that has filled the analyser's window."""
    goal = rig.position + frames
    page.wait(lambda: rig.position >= goal)
    page.ask("nothing")
    page.wait(lambda: page.next("meters")["block_mean"] > 0)
    return page.latest["meters"]


def params_of(page, index):
    return {param["name"]: param for param in page.latest["chain"]["entries"][index]["params"]}


def test_a_chain_that_is_built_and_saved_loads_to_the_same_sound(pages, rig, warpfx):
    Path("lib/cabs").mkdir()
    ir = sound.write("lib/cabs/one two.wav", sound.noise(200, peak=0.1))
    page = pages()
    rig.feed(NOISE, 2)
    assert page.ids == [] and page.status["preset"] is None
    assert page.do("add", effect="gain", parent=None, index=0)["id"] == "gain"
    page.do("set", key="gain.level", number=-6)
    assert page.values["gain.level"] == {"text": "-6dB", "number": -6}
    page.do("add", effect="convolve", index=0, path=page.item("cabs/one two.wav"))
    assert page.values["convolve.ir"]["text"] == "cabs/one two.wav"
    assert page.values["convolve.normalize"]["text"] == "loudness"
    page.do("set", key="convolve.normalize", text="none")
    want = np.hstack([ir, ir]) * factor(-6)
    rig.assert_sounds_like(want)

    assert page.status["edited"]
    page.do("save", name="Ma pièce")
    assert (page.status["preset"], page.status["edited"]) == ("Ma pièce", False)
    page.do("remove", id="convolve")
    plays(rig, factor(-6))
    page.do("load", path=page.item("Ma pièce.yaml"))
    rig.assert_sounds_like(want)
    rig.interrupt()
    sound.assert_same(warpfx.impulse_response("--preset 'lib/Ma pièce.yaml'"), want[:, :1])


def test_entries_move_in_and_out_of_groups_and_every_step_is_undone(pages):
    page = pages("gain eq")
    states = [page.ids]
    for action, details, want in [
        ("add", dict(effect="group", index=1), ["gain", "group", ["gain2"], "eq"]),
        ("move", dict(id="eq", parent="group", index=0), ["gain", "group", ["eq", "gain2"]]),
        ("move", dict(id="gain", index=1), ["group", ["eq", "gain2"], "gain"]),
        ("remove", dict(id="eq"), ["group", ["gain2"], "gain"]),
        ("move", dict(id="gain2", index=2), ["gain", "gain2"]),
    ]:
        page.do(action, **details)
        assert page.ids == want
        states.append(want)
    for want in states[-2::-1]:
        page.do("undo")
        assert page.ids == want
    assert not page.status["can_undo"] and "nothing to undo" in page.refusal("undo")
    page.do("redo")
    assert page.ids == states[1]

    assert "no group 'group'" in page.refusal("move", id="group", parent="group", index=0)
    assert "no group 'eq'" in page.refusal("move", id="gain", parent="eq", index=0)
    assert "0 to 3" in page.refusal("add", effect="gain", index=4)
    assert "needs a file" in page.refusal("add", effect="convolve", index=0)
    assert page.ids == states[1] and page.status["can_redo"]
    page.do("remove", id="group")
    assert not page.status["can_redo"]


@pytest.mark.extended
def test_a_gesture_is_one_step_and_undoing_a_load_brings_the_edit_back(pages, rig):
    Path("mine.yaml").write_text("chain: [{effect: gain, level: -3dB}]")
    page = pages("--preset mine.yaml")
    rig.feed(NOISE, 2)
    for gesture, level in [(1, -4), (1, -5), (1, -6), (2, -9), (2, -12)]:
        page.do("set", key="gain.level", number=level, gesture=gesture)
    page.do("load", path=page.item("slap-back"))
    assert page.status["preset"] == "slap-back"
    for level, edited in [(-12, True), (-6, True), (-3, False)]:
        page.do("undo")
        assert (page.status["preset"], page.status["edited"]) == ("mine", edited)
        assert page.values["gain.level"]["number"] == level
    rig.play_on(RATE // 2)
    plays(rig, factor(-3))
    Path("mine.yaml").write_text("chain: [{effect: gain, level: -20dB}]")
    page.wait(lambda: page.values["gain.level"]["number"] == -20)


@pytest.mark.extended
def test_only_the_last_hundred_steps_are_kept(pages):
    page = pages("gain")
    for step in range(1, 111):
        page.send("set", key="gain.level", number=-step)
    for _ in range(105):
        page.send("undo")
    assert "nothing to undo" in page.refusal("undo")
    assert page.values["gain.level"]["number"] == -10


@pytest.mark.extended
def test_everything_in_the_catalog_can_be_added_and_the_result_saved(pages, rig, warpfx):
    sound.write("lib/a.wav", [0.5])
    amp_models.write("lib/a.nam", amp_models.make("tiny"))
    Path("lib/a.txt").write_text("Preamp: -3 dB\n")
    page = pages(channels=2)
    files = {item["kind"]: item["path"] for item in page.latest["catalog"]["library"]}
    for effect in page.latest["catalog"]["effects"]:
        path = effect["needs"] and files[effect["needs"]["kind"]]
        reply = page.ask("add", effect=effect["name"], index=0, path=path)
        # The card has two outputs, and a crossover would need four.
        assert reply["ok"] == (effect["name"] != "crossover"), reply
        if reply["ok"]:
            assert {f"{reply['id']}.{name}" for name in params_of(page, 0)} <= page.values.keys()
            page.do("save", name=effect["name"])
            warpfx.run(f"check --preset lib/{effect['name']}.yaml")
            page.do("undo")
    assert np.array_equal(warpfx.render(np.eye(2), "--preset lib/matrix.yaml"), np.eye(2))

    for index, effect in enumerate(["tap", "tap", "mix"]):
        page.do("add", effect=effect, index=index)
    assert page.latest["chain"]["buses"] == ["in", "bus1", "bus2"]
    assert page.values["mix.bus"]["text"] == "bus2"
    assert "bus2" in page.refusal("remove", id="tap2")
    rig.interrupt()


@pytest.mark.extended
def test_controls_come_from_the_declarations_of_effects_and_plugins(pages, rig, warpfx):
    plugin = f"ladspa file={warpfx.build}/tests/plugins/good/fixtures.so label=knobs"
    page = pages(f"--latency-budget 20ms eq bypass=on {plugin} limiter")
    eq, knobs = params_of(page, 0), params_of(page, 1)
    assert {"type": "number", "unit": "Hz", "curve": "log", "glides": True, "host": False,
            "default": {"text": "1000Hz", "number": 1000}}.items() <= eq["freq"].items()
    assert eq["type"]["words"][0] == "peak" and eq["file"]["file_kind"] == "other"
    assert eq["wet"]["host"] and "id" not in eq
    assert [eq[key]["knob_range"] for key in ("wet", "gain")] == [[-72, 12], [-24, 24]]
    assert [entry["backend"] for entry in page.latest["chain"]["entries"]] == [None, "cpu", "cpu"]

    assert knobs["cutoff"]["max"] == RATE / 2 and not knobs["port.wet"]["host"]
    assert page.values["ladspa.port.wet"]["number"] == 0.75
    page.do("set", key="ladspa.port.wet", number=0.5)
    page.do("set", key="ladspa.hold", number=0)
    assert page.values["ladspa.port.wet"]["number"] == 0.5
    assert page.values["ladspa.hold"]["text"] == "off"
    assert page.latest["chain"]["entries"][1]["sandboxed"] and knobs["host.sandbox"]["host"]
    assert page.values["ladspa.host.sandbox"]["text"] == "on"
    status = page.status
    assert (status["rate"], status["driver"], status["budget_ms"]) == (RATE, "jack", 20)
    assert status["added_ms"] == pytest.approx(
        1000 * rig.interrupt()["added_latency_frames"] / RATE, abs=1e-3)


@pytest.mark.extended
def test_changes_from_osc_the_file_and_another_page_appear(pages, port, osc):
    Path("mine.yaml").write_text("chain: [{effect: gain}]")
    page = pages(f"--control {port} --preset mine.yaml")
    other = Page(page.url)
    other.do("set", key="gain.level", text="-3dB")
    assert page.next("values")["values"] == {"gain.level": {"text": "-3dB", "number": -3}}
    osc("/gain/level f -9")
    page.wait(lambda: page.status["last_change"] == "set gain.level=-9dB")
    assert page.values["gain.level"]["number"] == -9
    Path("mine.yaml").write_text("chain: [{effect: gain}, {effect: eq}]")
    other.wait(lambda: other.ids == ["gain", "eq"])
    Path("mine.yaml").write_text("chain: [{effect: <b>}]")
    page.wait(lambda: page.notices)
    assert "kept the old sound" in page.notices[0] and "'<b>'" in page.notices[0]

    other.do("bypass", on=True)
    other.do("tempo", bpm=90)
    page.wait(lambda: (page.status["bypassed"], page.status["tempo"]) == (True, 90))
    page.do("remove", id="eq")
    assert page.status["can_undo"]
    osc("/preset s slap-back")
    page.wait(lambda: page.status["preset"] == "slap-back")
    assert not page.status["can_undo"]


@pytest.mark.extended
def test_a_setlist_has_a_history_for_each_entry_and_a_pedal_is_learnt(pages, warpfx):
    for name in "ab":
        Path(f"lib/{name}.yaml").write_text(f"chain: [{{effect: gain, id: {name}}}]")
    os.mkfifo("pedal")
    pedal = os.open("pedal", os.O_RDWR)
    page = pages("--setlist lib/a.yaml,lib/b.yaml --midi ./pedal")
    page.do("set", key="a.level", number=-3)
    page.do("select", index=1)
    assert (page.status["setlist"], page.status["setlist_index"]) == (["a", "b"], 1)
    assert page.ids == ["b"] and not page.status["can_undo"]
    os.write(pedal, bytes([0xC0, 0]))
    page.wait(lambda: page.status["setlist_index"] == 0)

    page.do("learn", key="a.level")
    assert page.status["midi"]["learning"] == "a.level"
    os.write(pedal, bytes([0xB0, 11, 64]))
    page.wait(lambda: page.status["midi"]["map"] == {"a.level": "cc11"})
    page.do("undo")
    assert page.values["a.level"]["number"] == 0 and page.status["midi"]["map"]
    os.write(pedal, bytes([0xB0, 11, 0]))
    page.wait(lambda: page.values["a.level"]["number"] < -40)
    page.do("save", name="learnt")
    assert "cc11" in Path("lib/learnt.yaml").read_text()
    page.do("forget", key="a.level")
    assert page.status["midi"]["map"] == {}
    os.close(pedal)


@pytest.mark.extended
def test_undo_leaves_a_pedal_where_it_stands(pages):
    os.mkfifo("pedal")
    with open("pedal", "r+b", buffering=0) as pedal:
        page = pages("--midi ./pedal --map cc7=gain.level:-127dB:0dB gain eq")
        page.do("set", key="eq.gain", number=3)
        page.do("remove", id="eq")
        pedal.write(bytes([0xB0, 7, 27]))
        page.wait(lambda: page.values["gain.level"]["number"] == -100)
    for action, gain_db in ("undo", 3), ("undo", 0), ("redo", 3):
        page.do(action)
        assert page.values["eq.gain"]["number"] == gain_db
        assert page.values["gain.level"]["number"] == -100


@pytest.mark.extended
def test_no_click_changes_the_order_of_a_crossovers_filters(pages):
    page = pages("gain crossover at=2kHz group eq type=highpass freq=1kHz on=2 end limiter")
    page.do("add", effect="compressor", index=4)
    want = ["gain", "compressor", "crossover", "group", ["eq"], "limiter"]
    assert page.ids == want
    for action, details in [("remove", dict(id="eq")), ("remove", dict(id="limiter")),
                            ("move", dict(id="gain", index=2)),
                            ("move", dict(id="limiter", index=0)),
                            ("move", dict(id="eq", index=4)),
                            ("add", dict(effect="mix", parent="group", index=1))]:
        assert "from crossover on" in page.refusal(action, **details)
        assert page.ids == want
    page.do("remove", id="compressor")


@pytest.mark.extended
def test_a_comparison_ends_with_a_new_crossover_or_a_new_file(pages):
    Path("lib/mine.yaml").write_text("chain: [{effect: gain}]")
    page = pages("--preset lib/mine.yaml")
    page.do("compare", what="saved")
    Path("lib/mine.yaml").write_text("chain: [{effect: gain, level: -3dB}]")
    page.wait(lambda: page.values["gain.level"]["number"] == -3)
    assert "only one side" in page.refusal("hear", side=1)

    page.do("compare", what="saved")
    page.do("add", effect="crossover", index=1)
    page.wait(lambda: page.notices)
    assert "only side A splits" in page.notices[0]
    assert "only one side" in page.refusal("hear", side=1)


def test_meters_and_spectra_read_what_mathematics_says(pages, rig):
    page = pages("gain level=6dB compressor threshold=-18dB ratio=4 knee=0dB attack=1ms "
                 "release=5000ms makeup=3dB gain level=12dB limiter ceiling=-6dB", channels=2)
    rig.feed(sound.sine(RATE / 49, 49) * [0.1, 1], 2)
    meters = settled_meters(rig, page, RATE // 2)
    level_db = 20 * np.log10(0.25)
    reduction_db = (level_db + 6 + 18) * (1 - 1 / 4)
    compressed_db = level_db + 6 - reduction_db + 3
    assert meters["in"] == pytest.approx([level_db - 20, level_db], abs=0.01)
    assert meters["out"] == pytest.approx([-26, -6], abs=0.3)
    assert meters["effects"] == {
        "gain": {"out": pytest.approx(level_db + 6, abs=0.01)},
        "compressor": pytest.approx({"out": compressed_db, "reduction": reduction_db}, abs=0.1),
        "gain2": {"out": pytest.approx(compressed_db + 12, abs=0.1)},
        "limiter": pytest.approx({"out": -6, "reduction": compressed_db + 12 + 6}, abs=0.3)}

    band, far = np.abs(CENTRES_HZ - 980).argmin(), np.abs(np.log2(CENTRES_HZ / 1000)) > 1
    for end in "in", "out":
        levels = np.array(meters["spectrum"][end])
        assert levels[band] == pytest.approx(meters[end][1], abs=0.1)
        assert levels[far].max() < -80
    assert 0 < meters["block_mean"] <= meters["block_max"] + 1e-4 and meters["load"] > 0


@pytest.mark.extended
def test_curves_are_the_filters_responses(pages):
    Path("lib/cabs").mkdir()
    ir = sound.write("lib/cabs/a.wav", [0.5, 0.25])
    page = pages("eq freq=300Hz gain=6dB q=2 on=2 convolve ir=lib/cabs/a.wav reverb", channels=2)
    assert page.values["convolve.ir"]["text"] == "cabs/a.wav"

    def shows(name, b, a=1):
        want = 20 * np.log10(np.abs(freqz(b, a, CENTRES_HZ, fs=RATE)[1]))
        page.wait(lambda: np.abs(page.curves.get(name, np.inf) - want).max() < 0.1)

    shows("eq", *peak_filter(300, 6, 2))
    shows("convolve", ir[:, 0])
    page.do("set", key="eq.gain", number=-9)
    shows("eq", *peak_filter(300, -9, 2))
    sound.write("lib/cabs/a.wav", [0.125, -0.25])
    page.do("set", key="convolve.ir", text="cabs/a.wav")
    assert page.status["last_change"] == "set convolve.ir=cabs/a.wav"
    shows("convolve", [0.125, -0.25])
    assert page.curves.keys() == {"eq", "convolve"}


@pytest.mark.extended
def test_the_curve_of_a_crossover_is_its_flat_sum(pages):
    page = pages("crossover at=500Hz", channels=2)
    page.wait(lambda: page.curves)
    assert page.curves["crossover"] == pytest.approx([0] * 120, abs=0.02)


@pytest.mark.extended
def test_a_take_holds_what_was_heard_and_replaces_nothing(pages, rig):
    Path("lib/take-7.wav").write_text("mine")
    page = pages("gain")
    rig.feed(sound.noise(10 * RATE), 2)
    rig.settle()
    page.do("record", on=True)
    assert page.status["recording"] == {"file": "take-8.wav"}
    page.do("set", key="gain.level", number=-20)
    page.wait(lambda: page.next("meters")["recorded_seconds"] > 0.3)
    page.do("record", on=False)
    assert page.status["recording"] is None and page.item("take-8.wav")
    rig.settle()
    take, heard = sound.read("lib/take-8.wav"), rig.take()[1]
    assert len(take) > 0.3 * RATE and np.abs(take[-4800:]).max() < 0.03
    assert any(np.array_equal(heard[start:start + len(take)], take)
               for start in np.flatnonzero(heard[:, 0] == take[0, 0]))

    page.do("record", on=True)
    page.close()
    rig.play_on(RATE // 2)
    rig.interrupt()
    assert len(sound.read("lib/take-9.wav")) > RATE // 4
    assert Path("lib/take-7.wav").read_text() == "mine"


def hears_matched(rig, page, side, gain):
    page.do("hear", side=side)
    page.wait(lambda: page.status["compare"]["matched"])
    assert page.status["compare"]["heard"] == side
    rig.play_on(RATE // 5)
    fed, heard = (samples[-4096:] for samples in rig.take())
    sound.assert_same(heard, fed * [gain, gain], -60)


@pytest.mark.extended
def test_the_edit_is_compared_with_the_saved_preset_at_one_level(pages, rig):
    """The edit inverts, which the level match cannot hide."""
    page = pages("gain level=-12dB")
    rig.feed(NOISE, 2)
    page.do("save", name="quiet")
    page.do("set", key="gain.invert", text="on")
    page.do("compare", what="saved")
    page.do("set", key="gain.level", number=-2)
    hears_matched(rig, page, 0, -factor(-12))
    hears_matched(rig, page, 1, factor(-12))
    assert page.status["compare"] == {"what": "saved", "names": ["Edited", "Saved"], "heard": 1,
                                      "gains_db": [-10, 0], "matched": True}
    page.do("compare", what=None)
    assert page.status["compare"] is None
    rig.settle()
    plays(rig, -factor(-2))


@pytest.mark.extended
@pytest.mark.parametrize("backend, names", [("cpu", ["CPU", "GPU"]), ("cuda", ["GPU", "CPU"])])
def test_the_cpu_is_compared_with_the_gpu(pages, rig, backend, names):
    """The GPU is the stand-in CUDA driver."""
    ir = sound.write("lib/a.wav", sound.noise(5000, peak=0.01))
    page = pages(f"--backend {backend} convolve ir=lib/a.wav")
    rig.feed(NOISE, 2)
    page.do("compare", what="backend")
    assert page.status["gpu"] and page.status["compare"]["names"] == names
    page.do("set", key="convolve.wet", number=-6)
    page.do("hear", side=1)
    page.wait(lambda: page.status["compare"]["matched"])
    assert page.status["compare"]["gains_db"] == [0, 0]
    rig.play_on(len(ir))
    fed, heard = rig.take()
    want = sound.convolve(fed, np.hstack([ir, ir]) * factor(-6))[:len(fed)]
    sound.assert_same(heard[-4096:], want[-4096:], -90)

    page.do("compare", what=None)
    page.do("remove", id="convolve")
    assert "would run on the GPU" in page.refusal("compare", what="backend")
    assert page.status["compare"] is None


@pytest.mark.extended
def test_a_sink_that_sleeps_still_serves_the_page(live, pipewire):
    Path("lib").mkdir()
    pipewire.plug("card", "FL,FR")
    rig = live("--sink --ui --library lib gain")
    page = Page(page_address(rig.messages))
    page.wait(lambda: page.next("meters")["block_mean"] == 0)
    page.do("add", effect="eq", index=0)
    page.do("record", on=True)
    page.wait(lambda: page.next("meters")["recorded_seconds"] > 1)
    rig.interrupt()
    assert len(sound.read("lib/take-1.wav")) > RATE


@pytest.mark.extended
def test_the_page_follows_a_change_of_rate(live, pipewire, warpfx):
    Path("lib").mkdir()
    pipewire.plug("card", "FL,FR")
    pipewire.choose("card")
    Path("lib/a.yaml").write_text("chain: [{effect: gain}]")
    Path("lib/b.yaml").write_text(
        "chain: [{effect: eq, freq: 9kHz}, {effect: ladspa, label: knobs, "
        f"file: {warpfx.build}/tests/plugins/good/fixtures.so}}]")
    rig = live("--sink --ui --library lib --setlist lib/a.yaml,lib/b.yaml")
    page = Page(page_address(rig.messages))
    page.do("select", index=1)
    page.do("set", key="eq.gain", number=12)
    page.do("set", key="ladspa.port.wet", number=0.5)
    page.do("compare", what="saved")
    page.do("hear", side=1)
    page.do("record", on=True)
    page.wait(lambda: page.next("meters")["recorded_seconds"] > 0.2)

    pipewire.force("rate", 44100)
    page.wait(lambda: page.status["rate"] == 44100)
    assert page.status["recording"] is None and page.status["compare"] is None
    assert page.status["setlist_index"] == 1
    assert any("changed its rate" in notice for notice in page.notices)
    assert len(sound.read("lib/take-1.wav")) > RATE // 5
    assert params_of(page, 1)["cutoff"]["max"] == 22050
    assert page.values["ladspa.port.wet"]["number"] == 0.5
    want = 20 * np.log10(np.abs(freqz(*peak_filter(
        9000 * RATE / 44100, 12, page.values["eq.q"]["number"]), CENTRES_HZ, fs=44100)[1]))
    page.wait(lambda: np.abs(page.curves.get("eq", np.inf) - want).max() < 0.1)

    page.do("undo")
    assert page.values["ladspa.port.wet"]["number"] == 0.75
    page.do("record", on=True)
    page.wait(lambda: page.next("meters")["recorded_seconds"] > 0.2)
    rig.interrupt()
    assert soundfile.info("lib/take-2.wav").samplerate == 44100
