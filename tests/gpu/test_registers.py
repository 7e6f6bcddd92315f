"""test_registers.py NVCC FOLDER

Assembles the PTX of every program in kernels/gpu, both nvcc's and NVRTC's, for a desktop GPU and
for an H100. No kernel may spill, or take so many registers that a multiprocessor holds fewer than
512 threads.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ARCHITECTURES = ("sm_86", "sm_90")
MOST_REGISTERS = 128
PROGRAMS = [file.stem for file in (Path(__file__).parents[2] / "kernels/gpu").glob("*.cl")]
REPORT = re.compile(r"properties for (\w+).*?(\d+) bytes spill stores.*?Used (\d+) registers",
                    re.DOTALL)


def faults_of(nvcc, ptx, architecture):
    with tempfile.NamedTemporaryFile(suffix=".cubin") as cubin:
        log = subprocess.run(
            [nvcc, "-cubin", f"-arch={architecture}", "-Xptxas=-v", ptx, "-o", cubin.name],
            check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    kernels = REPORT.findall(log)
    assert len(kernels) == ptx.read_text().count(".entry "), log
    return [f"{ptx.name} on {architecture}: {name} has {registers} registers, and spills "
            f"{spilled} bytes"
            for name, spilled, registers in kernels
            if int(registers) > MOST_REGISTERS or int(spilled)]


def main(nvcc, folder):
    files = [Path(folder, f"{program}.ptx") for program in PROGRAMS]
    files += filter(Path.exists, [file.with_suffix(".cuda12.ptx") for file in files])
    faults = [fault for ptx in files for architecture in ARCHITECTURES
              for fault in faults_of(nvcc, ptx, architecture)]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
