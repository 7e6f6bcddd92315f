"""Reading .nam files: their spellings, what is refused, and `info`."""

import json
import os
from pathlib import Path

import pytest

import amp_models
import sound
from amp_models import Array
from amp_numpy import evaluate

SIGNAL = sound.noise(300)
FILMS = [f"{place}_film" for place in (
    "conv_pre conv_post input_mixin_pre input_mixin_post activation_pre activation_post "
    "layer1x1_post head1x1_post").split()]


def two_arrays(**changes):
    """With changes to the first array."""
    model = amp_models.wavenet([Array(3, [1, 2], head_bias=False), Array(2, [8])])
    model["config"]["layers"][0].update(changes)
    return model


def with_config(model, **changes):
    return model | {"config": model["config"] | changes}


def assert_plays_as(warpfx, model, keys=""):
    got = warpfx.render(SIGNAL, f"amp model=m.nam raw=on {keys} --tail none --backend reference")
    sound.assert_same(got, evaluate(model, SIGNAL), -140)


def refuses(warpfx, content, *mentions):
    Path("m.nam").write_bytes(content if type(content) is bytes else json.dumps(content).encode())
    warpfx.refuses("check amp model=m.nam", "m.nam:", "; ", *mentions)


def test_the_old_spelling_with_no_rate_and_a_head_scale_that_does_not_count(warpfx):
    old = with_config(two_arrays(), head_scale=7) | {"version": "0.5.0"}
    del old["sample_rate"], old["metadata"]
    for array in old["config"]["layers"]:
        head = array.pop("head")
        array.update(head_size=head["out_channels"], head_bias=head["bias"], gated=False,
                     kernel_size=array.pop("kernel_sizes")[0], activation="Tanh")
    amp_models.write("m.nam", old)
    assert_plays_as(warpfx, two_arrays())


def test_features_that_are_spelled_out_as_inactive(warpfx):
    model = two_arrays(
        bottleneck=3, head1x1={"active": False, "out_channels": 5, "groups": 2}, groups_input=1,
        layer1x1={"active": True, "groups": 1}, groups_input_mixin=1, gating_mode=["none"] * 2,
        secondary_activation=[None, "Hardswish"], slimmable=None,
        **dict.fromkeys(FILMS, {"active": False, "shift": True, "groups": 4}) | {FILMS[0]: False})
    amp_models.write("m.nam", with_config(model, condition_dsp=None, in_channels=1))
    assert_plays_as(warpfx, two_arrays())


def test_prelu_with_one_slope_for_all_channels(warpfx):
    slopes = {"type": "PReLU", "negative_slopes": [0.25] * 3}
    amp_models.write("m.nam", two_arrays(activation=slopes))
    assert_plays_as(warpfx, two_arrays(activation=[{"type": "PReLU", "negative_slope": 0.25}] * 2))


def test_json_as_python_and_windows_write_it(warpfx):
    name = 'NaN "-Infinity\\" ' + "[" * 40
    odd = {"name": name, "loudness": float("nan"), "gear_make": "a\0b",
           "training": [float("inf"), -float("inf"), 10**30]}
    text = json.dumps(two_arrays() | {"metadata": odd, "sample_rate": 48000.0}, indent=2)
    Path("m.nam").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert_plays_as(warpfx, two_arrays())
    facts = warpfx.json("info m.nam")
    assert facts["name"] == name and facts["sizes"][0]["loudness_db"] is None


def test_a_model_can_come_from_a_pipe(warpfx):
    sound.write("in.wav", SIGNAL)
    warpfx.run("render in.wav out.wav amp model=/dev/stdin raw=on --tail none",
               stdin=json.dumps(two_arrays()).encode())
    sound.assert_same(sound.read("out.wav"), evaluate(two_arrays(), SIGNAL), -100)


def test_a_linear_models_weights_are_its_impulse_response(warpfx):
    config = {"receptive_field": 3, "bias": False}
    amp_models.write("m.nam", amp_models.file_of("Linear", config, [0.5, 0.25, -0.125]))
    assert warpfx.impulse_response("amp model=m.nam raw=on")[:, 0].tolist() == [0.5, 0.25, -0.125]


def test_size_picks_the_first_whose_max_value_is_greater(warpfx):
    models = [amp_models.linear(4), amp_models.lstm(2, 1), two_arrays(), amp_models.make("tiny")]
    amp_models.write("m.nam", amp_models.container(*models))
    for keys, index in ("size=0", 0), ("size=0.49", 1), ("size=0.5", 2), ("size=1", 3), ("", 3):
        assert_plays_as(warpfx, models[index], keys)
    amp_models.write("m.nam", models[2])
    assert_plays_as(warpfx, models[2], "size=0")
    assert not warpfx.warnings


def test_each_size_is_trimmed_by_its_own_loudness_or_else_its_containers(warpfx):
    wire = amp_models.file_of("Linear", {"receptive_field": 1, "bias": False}, [1])
    both = amp_models.container(wire | {"metadata": {"loudness": -12}}, wire | {"metadata": None})
    amp_models.write("m.nam", both | {"metadata": {"loudness": -6}})
    for size, trim_db in (0, -6), (1, -12):
        got = warpfx.impulse_response(f"amp model=m.nam size={size} --tail none")
        assert got[0, 0] == pytest.approx(sound.factor(trim_db))


@pytest.mark.parametrize("loudness, mention", [(None, "no loudness"), (-200, "cannot be right")])
def test_a_missing_or_absurd_loudness_leaves_the_level_and_says_so(warpfx, loudness, mention):
    model = amp_models.write("m.nam", two_arrays() | {"metadata": {"loudness": loudness}})
    got = warpfx.render(SIGNAL, "amp model=m.nam --tail none")
    sound.assert_same(got, evaluate(model, SIGNAL, remove_dc=True), -100)
    warpfx.said(mention)


def test_each_feature_that_is_lacking_is_refused_by_name(warpfx):
    in_array = {
        "gated": True, "gating_mode": ["none", "blended"], "bottleneck": 2, "groups_input": 3,
        "groups_input_mixin": 3, "head1x1": {"active": True}, "layer1x1": {"active": False},
        "condition_size": 2, "input_size": 2, "slimmable": {"method": "slice_channels_uniform"},
        **dict.fromkeys(FILMS, {"shift": True})}
    cases = {
        **{key: two_arrays(**{key: value}) for key, value in in_array.items()},
        **{name: two_arrays(activation=name) for name in ("Fasttanh", "Hardswish")},
        "negative_slopes": two_arrays(activation={"type": "PReLU", "negative_slopes": [1, 1, 0]}),
        "max_val": two_arrays(activation={"type": "Hardtanh", "max_val": 2}),
        "groups": two_arrays(layer1x1={"active": True, "groups": 3}),
        "head_dilation": two_arrays(head={"head_dilation": 2}),
        "head": with_config(two_arrays(), head={"channels": 4}),
        "condition_dsp": with_config(two_arrays(), condition_dsp=two_arrays()),
        "out_channels": with_config(amp_models.lstm(2, 1), out_channels=2),
        "in_channels": with_config(amp_models.linear(2), in_channels=2),
        "ConvNet": two_arrays() | {"architecture": "ConvNet"},
    }
    for name, model in cases.items():
        refuses(warpfx, model, f"'{name}'", "cannot play")
    refuses(warpfx, amp_models.container(amp_models.container(two_arrays())), "inside another")


def test_versions(warpfx):
    for version in "0.4.9", "0.8.0", "0.50.0", "1.5.0":
        refuses(warpfx, two_arrays() | {"version": version}, version, "0.5 to 0.7")
    refuses(warpfx, amp_models.container(two_arrays() | {"version": "0.8.0"}), "0.8.0")
    amp_models.write("m.nam", two_arrays() | {"version": "0.7.12"})
    assert_plays_as(warpfx, two_arrays())


def test_what_is_not_a_model(warpfx):
    sound.write("cab.wav", [1.0])
    for content, mention in [
        (b"", "empty"), (Path("cab.wav").read_bytes(), "convolve"), (b"PK\3\4\0\0", "zip"),
        (b"<html>", "not a Neural"), ([1], "not a Neural"), ({}, "no 'architecture'"),
        (json.dumps(two_arrays()).encode("utf-16"), "UTF-8"),
        ({"in_shape": [None, None, 1], "layers": []}, "AIDA-X"),
    ]:
        refuses(warpfx, content, mention)
    warpfx.refuses("check amp model=absent.nam", "absent.nam", "No such file")
    warpfx.refuses("check amp model=.", "directory")
    warpfx.refuses("check amp model=m.nam model=m.nam", "more than once")


def test_a_damaged_model(warpfx):
    good = two_arrays()
    weights, count = good["weights"], len(good["weights"])
    unordered = amp_models.container(good, good)
    unordered["config"]["submodels"].reverse()
    for content, mention in [
        (json.dumps(good).encode()[:500], "m.nam:1:500"),
        (good | {"weights": weights[1:]}, f"has {count - 1} weights"),
        (good | {"weights": weights + [0]}, f"needs {count}"),
        (amp_models.linear(4) | {"weights": [1]}, "needs 5"),
        (amp_models.lstm(1, 1) | {"weights": []}, "needs 16"),
        (good | {"weights": [0, float("nan")] + weights[2:]}, "weight 2 "),
        (good | {"weights": [1e39] + weights[1:]}, "weight 1 "),
        (good | {"weights": None}, "'weights'"),
        (good | {"version": None}, "'version'"),
        (good | {"config": 3}, "'layers'"),
        (good | {"sample_rate": 48}, "'sample_rate'"),
        (good | {"sample_rate": 44100.5}, "44100.5"),
        (amp_models.container(good | {"sample_rate": 44100}), "48000 and 44100"),
        (amp_models.container(), "'submodels'"),
        (unordered, "rising order"),
        (two_arrays(channels=4), "follows one of 4 channels"),
        (two_arrays(channels="3"), "'channels'"),
        (two_arrays(dilations=[1, 0]), "'dilations' is 0"),
        (two_arrays(dilations=[]), "'dilations'"),
        (two_arrays(kernel_sizes=[3]), "1 entries for 2 layers"),
        (two_arrays(activation=None), "'activation'"),
    ]:
        refuses(warpfx, content, mention)


def test_a_model_past_a_limit(warpfx):
    for content, mention in [
        (b'{"a":' + b"[" * 100000, "nesting"),
        (b'{"a":[' + b"{}," * 2**17, "131072 keys and lists"),
        (b'{"a":[' + b"0," * (2**21 + 1), "2097152 values"),
        (two_arrays(channels=2**40), "from 1 to 1024"),
        (two_arrays(dilations=[1] * 1024), "1025 layers"),
        (two_arrays(dilations=[2**16, 2**16]), "receptive field"),
        (amp_models.wavenet([Array(33, [2**18 - 1], [2])]), "history"),
        (amp_models.container(*[amp_models.linear(1)] * 17), "17 submodels"),
    ]:
        refuses(warpfx, content, mention)
    os.truncate("m.nam", 2**26 + 1)
    warpfx.run("check amp model=m.nam", status=1)
    warpfx.said("m.nam:", "64 MiB")


@pytest.mark.extended
def test_too_many_weights(warpfx):
    refuses(warpfx, two_arrays() | {"weights": [0] * (2**20 + 1)}, "1048577 weights")


def test_info_gives_the_gear_the_architecture_the_rate_and_the_cost(warpfx):
    """The figures are those that are published for A1 and A2."""
    gear = {"name": "Plexi", "gear_make": "Acme", "gear_model": "Lead 100", "gear_type": "amp",
            "tone_type": "crunch", "modeled_by": "Zoë", "input_level_dbu": 12.5}
    model = amp_models.container(*map(amp_models.make, ["lstm", "a1-standard", "a2-full"]))
    amp_models.write("m.NAM", model | {"metadata": gear})
    facts = warpfx.json("info m.NAM")
    assert facts.items() >= (gear | {"rate": 48000, "output_level_dbu": None}).items()
    keys = "min_size architecture layers channels receptive_field_frames multiply_adds loudness_db"
    assert facts["sizes"] == [dict(zip(keys.split(), row)) for row in [
        (pytest.approx(2 / 3), "WaveNet", 23, [8], 6347, 11776, -20),
        (pytest.approx(1 / 3), "WaveNet", 20, [16, 8], 4093, 13320, -20),
        (0, "LSTM", 1, [16], None, 4 * 16 * 17 + 16, -20)]]
    text = warpfx.text("info m.NAM")
    for part in *gear.values(), "48000 Hz", "20 layers of width 16, then 8", "1.13 GFLOP/s":
        assert str(part) in text


def test_a_files_text_is_harmless_on_a_terminal(warpfx):
    nasty = "\x1b[2J\x9b\a%s\nrate 1 Hz"
    amp_models.write("m.nam", two_arrays() | {"metadata": {"name": nasty, "gear_make": [1]}})
    assert warpfx.json("info m.nam")["name"] == nasty
    lines = warpfx.text("info m.nam").split("\n")
    assert all(line.isprintable() for line in lines) and "\\x1b[2J" in lines[1]
    assert lines[1].endswith("rate 1 Hz") and "%s" in lines[1]
    amp_models.write("m.nam", two_arrays(activation=nasty))
    warpfx.refuses("info m.nam", "\\x1b[2J")


def test_the_official_examples_that_use_more_are_refused_by_name(warpfx, amps):
    for name, feature in [("slimmable_wavenet", "slimmable"), ("wavenet_a2_max", "condition_dsp"),
                          ("wavenet_condition_dsp", "condition_dsp")]:
        warpfx.refuses(f"check amp model=amps/{name}.nam", f"'{feature}'")
    assert len(warpfx.json("info amps/slimmable_container.nam")["sizes"]) == 3
