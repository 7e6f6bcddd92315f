"""The CPU time of 16 LV2 convolvers, ours and others', in one host. Prints Markdown."""

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
from scipy.signal import fftconvolve

from bench_jobs import RATE_HZ, BenchError
from bench_report import Headline, hardware, headlines, print_report, progress, spread, table

sys.path.append(str(Path(__file__).resolve().parents[1] / "lv2"))
from scripted_host import ScriptedHost, Signal  # noqa: E402

TRACKS, IR_S, BLOCKS = 16, 3, [64, 256, 1024]
WORST_RESIDUAL_DB = -80  # LSP reaches about -88
TAKES = 4  # one with a dropout says nothing of the plugin
X42 = "http://gareus.org/oss/lv2/zeroconvolv#"
LSP = "http://lsp-plug.in/plugins/lv2/impulse_responses_stereo"


def add_warpfx(ir: Path) -> str:
    return f"add urn:warpfx:convolve; activate; choose urn:warpfx:ir '{ir}'; settle"


def add_x42(ir: Path) -> str:
    state = ir.with_suffix(".ttl")
    state.write_text(f"<> <http://lv2plug.in/ns/lv2core#appliesTo> <{X42}Stereo> ;\n"
                     f"<http://lv2plug.in/ns/ext/state#state> [ <{X42}ir> <{ir.as_uri()}> ] .")
    return f"worker; add {X42}Stereo; restore '{state}'; activate"


def add_lsp(ir: Path) -> str:
    return f"add {LSP}; set dry 0; set cs_l 1; set cs_r 2; activate; choose {LSP}/ports#ifn0 '{ir}'"


@dataclass(frozen=True)
class Plugin:
    name: str
    add: Callable[[Path], str]  # the host's commands that put one on a track
    latency_port: str


PLUGINS = [Plugin("warpfx", add_warpfx, "latency"), Plugin("x42 zeroconvo", add_x42, "latency"),
           Plugin("LSP Impulse Responses", add_lsp, "out_latency")]


@dataclass(frozen=True)
class Job:
    irs: list[Path]
    lead_in_frames: int  # of silence, in which the plugins load and fade in
    signal: Signal
    want: Signal  # the sum of the tracks


def make_job(quick: bool, folder: Path) -> Job:
    """Each track has an IR of its own, so that none can share another's memory."""
    tracks, ir_s, seconds = (2, 0.1, 0.2) if quick else (TRACKS, IR_S, 2 * IR_S)
    random = np.random.default_rng(1)
    irs = random.uniform(-0.01, 0.01, (tracks, round(ir_s * RATE_HZ), 2)).astype(np.float32)
    paths = [folder.absolute() / f"ir{track}.wav" for track in range(tracks)]
    for path, ir in zip(paths, irs):
        soundfile.write(path, ir, RATE_HZ, "FLOAT")
    signal = random.uniform(-0.25, 0.25, (round(seconds * RATE_HZ) // 2048 * 2048, 2))
    want = fftconvolve(signal, irs.sum(axis=0, dtype=np.float64), axes=0)[:len(signal)]
    return Job(paths, 48 * 1024, signal, want)


def measure(host: ScriptedHost, plugin: Plugin, job: Job, block: int) -> tuple[float, int] | None:
    """The share of a core and the latency, or None unless it played the whole convolution.

    Only the second half counts, as warpfx spends less until the sound has filled its IR.
    """
    half = len(job.signal) // 2
    out = host.play(np.pad(job.signal, [(job.lead_in_frames, 0), (0, 0)]), f"""
        nominal {block}; max {block}; blocks {block}; paced
        {"; ".join(plugin.add(ir) for ir in job.irs)}
        priority; run {job.lead_in_frames}; run {half}; cpu; run {half}; cpu
        print {plugin.latency_port}""")
    latency = int(host.numbers(plugin.latency_port)[0])
    heard = out[job.lead_in_frames + latency:]
    error = np.linalg.norm(heard - job.want[:len(heard)]) / np.linalg.norm(job.want)
    before_s, after_s = host.numbers("cpu")
    share = (after_s - before_s) * RATE_HZ / half
    return (share, latency) if error <= 10 ** (WORST_RESIDUAL_DB / 20) else None


def good_take(host: ScriptedHost, plugin: Plugin, job: Job, block: int) -> tuple[float, int]:
    for _ in range(TAKES):
        if result := measure(host, plugin, job, block):
            return result
    raise BenchError(f"{plugin.name} does not play the convolution in blocks of {block}")


def report(build: Path, quick: bool, folder: Path, blocks: list[int]) -> str:
    path = f"{build.absolute() / 'lv2'}:/usr/lib/lv2"
    host = ScriptedHost(build, os.environ | {"LV2_PATH": path}, folder)
    job, runs = make_job(quick, folder), 1 if quick else 3
    rows, summary = [], []
    for block in blocks:
        takes: dict[str, list[tuple[float, int]]] = {plugin.name: [] for plugin in PLUGINS}
        for run in range(runs):
            progress(f"daw: blocks of {block}, run {run + 1} of {runs}")
            for plugin in PLUGINS:
                takes[plugin.name].append(good_take(host, plugin, job, block))
        shares = {name: [100 * share for share, _ in each] for name, each in takes.items()}
        for name, each in shares.items():
            ratio, is_peer = median(each) / median(shares["warpfx"]), name != "warpfx"
            rows.append(["" if is_peer else str(block), name, spread(each, 1),
                         str(takes[name][0][1]), f"{ratio:.2f}" * is_peer])
            if is_peer and block == 256:
                summary.append(Headline(f"{TRACKS} LV2 convolvers, {IR_S} s IRs: CPU time",
                                        name, ratio))
    return "\n\n".join([
        f"Measured on {hardware()}: medians of {runs} runs.\nEach is a whole host that plays "
        f"{len(job.irs)} stereo tracks in real time at 48 kHz, each with a {IR_S} s IR of its own.",
        table(["Block", "Plugin", "% of one core (range)", "Latency, frames", "Over warpfx's"],
              rows),
        headlines(summary)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", required=True, type=Path, help="a build that has lv2_host")
    parser.add_argument("--scratch", help="a folder with room for 30 MB")
    parser.add_argument("--job", type=int, choices=BLOCKS, help="only this block")
    parser.add_argument("--quick", action="store_true", help="tiny jobs, to try the benchmark out")
    options = parser.parse_args()
    blocks = [options.job] if options.job else BLOCKS
    print_report(lambda folder: report(options.build, options.quick, folder, blocks),
                 options.scratch)


if __name__ == "__main__":
    main()
