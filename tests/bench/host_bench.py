"""Times the host's work for a live block, on a CUDA driver that does nothing. Prints Markdown.

The work is bound by memory: the callback checks the input, copies it to the ring and copies the
result out, 1 MiB each. A real GPU's download would leave that result out of the cache, and its
driver's calls take time.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path
from statistics import median

from bench_jobs import BenchError
from bench_report import Row, hardware, print_report, progress, spread, table

PERIOD_US = 1e6 * 64 / 48000
# Long enough for three tiers. A longer one would cost the host no more.
FILTER = "--backend cuda --latency-budget 1.34ms --ir-length 0.3s"
COLUMNS = ["Callbacks", "CPU µs a block", "Empty chain µs", "Ratio"]


def cpu_us(warpfx: Path, words: str, env: dict[str, str]) -> float:
    """For a block, on all threads."""
    done = subprocess.run([warpfx, "bench", "--json", "--quiet", "--block", "64", *words.split()],
                          capture_output=True, text=True, env=env)
    if done.returncode:
        raise BenchError(done.stderr)
    return PERIOD_US * float(json.loads(done.stdout)["cpu_seconds_per_second"])


def row(warpfx: Path, name: str, options: str, runs: int, env: dict[str, str]) -> Row:
    progress(f"host: {name}")
    filter_us, empty_us = zip(*([cpu_us(warpfx, f"{options} {chain}", env)
                                 for chain in (FILTER, "--backend cpu")] for _ in range(runs)))
    return [name, spread(filter_us, 0), spread(empty_us, 0),
            f"{median(filter_us) / median(empty_us):.1f}"]


def report(warpfx: Path, standin: Path, scratch: Path, quick: bool) -> str:
    channels, seconds, runs = (64, 0.05, 1) if quick else (4096, 2, 5)
    env = {**os.environ, "LD_LIBRARY_PATH": str(standin), "XDG_CACHE_HOME": str(scratch)}
    # The kernels must pass their self-tests, and so run, once.
    cpu_us(warpfx, f"{FILTER} --duration 1ms", env)
    env["WFX_STANDIN_IDLE"] = "1"
    options = f"--channels {channels} --duration {seconds}s"
    return "\n\n".join([
        f"Measured on {hardware()}, with {channels:,} channels at 48 kHz and 64 frames.",
        table(COLUMNS, [row(warpfx, "Back to back", options, runs, env),
                        row(warpfx, "Paced", f"{options} --paced", runs, env)])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpfx", required=True, type=Path)
    parser.add_argument("--standin", required=True, type=Path, help="the folder of libcuda.so.1")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    print_report(lambda scratch: report(options.warpfx, options.standin, scratch, options.quick),
                 None)


if __name__ == "__main__":
    main()
