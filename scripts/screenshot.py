"""Makes docs/report.png: the top of a real `warpfx ab` report on a plucked phrase in a reverb.

With --info it makes docs/info.png, of `warpfx info` on a hall.
"""

import argparse
import io
import subprocess
import tempfile
from pathlib import Path
from typing import Final

import numpy as np
import soundfile
from PIL import Image

from browser import WIDTH, evaluate, open_page, prefer_dark, set_window, start_browser

DOCS = Path(__file__).resolve().parents[1] / "docs"
RATE = 48000
CHAIN = ["reverb", "decay=2s", "wet=-3dB", "dry=-3dB"]
SEMITONES = [root + step for root in (0, -4, -7, -2) for step in (-12, 0, 7, 14, 19, 26)]
NOTE_SECONDS = 0.3
LAST_CARD = "document.getElementById('decay').parentNode"
SCALE = 1.5
MAX_COVERAGE: Final = 1  # Pillow's way to a palette that keeps the rare colours
SETTLED_COLOURS = 2000  # the palette is refined until fewer than this change their entry


def write_phrase(path: Path) -> None:
    seconds = np.arange(RATE) / RATE
    shape = np.tanh(seconds / 0.004) * (1 - seconds) ** 2
    step = round(NOTE_SECONDS * RATE)
    phrase = np.zeros((len(SEMITONES) * step + len(seconds), 2))
    for index, semitones in enumerate(SEMITONES):
        hz = 220 * 2 ** (semitones / 12)
        # Harmonic k decays at 2 + 0.9 k per second, so the note is a polynomial in the first.
        first = np.exp((2j * np.pi * hz - 0.9) * seconds)
        levels = np.arange(int(18000 / hz) - 1, 0, -1) ** -1.8
        note = (first * np.polyval(levels, first)).imag * np.exp(-2 * seconds)
        right = 0.3 + 0.4 * (index % 2)
        phrase[index * step:][:len(seconds)] += np.outer(shape * note, [1 - right, right])
    soundfile.write(path, 0.6 * phrase / np.abs(phrase).max(), RATE, "FLOAT")


def write_report(warpfx: Path, folder: str, of_info: bool) -> None:
    commands = [["ab", "phrase.wav", *CHAIN]]
    if of_info:
        soundfile.write(Path(folder, "click.wav"), [1.0], RATE, "FLOAT")
        commands = [["render", "click.wav", "hall.wav", "reverb", "decay=2s", "dry=off"],
                    ["info", "hall.wav"]]
    else:
        write_phrase(Path(folder, "phrase.wav"))
    commands[-1] += ["--report", "report.html"]
    for command in commands:
        subprocess.run([warpfx, *command], cwd=folder, check=True)


def photograph(report: Path) -> bytes:
    with start_browser() as driver:
        prefer_dark(driver)
        open_page(driver, report)
        bottom = evaluate(driver, f"{LAST_CARD}.getBoundingClientRect().bottom")
        set_window(driver, WIDTH, int(bottom) + 15, SCALE)
        return bytes(driver.get_screenshot_as_png())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpfx", required=True, type=Path)
    parser.add_argument("--info", action="store_true")
    options = parser.parse_args()
    picture = DOCS / ("info.png" if options.info else "report.png")
    with tempfile.TemporaryDirectory() as scratch:
        write_report(options.warpfx.resolve(), scratch, options.info)
        image = Image.open(io.BytesIO(photograph(Path(scratch, "report.html")))).convert("RGB")
    image.quantize(256, MAX_COVERAGE, kmeans=SETTLED_COLOURS).save(picture, optimize=True)
    print(picture)


if __name__ == "__main__":
    main()
