"""Runs instruction_cases.py on libcuda.so.1: test_instructions.py PTX [TRANSLATION]

With the library TRANSLATION, this tests the stand-in. On a GPU, it tests the cases themselves.
"""

from __future__ import annotations

import ctypes
import math
import os
import sys
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_void_p
from fractions import Fraction
from pathlib import Path
from typing import Any

from instruction_cases import ROUNDINGS, SLOTS, Case, all_cases
from ptx_numbers import FORMATS, decode, encode, round_to, wrap

EXIT_SKIPPED = 77
RECORD_BYTES = 8 * SLOTS
WARP_LANES = 32


class Gpu:
    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.module, context = c_void_p(), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, function: str, *arguments: Any) -> None:
        result = self.driver[function](*arguments)
        if result:
            raise OSError(f"{function} gave error {result}")

    def run(self, kernel: str, records: bytes) -> bytes:
        """With a thread for each record."""
        function, memory, size = c_void_p(), c_void_p(), c_size_t(len(records))
        results = ctypes.create_string_buffer(len(records))
        grid = len(records) // RECORD_BYTES // WARP_LANES, 1, 1, WARP_LANES, 1, 1
        arguments = (c_void_p * 2)(ctypes.addressof(memory), None)
        self.call("cuModuleGetFunction", byref(function), self.module, kernel.encode())
        self.call("cuMemAlloc_v2", byref(memory), size)
        self.call("cuMemcpyHtoD_v2", memory, records, size)
        self.call("cuLaunchKernel", function, *grid, 0, None, arguments, None)
        self.call("cuMemcpyDtoH_v2", results, memory, size)
        self.call("cuMemFree_v2", memory)
        return results.raw


def matches(case: Case, got: Any, want: Any) -> bool:
    type = case.signature.split()[0]
    if type not in FORMATS:
        return bool(got == wrap(want, type))
    if isinstance(want, Fraction):
        [mode] = set(case.ptx.split(".")) & set(ROUNDINGS) or {"rn"}
        return bool(got == round_to(want, type, mode))
    if case.tolerance:
        return math.isclose(got, want, rel_tol=case.tolerance)
    return math.isnan(got) if math.isnan(want) else encode(got, type) == encode(want, type)


def mistakes(gpu: Gpu, kernel: str, case: Case) -> Iterator[str]:
    result_type, *source_types = case.signature.split()
    rows = case.operands()
    rows += rows[-1:] * (-len(rows) % WARP_LANES)
    records = gpu.run(kernel, b"".join(
        b"".join(map(encode, row, source_types)).ljust(RECORD_BYTES, b"\xa5") for row in rows))
    wanted = {index: want for index, row in enumerate(rows)
              if (want := case.expected(*row)) is not None}
    if not wanted:
        yield "has no result to check"
    for index, want in wanted.items():
        end = (index + 1) * RECORD_BYTES
        got = decode(records[end - 8:end], result_type)
        if not matches(case, got, want):
            yield f"of {rows[index]} gave {got}, not {str(want)[:60]}"


def main(ptx: str, translation: str = "") -> int:
    if translation:
        ctypes.CDLL(translation)
    try:
        gpu = Gpu()
    except OSError as error:
        print(f"no GPU: {error}")
        return 1 if translation or "WFX_REQUIRE_GPU" in os.environ else EXIT_SKIPPED
    gpu.call("cuModuleLoadData", byref(gpu.module), Path(ptx).read_bytes())
    cases = list(all_cases())
    failures = [f"{case.ptx} {mistake}" for index, case in enumerate(cases)
                if (mistake := next(mistakes(gpu, f"case{index}", case), None))]
    gpu.call("cuModuleUnload", gpu.module)
    gpu.call("cuDevicePrimaryCtxRelease_v2", 0)
    print(*failures, f"{len(failures)} of {len(cases)} cases failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
