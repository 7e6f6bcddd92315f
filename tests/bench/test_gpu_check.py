"""./dev gpu-check on the stand-in driver, in a project that takes the programs as built."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

ROOT = Path(__file__).resolve().parents[2]
NVIDIA_SMI = """#!/bin/sh
case $* in
-L) echo "GPU 0: Stand-in (UUID: GPU-1234)" ;;
*=name*) echo "Stand-in, 4096 MiB" ;;
esac
"""
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(built NONE)
file(CREATE_LINK "{build}/tests" ${{PROJECT_BINARY_DIR}}/tests SYMBOLIC)
file(CREATE_LINK "{build}/warpfx" ${{PROJECT_BINARY_DIR}}/program SYMBOLIC)
add_custom_target(warpfx cp program warpfx)
foreach(target gpu_tests make_demo residual gpu_bench)
  add_custom_target(${{target}})
endforeach()
enable_testing()
add_test(NAME mix COMMAND "{build}/tests/gpu/test_gpu_mix" cuda small)
set_tests_properties(mix PROPERTIES LABELS gpu)
"""


@pytest.fixture
def gpu_check(build, tmp_path):
    shutil.copy(ROOT / "dev", tmp_path)
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "CMakeLists.txt").write_text(PROJECT.format(build=build))
    (tmp_path / "bin").mkdir()
    for program, text in ("nvidia-smi", NVIDIA_SMI), ("nvcc", "#!/bin/sh\necho V13.0\n"):
        (tmp_path / "bin" / program).write_text(text)
        (tmp_path / "bin" / program).chmod(0o755)
    noise = np.random.default_rng(1).uniform(-0.1, 0.1, 800)
    soundfile.write(tmp_path / "noise.wav", noise, 8000)

    def run(**settings):
        env = os.environ | settings | {
            "PATH": f"{tmp_path}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}", "OUT": "",
            "LD_LIBRARY_PATH": str(build / "tests/cuda_driver"),
            "WARPFX_SOUND": "noise.wav", "WARPFX_IR": "noise.wav"}
        done = subprocess.run(["./dev", "gpu-check", "quick", "small"], cwd=tmp_path, env=env,
                              stdout=subprocess.PIPE, text=True)
        report = (tmp_path / "build/gpu-check/gpu-check.md").read_text()
        assert report == done.stdout and "GPU-1234" not in report
        return done.returncode, report

    return run


def test_one_file_has_the_machine_the_renders_the_tests_and_every_row(build, gpu_check):
    status, report = gpu_check()
    assert status == 0 and "Stand-in, 4096 MiB" in report and "the GPU tests on cuda" in report
    for effect in "convolve", "reverb", "plate", "room":
        assert f"{effect} on cuda: residual -1" in report
    usage = subprocess.run([build / "tests/bench/gpu_bench"], capture_output=True, text=True).stderr
    rows = usage.partition("rows:")[2].split()
    script = (ROOT / "scripts/gpu_check.sh").read_text()
    assert sorted(script.partition("gpu_rows=(")[2].partition(")")[0].split()) == sorted(rows)
    assert report.count("| Job |") == 1 and report.count("\n| ") > len(rows)
    assert re.search(r"all on the GPU \| as fast as torchaudio \| -1[2-9]\d", report)


def test_a_failed_smoke_test_stops_the_run(gpu_check):
    status, report = gpu_check(WFX_STANDIN_MISCOMPILE="affine")
    assert status == 1 and "**FAILED** CUDA opens" in report and "\n## " not in report


def test_a_later_failure_is_explained_and_costs_only_its_own_results(gpu_check):
    status, report = gpu_check(WFX_STANDIN_MISCOMPILE="circulate")
    assert status == 1 and "**FAILED** reverb on cuda" in report and "network.cl" in report
    assert "room on cuda: residual" in report and "\n2 failed" in report
