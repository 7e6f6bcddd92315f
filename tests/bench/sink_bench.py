"""The CPU time of a whole PipeWire sink, beside PipeWire's own convolver. Prints Markdown."""

import argparse
import json
import re
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import correlate, fftconvolve

from bench_jobs import RATE_HZ, BenchError
from bench_report import Headline, hardware, headlines, print_report, progress, spread, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "live"))
from pipewire_server import PipeWire  # noqa: E402

QUANTUM, IR_S = 256, 3
WORST_RESIDUAL_DB = -100
CHECKS = 6  # a take with a dropout says nothing of the sink


def filter_chain(ir: Path) -> str:
    """The configuration of a process that is only that convolver."""
    ends = {"audio.position": ["FL", "FR"]}
    nodes = [{"type": "builtin", "label": "convolver", "name": f"c{channel}",
              "config": {"filename": str(ir), "channel": channel}} for channel in range(2)]
    modules = [{"name": f"libpipewire-module-{name}"}
               for name in ["protocol-native", "client-node", "adapter"]]
    return json.dumps({
        "context.properties": {"support.dbus": False, "log.level": 0},
        "context.spa-libs": {"audio.convert.*": "audioconvert/libspa-audioconvert",
                             "support.*": "support/libspa-support"},
        "context.modules": [*modules, {"name": "libpipewire-module-filter-chain", "args": {
            "filter.graph": {"nodes": nodes, "inputs": ["c0:In", "c1:In"],
                             "outputs": ["c0:Out", "c1:Out"]},
            "capture.props": {**ends, "node.name": "peer", "media.class": "Audio/Sink"},
            "playback.props": {**ends, "node.name": "peer.out", "node.passive": True}}}]})


def cpu_s(pid: int) -> float:
    """Of all its threads, to the nanosecond."""
    return 1e-9 * sum(int(task.read_text().split()[0])
                      for task in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def write_noise(path: Path, seconds: float, peak: float) -> NDArray[np.float64]:
    samples = np.random.default_rng(1).uniform(-peak, peak, (round(seconds * RATE_HZ), 2))
    soundfile.write(path, samples, RATE_HZ, "FLOAT")
    return samples.astype(np.float32).astype(np.float64)


def check(server: PipeWire, sink: str, ir: NDArray[np.float64], folder: Path) -> None:
    """No time counts unless the sink plays the whole convolution."""
    path = folder / "check.wav"
    signal = write_noise(path, 0.1, 0.25)
    soundfile.write(path, np.pad(signal, [(RATE_HZ // 4, len(ir) + RATE_HZ // 4), (0, 0)]),
                    RATE_HZ, "FLOAT")
    want = fftconvolve(signal, ir, axes=0)
    server.force("quantum", 2048)
    for _ in range(CHECKS):
        recorder = server.record(folder / "heard.wav", "speakers")
        server.play(path, sink).wait()
        server.end(recorder)
        heard = np.pad(soundfile.read(folder / "heard.wav")[0], [(0, len(want)), (0, 0)])
        start = int(np.argmax(correlate(heard[:, 0], want[:, 0], "valid")))
        error = np.linalg.norm(heard[start:start + len(want)] - want) / np.linalg.norm(want)
        if error <= 10 ** (WORST_RESIDUAL_DB / 20):
            return
    raise BenchError(f"the sink '{sink}' does not play the convolution")


def load(server: PipeWire, sink: str, pid: int, music: Path, seconds: float) -> float:
    player = server.play(music, sink)
    server.wait(lambda: server.targets("pw-play") == {sink}, f"pw-play to reach {sink}")
    time.sleep(seconds / 10)
    start_cpu_s, start_s = cpu_s(pid), time.monotonic()
    time.sleep(seconds)
    share = (cpu_s(pid) - start_cpu_s) / (time.monotonic() - start_s)
    server.end(player)
    return share


def measure(server: PipeWire, warpfx: Path, quick: bool, folder: Path) -> dict[str, list[float]]:
    runs, seconds, ir_s = (1, 0.2, 0.1) if quick else (3, 2.0, IR_S)
    ir = write_noise(folder / "ir.wav", ir_s, (ir_s * RATE_HZ) ** -0.5)
    write_noise(folder / "music.wav", 2 * seconds + 10, 0.25)
    (folder / "peer.conf").write_text(filter_chain(folder / "ir.wav"))
    commands: dict[str, list[str | Path]] = {
        "warpfx": [warpfx, "live", "--quiet", "--sink", "convolve", f"ir={folder / 'ir.wav'}"],
        "peer": ["pipewire", "-c", folder / "peer.conf"],
        "plain": ["pw-loopback", "--capture-props", "media.class=Audio/Sink node.name=plain",
                  "--playback-props", "node.passive=true node.name=plain.out"]}
    loads: dict[str, list[float]] = {sink: [] for sink in commands}
    server.plug("speakers")
    # They take turns, and only one exists at a time, since a device runs all that feed it.
    for run in range(runs):
        for sink, command in commands.items():
            progress(f"sink: {sink}, run {run + 1} of {runs}")
            process = server.start(*command)
            server.wait(lambda: server.targets(f"{sink}.out") == {"speakers"}, sink)
            if run == 0 and sink != "plain":
                check(server, sink, ir, folder)
            server.force("quantum", QUANTUM)
            loads[sink].append(load(server, sink, process.pid, folder / "music.wav", seconds))
            server.end(process)
    return loads


def report(warpfx: Path, quick: bool, folder: Path) -> str:
    server = PipeWire()
    try:
        server.run()
        peer = "PipeWire " + re.findall(r"\d+\.[\d.]+", server.ask("pipewire", "--version"))[0]
        loads = measure(server, warpfx, quick, folder.absolute())
    except TimeoutError as error:
        raise BenchError(str(error)) from error
    finally:
        server.stop()
    ratio = median(loads["peer"]) / median(loads["warpfx"])
    shares = {sink: spread([100 * each for each in loads[sink]], 2) for sink in loads}
    return "\n\n".join([
        f"Measured on {hardware()}: medians of {len(loads['peer'])} runs.\nEach is a whole "
        f"process, as a stereo sink with a {IR_S} s IR at 48 kHz and a quantum of {QUANTUM}, "
        "fed by `pw-play`.",
        table(["Sink", "% of one core (range)", "The peer's, over that"], [
            ["`warpfx live --sink`", shares["warpfx"], f"{ratio:.2f}"],
            [f"{peer}, its `convolver`", shares["peer"], ""],
            ["`pw-loopback`, which only passes the sound on", shares["plain"],
             f"{median(loads['peer']) / median(loads['plain']):.2f}"]]),
        headlines([Headline(f"A PipeWire sink, stereo, {IR_S} s IR: CPU time", peer, ratio)])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpfx", required=True, type=Path)
    parser.add_argument("--scratch", help="a folder with room for 20 MB")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    print_report(lambda folder: report(options.warpfx, options.quick, folder), options.scratch)


if __name__ == "__main__":
    main()
