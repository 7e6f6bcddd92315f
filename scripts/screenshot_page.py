"""Makes docs/page.png and docs/page-phone.png: the control page, on a JACK server of its own."""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from scipy import signal

from browser import evaluate, prefer_dark, set_window, start_browser
from screenshot import RATE, write_phrase

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/cli"))
import amp_models  # noqa: E402

SERVER = "warpfx-screenshot"
FILLING_SECONDS = 10  # until the plots against time are full
PRESET = """
chain:
  - {effect: compressor, threshold: -16dB, ratio: 3, release: 250ms}
  - {effect: amp, model: crunch.nam, input: 6dB, output: -9dB}
  - {effect: convolve, id: cabinet, ir: cabinet 4x12.wav, normalize: loudness}
  - {effect: eq, freq: 2.4kHz, gain: 4.5dB, q: 1.2}
  - {effect: delay, time: 3/16, feedback: 0.42, damping: 4kHz}
  - effect: group
    id: send
    wet: -14dB
    dry: 0dB
    chain:
      - {effect: reverb, decay: 2.4s, predelay: 20ms, wet: 0dB, dry: off}
  - {effect: limiter}
midi:
  cc11: send.wet
"""


def write_library(folder: Path) -> None:
    amp_models.write(folder / "crunch.nam", amp_models.make("a2-lite"))
    taps = np.random.default_rng(1).normal(size=1024) * np.exp(-np.arange(1024) / 90) * 0.05
    taps[0] = 1
    band = signal.butter(3, [85, 5200], "bandpass", fs=RATE, output="sos")
    soundfile.write(folder / "cabinet 4x12.wav", signal.sosfilt(band, taps), RATE, "FLOAT")
    (folder / "Lead.yaml").write_text(PRESET)
    write_phrase(folder / "phrase.wav")
    phrase = soundfile.read(folder / "phrase.wav")[0][:7 * RATE]
    soundfile.write(folder / "phrase.wav", np.tile(phrase, (20, 1)), RATE)


@contextlib.contextmanager
def running(words: list[str], **how: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(words, text=True, **how) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def playing(warpfx: Path) -> Iterator[str]:
    """Gives the page's address."""
    env = os.environ | {"JACK_DEFAULT_SERVER": SERVER, "JACK_NO_AUDIO_RESERVATION": "1"}
    server = f"jackd -n {SERVER} -S -d dummy -r {RATE} -p 256".split()
    words = [str(warpfx), *"live --play phrase.wav --ui --library . --latency-budget 5ms".split(),
             "--setlist", "Lead.yaml,hall,echo,vocal-plate"]
    with tempfile.TemporaryDirectory() as folder, running(server, env=env):
        write_library(Path(folder))
        subprocess.run(["jack_wait", "--wait", "--timeout", "10"], env=env, check=True)
        with running(words, env=env, cwd=folder, stderr=subprocess.PIPE) as live:
            for line in live.stderr or []:
                print(line, end="")
                if line.startswith("warpfx: page:"):
                    yield line.split()[-1]
                    return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpfx", required=True, type=Path)
    with start_browser() as driver, playing(parser.parse_args().warpfx.resolve()) as address:
        prefer_dark(driver)
        set_window(driver, 1280, 800)
        driver.get(address)
        time.sleep(FILLING_SECONDS)
        height = evaluate(driver, "document.body.scrollHeight")
        for name, size in [("page", (1280, height, 1.5)), ("page-phone", (390, 844, 2))]:
            set_window(driver, *size)
            time.sleep(0.5)
            (ROOT / f"docs/{name}.png").write_bytes(driver.get_screenshot_as_png())


if __name__ == "__main__":
    main()
