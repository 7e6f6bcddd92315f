"""Plays for an hour on JACK, under edits from pages, MIDI, OSC and a file. Prints Markdown."""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import soundfile

from bench_jobs import RATE_HZ, BenchError
from bench_measure import resident_mib
from bench_report import hardware, print_report, progress, table
from page_bench import BLOCK_FRAMES, SERVER, jack_server

sys.path += [str(Path(__file__).resolve().parents[1] / name) for name in ("live", "cli")]
import amp_models  # noqa: E402
from page_client import Page, page_address  # noqa: E402

MINUTES, ROWS, IRS = 60, 4, 8
SPARE_MINUTES = 2  # of sound, for the last round
PAUSE_S = 0.25  # between two edits
PROGRAM_CHANGE, CONTROLLER, PEDAL = 0xC0, 0xB0, 11
ADDED = ["eq", "delay", "compressor", "gate", "deesser", "room", "reverb"]
PRESET = """chain:
  - {{effect: gain, level: -12dB}}
  - {{effect: amp, model: amp.nam}}
  - {{effect: convolve, ir: ir0.wav, normalize: loudness}}
  - {{effect: reverb, decay: {decay_s:.2f}s}}
  - {{effect: limiter}}
"""


@dataclass(frozen=True)
class Usage:
    """Of the process, at the end of a round of edits."""

    minute: float
    resident_mib: float
    threads: int
    open_files: int


class Player:
    """Makes each kind of change, and waits until a page has shown it."""

    def __init__(self, url: str, folder: Path, osc_port: int, pause_s: float) -> None:
        self.page, self.folder, self.osc_port, self.pause_s = Page(url), folder, osc_port, pause_s
        self.random = np.random.default_rng(1)

    def pause(self) -> None:
        end = time.monotonic() + self.pause_s
        self.page.wait(lambda: time.monotonic() > end)

    def do(self, action: str, **details: object) -> str:
        reply = self.page.do(action, **details)
        self.pause()
        return str(reply.get("id"))

    def await_value(self, key: str, want: float) -> None:
        self.page.wait(lambda: abs(self.page.values.get(key, {}).get("number", np.inf) - want)
                       < 1e-3)

    def use_midi(self, entry: int) -> None:
        """The FIFO is opened anew, like a controller that is plugged in again."""
        with open(self.folder / "pedal", "wb", buffering=0) as pedal:
            pedal.write(bytes([PROGRAM_CHANGE, entry]))
            self.page.wait(lambda: self.page.status["setlist_index"] == entry)
            for positions, level_db in (range(127, -1, -1), -24), (range(128), -12):
                for position in positions:
                    pedal.write(bytes([CONTROLLER, PEDAL, position]))
                    time.sleep(self.pause_s / 128)
                self.await_value("gain.level", level_db)

    def use_osc(self) -> None:
        level_db = -int(self.random.integers(1, 30))
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.sendto(b"/reverb/wet\0,i\0\0" + level_db.to_bytes(4, "big", signed=True),
                          ("127.0.0.1", self.osc_port))
        self.await_value("reverb.wet", level_db)

    def use_file(self, entry: int) -> None:
        decay_s = round(self.random.uniform(0.3, 0.9), 2)
        (self.folder / f"{entry}.yaml").write_text(PRESET.format(decay_s=decay_s))
        self.await_value("reverb.decay", decay_s)

    def use_page(self, number: int) -> None:
        for level_db in self.random.uniform(-12, 0, 60):
            self.page.do("set", key="convolve.wet", number=level_db, gesture=number)
        self.do("set", key="convolve.ir", path=self.page.item(f"ir{number % IRS}.wav"))
        added = self.do("add", effect=ADDED[number % len(ADDED)], index=2)
        self.do("move", id=added, index=3)
        self.do("remove", id=added)
        self.do("undo")
        self.do("redo")
        self.do("compare", what="saved")
        self.do("hear", side=1)
        self.do("compare", what=None)
        for action in "record", "bypass":
            self.do(action, on=True)
            self.do(action, on=False)
        for take in self.folder.glob("take-*.wav"):
            take.unlink()

    def play_round(self, number: int) -> None:
        with closing(Page(self.page.url)):
            self.use_midi(number % 2)
            self.use_osc()
            self.use_file(number % 2)
            self.use_page(number)


def write_library(folder: Path, minutes: float) -> None:
    random = np.random.default_rng(0)
    for number in range(IRS):
        frames = RATE_HZ // 4 + 2000 * number
        ir = random.uniform(-0.5, 0.5, (frames, 2)) * np.logspace(0, -3, frames)[:, None]
        soundfile.write(folder / f"ir{number}.wav", ir, RATE_HZ, "FLOAT")
    with soundfile.SoundFile(folder / "music.wav", "w", RATE_HZ, 1) as music:
        for _ in range(round(minutes) + SPARE_MINUTES):
            music.write(random.uniform(-0.25, 0.25, 60 * RATE_HZ))
    amp_models.write(folder / "amp.nam", amp_models.make("a2-lite"))
    for entry in 0, 1:
        (folder / f"{entry}.yaml").write_text(PRESET.format(decay_s=1))
    os.mkfifo(folder / "pedal")


def free_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def usage(pid: int, minute: float) -> Usage:
    threads, open_files = (len(os.listdir(f"/proc/{pid}/{name}")) for name in ("task", "fd"))
    return Usage(minute, resident_mib(pid), threads, open_files)


def play_rounds(player: Player, pid: int, minutes: float) -> Iterator[Usage]:
    started = time.monotonic()
    for number in count(1):
        player.play_round(number)
        yield (latest := usage(pid, (time.monotonic() - started) / 60))
        progress(f"soak: {latest.resident_mib:.1f} MiB at minute {latest.minute:.1f}")
        if latest.minute >= minutes and number >= ROWS:
            return


def await_page(process: subprocess.Popen[bytes], log: Path) -> str:
    while process.poll() is None:
        if "warpfx: page: " in (messages := log.read_text()):
            return page_address(messages)
        time.sleep(0.05)
    raise BenchError(f"warpfx failed: {log.read_text()}")


def soak(warpfx: Path, minutes: float, pause_s: float, folder: Path) -> tuple[list[Usage], int]:
    """What each round left in use, and the dropouts."""
    osc_port, log = free_port(), folder / "log"
    words = ("live --json --driver jack --name bench --backend cpu --play music.wav --ui "
             f"--library . --setlist 0.yaml,1.yaml --control {osc_port} --midi ./pedal "
             f"--map cc{PEDAL}=gain.level:-24dB:-12dB")
    with log.open("wb") as messages, subprocess.Popen(
            [warpfx.absolute(), *words.split()], cwd=folder, env=os.environ | SERVER,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=messages) as process:
        try:
            player = Player(await_page(process, log), folder, osc_port, pause_s)
            rounds = list(play_rounds(player, process.pid, minutes))
        finally:
            process.terminate()
        output, _ = process.communicate()
    return rounds, json.loads(output)["xruns"]


def report(warpfx: Path, minutes: float, pause_s: float, folder: Path) -> str:
    write_library(folder, minutes)
    with jack_server():
        rounds, dropouts = soak(warpfx, minutes, pause_s, folder)
    parts = [rounds[len(rounds) * i // ROWS:len(rounds) * (i + 1) // ROWS] for i in range(ROWS)]
    return "\n\n".join([
        f"Measured on {hardware()}, on JACK's dummy driver in blocks of {BLOCK_FRAMES} frames.\n"
        f"A setlist of two guitar rigs plays through {len(rounds):,} rounds of changes, with "
        f"{dropouts:,} dropouts. Each round opens a page, sends a program change, a pedal sweep "
        "and OSC, saves the preset's file, changes the IR, adds, moves and removes an effect, "
        "undoes, compares and records. Each figure is the highest after any round.",
        table(["Up to minute", "Resident MiB", "Threads", "Open files"],
              [[f"{part[-1].minute:.0f}", f"{max(each.resident_mib for each in part):.1f}",
                str(max(each.threads for each in part)),
                str(max(each.open_files for each in part))] for part in parts])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpfx", required=True, type=Path)
    parser.add_argument("--scratch", help="a folder with room for 400 MB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    minutes, pause_s = (0, 0.02) if options.quick else (MINUTES, PAUSE_S)
    print_report(lambda folder: report(options.warpfx, minutes, pause_s, folder), options.scratch)


if __name__ == "__main__":
    main()
