"""`amp` under a GPU back end: through the engine, and on the stand-in driver."""

import re
from pathlib import Path

import pytest

import amp_models
import rates
import sound


@pytest.fixture(autouse=True)
def model(warpfx):
    amp_models.write("amp.nam", amp_models.make("tiny"))


def placed(warpfx, words):
    return [effect["backend"] for effect in warpfx.json(f"check {words}")["effects"]]


@pytest.mark.parametrize("options, rate", [("", 48000), ("--block 77", 48000), ("", 44100)])
def test_a_render_matches_the_reference(warpfx, options, rate):
    sound.write("in.wav", sound.noise(1500, 2), rate)
    job = f"amp model=amp.nam input=6dB gain --tail 10ms --format double {options}"
    warpfx.run(f"render in.wav want.wav {job} --backend reference")
    warpfx.run(f"render in.wav got.wav {job} --backend cuda")
    sound.assert_same(sound.read("got.wav"), sound.read("want.wav"), -100)
    assert placed(warpfx, f"amp model=amp.nam --rate {rate} --backend cuda") == ["cuda"]


@pytest.mark.parametrize("live", ["", "--latency-budget 5ms"])
def test_what_has_no_kernels_stays_on_the_cpu(warpfx, live):
    amp_models.write("lstm.nam", amp_models.make("lstm"))
    amp_models.write("long.nam", amp_models.linear(60000))
    for name in "lstm", "long":
        chain = f"amp model={name}.nam amp model=amp.nam"
        assert placed(warpfx, f"{chain} --backend cuda {live}") == ["cpu", "cuda"]


def test_an_lstm_plays_whatever_the_driver_makes_of_the_kernels(warpfx):
    amp_models.write("lstm.nam", amp_models.make("lstm"))
    warpfx.env["WFX_STANDIN_MISCOMPILE"] = "run_steps"
    signal, job = sound.noise(500), "amp model=lstm.nam --tail 0s"
    sound.assert_same(warpfx.render(signal, f"{job} --backend cuda"),
                      warpfx.render(signal, f"{job} --backend cpu"))


def test_a_live_block_is_one_graph_of_two_kernels(warpfx):
    job = "amp model=amp.nam --backend cuda --block 64 --channels 3 --latency-budget 1.34ms"
    warpfx.run(f"check {job}")  # for the self-tests
    warpfx.env["WFX_STANDIN_LOG"] = "driver.log"
    warpfx.run(f"bench {job} --duration 30ms")
    counts = {name: int(count)
              for name, count in re.findall(r"(\w+)=(\d+)", Path("driver.log").read_text())}
    assert counts["instantiations"] == 1 and counts["graph_launches"] > 1, counts
    assert counts["node_updates"] == 2 * (counts["graph_launches"] - 1), counts


def test_auto_gives_a_gpu_only_what_the_cpu_cannot_play(warpfx):
    amp_models.write("a2.nam", amp_models.make("a2-full"))
    warpfx.env["OCL_ICD_VENDORS"] = "none"
    rates.plant(warpfx)
    live = "--block 64 --latency-budget 1.34ms"
    assert placed(warpfx, f"amp model=a2.nam --channels 1000 {live}") == ["cuda"]
    assert placed(warpfx, f"amp model=a2.nam --channels 1 {live}") == ["cpu"]
