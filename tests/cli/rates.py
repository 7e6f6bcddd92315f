"""Plants rates for the stand-in GPU in the cache, so that no choice hangs on its real speed."""

import os
import signal
import struct
from pathlib import Path

import sound

FAST = {
    "start_seconds": 1e-3,
    "launch_seconds": 1e-9,
    "round_trip_seconds": 1e-9,
    "transfer_bytes_per_second": 1e17,
    "memory_bytes_per_second": 1e17,
    "flops_per_second": 1e17,
}


def standin(warpfx):
    return warpfx.json("list backends")["backends"][0]["devices"][0]


def path(warpfx):
    version = warpfx.text("--version").split()[1]
    name = f"cuda-Stand-in_GPU_0-8-{standin(warpfx)['driver']}-{version}"
    return Path(warpfx.env["XDG_CACHE_HOME"], "warpfx/gpus", name)


def text(**changes):
    return "".join(f"{name} {value}\n" for name, value in (FAST | changes).items())


def plant(warpfx, **changes):
    file = path(warpfx)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text(**changes))
    return file


def choice_for_a_heavy_job(warpfx, chain="convolve ir=ir.wav layout=matrix"):
    """Twenty minutes through a 32 by 32 matrix, stopped as soon as the back end is announced."""
    sound.write("ir.wav", sound.noise(2048, 32 * 32, peak=0.001))
    sound.write("in.wav", sound.noise(1, 32), subtype="PCM_16")
    data_bytes = 20 * 60 * sound.RATE * 32 * 2
    with open("in.wav", "r+b") as file:
        data_start = file.read().index(b"data") + 8
        for offset, size in [(4, data_start - 8 + data_bytes), (data_start - 4, data_bytes)]:
            file.seek(offset)
            file.write(struct.pack("<I", size))
        file.truncate(data_start + data_bytes)  # a hole, which takes no disk

    process = warpfx.start(f"render in.wav - {chain} --threads 1")
    choice = next((line for line in process.stderr if b"back end:" in line), b"")
    process.kill()
    warpfx.finish(process, status=-signal.SIGKILL)
    os.remove("in.wav")
    return choice.decode()
