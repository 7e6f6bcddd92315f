"""A driver that miscompiles is refused before it makes any sound."""

import re
from pathlib import Path

import pytest

import amp_models
import rates
import sound

KERNELS = Path(__file__).resolve().parents[2] / "kernels/gpu"
CHAINS = {"convolver": "convolve ir=ir.wav", "mix": "gain", "modal": "plate modes=100",
          "network": "reverb", "room": "room", "turn": "binaural",
          "wavenet": "amp model=amp.nam"}


def kernels_of(program):
    text = "".join(file.read_text() for file in KERNELS.glob(f"{program}*"))
    return re.findall(r"^(?:KERNEL\S*\s+void |\w+_KERNEL\()(\w+)", text, re.MULTILINE)


@pytest.fixture(autouse=True)
def files(warpfx):
    Path("vendors").mkdir()
    warpfx.env["OCL_ICD_VENDORS"] = "vendors"
    sound.write("in.wav", sound.noise(100, 2))
    sound.write("ir.wav", sound.noise(10))
    amp_models.write("amp.nam", amp_models.make("tiny"))


def test_the_chains_here_reach_every_program():
    assert {file.stem for file in KERNELS.glob("*.cl")} == set(CHAINS)
    assert all(len(kernels_of(program)) >= 2 for program in CHAINS)


@pytest.mark.parametrize("program, kernel", [
    (program, kernel) for program in CHAINS for kernel in kernels_of(program)])
def test_a_fault_in_any_kernel_is_refused_by_name(warpfx, program, kernel):
    warpfx.env["WFX_STANDIN_MISCOMPILE"] = kernel
    warpfx.refuses(f"render in.wav out.wav {CHAINS[program]} --backend cuda", "Stand-in GPU 0",
                   "with cuda driver", f"{program}.cl", "--backend cpu")


@pytest.mark.parametrize("line", [
    "check reverb --backend cuda", "bench reverb --backend cuda",
    "render in.wav out.wav group backend=cuda reverb end",
    "render in.wav out.wav group backend=cpu reverb backend=cuda end",
])
def test_every_way_onto_a_gpu_is_guarded_each_time(warpfx, line):
    warpfx.env["WFX_STANDIN_MISCOMPILE"] = "circulate"
    for _ in range(2):
        warpfx.refuses(line, "network.cl")


def test_a_batch_writes_no_wrong_sound(warpfx):
    warpfx.env["WFX_STANDIN_MISCOMPILE"] = "circulate"
    warpfx.run("batch --out-dir out in.wav reverb --backend cuda", status=1)
    warpfx.said("network.cl")
    assert not list(Path("out").glob("*.wav"))


def test_a_fault_in_one_program_leaves_the_others_in_use(warpfx):
    warpfx.env["WFX_STANDIN_MISCOMPILE"] = "circulate"
    got = warpfx.render([1.0], "convolve ir=ir.wav --backend cuda")
    sound.assert_same(got, sound.read("ir.wav"))


def test_auto_passes_over_it_and_says_why(warpfx):
    rates.plant(warpfx)
    warpfx.env["WFX_STANDIN_MISCOMPILE"] = "multiply_tiles"
    choice = rates.choice_for_a_heavy_job(warpfx)
    assert "back end: cpu" in choice and "fails the test of convolver.cl" in choice


def test_live_auto_passes_over_it_too(warpfx):
    rates.plant(warpfx)
    warpfx.env["WFX_STANDIN_MISCOMPILE"] = "ring_many"
    warpfx.refuses("check --rate 768kHz --latency-budget 10ms --threads 2 --channels 16 plate",
                   "the chain needs about", "fails the test of modal.cl")


def test_a_pass_is_remembered_for_that_driver_and_source(warpfx):
    def tests_again():
        Path("driver.log").unlink(missing_ok=True)
        warpfx.run("check reverb --backend cuda")
        return " launches=0 " not in Path("driver.log").read_text()

    warpfx.env["WFX_STANDIN_LOG"] = "driver.log"
    assert tests_again() and not tests_again()
    [record] = Path(warpfx.env["XDG_CACHE_HOME"]).glob("warpfx/self-tests/network.cl/*")
    record.write_text(record.read_text().replace("circulate", "circulatE"))
    assert tests_again() and not tests_again()
    warpfx.env["WFX_STANDIN_VERSION"] = "99000"
    assert tests_again() and not tests_again()
    warpfx.env["CUDA_FORCE_PTX_JIT"] = "1"
    assert tests_again() == (warpfx.build / "gpu/network.cuda12.ptx").exists()
