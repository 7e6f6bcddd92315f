"""The soak must make each of its changes, and notice a leak."""

import os

import pytest
import soak_bench

pytestmark = pytest.mark.extended


def test_every_round_is_played(build, tmp_path):
    rows = soak_bench.report(build / "warpfx", 0, 0.02, tmp_path).splitlines()[-soak_bench.ROWS:]
    assert all(float(row.split("|")[2]) > 0 for row in rows)


def test_memory_and_files_that_a_process_keeps_are_counted():
    before = soak_bench.usage(os.getpid(), 0)
    with open(__file__):
        kept = b"1" * 2**27
        after = soak_bench.usage(os.getpid(), 1)
    assert after.open_files == before.open_files + 1
    assert after.resident_mib - before.resident_mib == pytest.approx(len(kept) / 2**20, rel=0.2)
