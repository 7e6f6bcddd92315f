"""`list backends` says what would make each GPU work, on a PCI bus that the test makes up."""

import json
import os
from pathlib import Path

import pytest

from program import WITH_OWN_MOUNTS

AMD, INTEL, NVIDIA = 0x1002, 0x8086, 0x10de
DISPLAY, AUDIO = 0x030000, 0x040300
ADDRESS = "0000:03:00.0"
# Without this capability, permissions bind root too.
MOUNTS = ('mount --bind pci /sys/bus/pci/devices && mount --rbind dev /dev && '
          'exec setpriv --bounding-set=-dac_override "$@"')


def plug_in(vendor, driver, node_mode=0o666, kind=DISPLAY):
    folder = Path("pci", ADDRESS)
    folder.mkdir(parents=True)
    (folder / "vendor").write_text(f"{vendor:#06x}\n")
    (folder / "class").write_text(f"{kind:#08x}\n")
    Path("dev/dri").mkdir(parents=True)
    if driver:
        (folder / "driver").symlink_to(f"../../bus/pci/drivers/{driver}")
        (folder / "drm/renderD128").mkdir(parents=True)
    if node_mode is not None:
        Path("dev/dri/renderD128").touch()
        Path("dev/dri/renderD128").chmod(node_mode)


def listing(warpfx, flags=""):
    warpfx.run(f"list backends {flags}", wrapper=[*WITH_OWN_MOUNTS, MOUNTS, "sh"])
    return warpfx.output.decode()


@pytest.fixture(autouse=True)
def no_opencl(warpfx):
    os.mkdir("vendors")
    warpfx.env["OCL_ICD_VENDORS"] = "vendors"
    warpfx.env.pop("RUSTICL_ENABLE", None)


@pytest.mark.parametrize("vendor, driver, node_mode, name, advice", [
    (AMD, "amdgpu", 0o666, "AMD", "mesa-opencl-icd"),
    (INTEL, "i915", 0o666, "Intel", "mesa-opencl-icd"),
    (AMD, None, None, "AMD", "firmware-amd-graphics"),
    (AMD, "amdgpu", 0o000, "AMD", "join the group render"),
    (INTEL, "xe", None, "Intel", "a container must be given it"),
    (AMD, "vfio-pci", None, "AMD", "virtual machine"),
    (NVIDIA, "nouveau", 0o666, "NVIDIA", "install NVIDIA's driver"),
    (NVIDIA, None, None, "NVIDIA", "install NVIDIA's driver"),
])
def test_each_cause_has_its_advice(warpfx, vendor, driver, node_mode, name, advice):
    plug_in(vendor, driver, node_mode)
    [line] = [line for line in listing(warpfx).splitlines() if ADDRESS in line]
    assert f"{name} GPU at {ADDRESS}" in line and advice in line
    rows = json.loads(listing(warpfx, "--json"))["backends"]
    [gpu] = rows[0 if vendor == NVIDIA else 1]["absent"]
    assert (gpu["vendor"], gpu["pci_address"]) == (name, ADDRESS) and advice in gpu["advice"]


def test_a_setting_that_hides_the_gpu_is_named(warpfx):
    plug_in(AMD, "amdgpu")
    warpfx.env["RUSTICL_ENABLE"] = "iris"
    assert "RUSTICL_ENABLE leaves out radeonsi" in listing(warpfx)


def test_an_nvidia_gpu_is_absent_only_while_cuda_lacks_it(warpfx):
    plug_in(NVIDIA, "nvidia")
    assert ADDRESS not in listing(warpfx)
    warpfx.env["WFX_STANDIN_FAIL_AT"] = "1"
    assert "libcuda1" in listing(warpfx)


def test_a_gpus_sound_output_is_no_gpu(warpfx):
    plug_in(AMD, "snd_hda_intel", kind=AUDIO)
    assert ADDRESS not in listing(warpfx)


def test_a_device_that_cannot_run_the_kernels_is_not_listed_as_available(warpfx):
    warpfx.env.update(OCL_ICD_VENDORS="pocl.icd", POCL_MAX_WORK_GROUP_SIZE="32")
    row = warpfx.json("list backends")["backends"][1]
    problem = row["devices"][0]["problem"]
    assert not row["available"] and "groups of 32" in problem and "update its driver" in problem
    assert problem in warpfx.text("list backends")
    warpfx.refuses("check gain --backend opencl", problem)
