"""Dropouts and callback times on JACK, with five pages open and a knob turning, beside none.
Prints Markdown."""

import argparse
import fcntl
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import websocket

from bench_jobs import RATE_HZ, BenchError, Job, make_files
from bench_report import Row, hardware, print_report, progress, spread, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "live"))
from page_client import Page  # noqa: E402

BLOCK_FRAMES, IR_S, PAGES, TURNS_PER_S = 128, 3, 5, 60
CHAIN = "compressor eq convolve ir={ir} normalize=loudness delay reverb limiter"
KNOB = "eq.gain"
CASES = {"No `--ui`": None, "`--ui`, with no page open": 0,
         f"{PAGES} pages open, and a knob turning": PAGES}
COLUMNS = ["Case", "Dropouts", "Late blocks", "Median callback µs", "99th percentile",
           "99.9th percentile", "Longest", "CPU % of one core"]
SERVER = {"JACK_DEFAULT_SERVER": "warpfx-bench", "JACK_NO_START_SERVER": "1",
          "JACK_NO_AUDIO_RESERVATION": "1"}


@dataclass(frozen=True)
class Run:
    dropouts: int
    late_blocks: int
    callback_us: dict[str, float]
    cpu_percent: float


@contextmanager
def jack_server() -> Iterator[None]:
    """It keeps a card's pace, and waits for no client. Runs take turns, as they share its name."""
    env, name = os.environ | SERVER, SERVER["JACK_DEFAULT_SERVER"]
    words = f"jackd -n {name} -d dummy -r {RATE_HZ} -p {BLOCK_FRAMES}".split()
    with open(f"/dev/shm/{name}-{os.getuid()}.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with subprocess.Popen(words, env=env, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as server:
            try:
                if subprocess.run("jack_wait -w -t 10".split(), env=env,
                                  capture_output=True).returncode:
                    raise BenchError("jackd did not start")
                yield
            finally:
                server.terminate()


def turn_knob(pages: list[Page]) -> None:
    """Until warpfx ends. No time counts unless every page has seen the knob move."""
    seen: list[set[float]] = [set() for _ in pages]
    started = time.monotonic()
    try:
        for turn in range(sys.maxsize):
            time.sleep(max(0, started + turn / TURNS_PER_S - time.monotonic()))
            level = round(6 * math.sin(turn / TURNS_PER_S) + turn / 1e6, 6)
            pages[0].do("set", key=KNOB, number=level, gesture=1)
            for page, levels in zip(pages, seen):
                while page.values[KNOB]["number"] != level:
                    page.receive()
                levels.add(level)
    except (websocket.WebSocketException, ConnectionError, json.JSONDecodeError):
        if min(map(len, seen)) < (time.monotonic() - started) * TURNS_PER_S / 4:
            raise BenchError("the pages did not keep up with the knob") from None


def play(words: list[str], pages: int | None) -> Run:
    started = time.monotonic()
    with subprocess.Popen([*words, *([] if pages is None else ["--ui"])], env=os.environ | SERVER,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as process:
        assert process.stdout and process.stderr
        for line in process.stderr if pages else []:
            if line.startswith("warpfx: page: "):
                turn_knob([Page(line.split()[-1]) for _ in range(pages or 0)])
        output, messages = process.stdout.read(), process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise BenchError(f"warpfx failed: {messages}")
    result = json.loads(output)
    return Run(result["xruns"], result["late_blocks"], result["callback_us"],
               100 * (usage.ru_utime + usage.ru_stime) / (time.monotonic() - started))


def row(case: str, runs: list[Run]) -> Row:
    return [case, str(sum(run.dropouts for run in runs)), str(sum(run.late_blocks for run in runs)),
            *(spread([run.callback_us[name] for run in runs], 0)
              for name in ["median", "p99", "p999", "max"]),
            f"{median(run.cpu_percent for run in runs):.1f}"]


def report(warpfx: Path, seconds: float, rounds: int, folder: Path) -> str:
    files = make_files(Job("page", 2, seconds, min(IR_S, seconds)), folder)
    words = [str(warpfx), *"live --quiet --json --driver jack --name bench --backend cpu".split(),
             "--play", str(files.input), "--duration", f"{seconds}s",
             *(word.format(ir=files.ir) for word in CHAIN.split())]
    runs: dict[str, list[Run]] = {case: [] for case in CASES}
    with jack_server():
        for number in range(rounds):
            progress(f"page: round {number + 1} of {rounds}")
            for case, pages in CASES.items():
                runs[case].append(play(words, pages))
    is_real_time = not subprocess.run("chrt --fifo 1 true".split(), capture_output=True).returncode
    return "\n\n".join([
        f"Measured on {hardware()}, in stereo on JACK's dummy driver,\n"
        f"with{'' if is_real_time else 'out'} real-time priority. A callback of "
        f"{BLOCK_FRAMES} frames has {1e6 * BLOCK_FRAMES / RATE_HZ:,.0f} µs. The chain is\n"
        f"`{CHAIN.format(ir='IR')}`, with a {IR_S} s IR.\nThe pages are WebSocket clients on the "
        f"same machine, and one sets `{KNOB}` {TURNS_PER_S} times a second.\nEach case has "
        f"{rounds} runs of {seconds:g} s. Counts are their sums, and times their median and range.",
        table(COLUMNS, [row(case, runs[case]) for case in CASES])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpfx", required=True, type=Path)
    parser.add_argument("--scratch", help="a folder with room for 10 MB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    seconds, rounds = (1, 1) if options.quick else (4, 3)
    print_report(lambda folder: report(options.warpfx, seconds, rounds, folder), options.scratch)


if __name__ == "__main__":
    main()
