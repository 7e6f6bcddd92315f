"""Times a plugin's live block in its sandbox, beside host.sandbox=off. Prints Markdown."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import median

from bench_jobs import BenchError
from bench_report import Row, hardware, print_report, progress, spread, table

PLUGIN = "ladspa file=amp label=amp_stereo"  # of ladspa-sdk: a gain, so the rest is the host's
COLUMNS = ["Callbacks", "`host.sandbox=off` µs", "Sandboxed µs", "99th percentile µs", "Late",
           "Cost µs"]


def run(warpfx: Path, words: str) -> tuple[float, float, int]:
    """The median and the 99th percentile of a block's time, and the late blocks."""
    done = subprocess.run([warpfx, "bench", "--json", "--quiet", "--block", "64", *words.split()],
                          capture_output=True, text=True)
    if done.returncode or done.stderr:
        raise BenchError(done.stderr)
    result = json.loads(done.stdout)
    if result["added_latency_frames"]:
        raise BenchError("the plugin has added latency")
    return result["block_us"]["median"], result["block_us"]["p99"], result["late_blocks"]


def row(warpfx: Path, name: str, options: str, runs: int) -> Row:
    progress(f"sandbox: {name}")
    pairs = [[run(warpfx, f"{options} {PLUGIN} host.sandbox={state}") for state in ("off", "on")]
             for _ in range(runs)]
    off_us, on_us = ([pair[side][0] for pair in pairs] for side in (0, 1))
    cost_us = median(on_us) - median(off_us)
    return [name, spread(off_us, 1), spread(on_us, 1),
            f"{median(on[1] for _, on in pairs):.1f}", str(sum(on[2] for _, on in pairs)),
            f"{cost_us:.1f}"]


def report(warpfx: Path, quick: bool) -> str:
    seconds, runs = (0.05, 1) if quick else (2, 5)
    return "\n\n".join([
        f"Measured on {hardware()}, in stereo at 48 kHz and 64 frames.\nEach is the median time of "
        f"a callback in `warpfx bench {PLUGIN}`, over {runs} runs of {seconds:g} s.",
        table(COLUMNS, [row(warpfx, "Back to back", f"--duration {seconds}s", runs),
                        row(warpfx, "Paced", f"--duration {seconds}s --paced", runs)])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpfx", required=True, type=Path)
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    print_report(lambda _: report(options.warpfx, options.quick), None)


if __name__ == "__main__":
    main()
