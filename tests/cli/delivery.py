"""Something like speech to deliver, and ffmpeg's meter to judge the delivery by."""

import re
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.signal import butter, lfilter, sosfilt

FORMANTS_HZ = [(730, 1090, 2440), (270, 2290, 3010), (530, 1840, 2480), (300, 870, 2240)]


def vowel(frames: int, rate: int, random: np.random.Generator) -> NDArray[np.float64]:
    pitch_hz = np.linspace(*random.uniform(90, 180, 2), frames)
    wave = lfilter([1], [1, -0.9], np.diff(np.floor(np.cumsum(pitch_hz) / rate), prepend=0))
    for hz in FORMANTS_HZ[random.integers(len(FORMANTS_HZ))]:
        radius = np.exp(-np.pi * 90 / rate)
        wave = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / rate), radius**2], wave)
    return np.diff(wave, prepend=0)


def speech(seconds: float, rate: int = 48000, channels: int = 1,
           seed: int = 0) -> NDArray[np.float64]:
    """Vowels, esses, plosives and pauses at uneven levels, over room tone. Its peak is -6 dB."""
    random = np.random.default_rng(seed)
    hiss = butter(2, [0.1 * rate, 0.22 * rate], "bandpass", fs=rate, output="sos")
    parts, left = [], round(seconds * rate)
    while left:
        frames = min(left, round(random.uniform(0.08, 0.25) * rate))
        kind = random.choice(["vowel", "ess", "plosive", "pause"], p=[0.6, 0.15, 0.1, 0.15])
        part = (vowel(frames, rate, random) if kind == "vowel"
                else sosfilt(hiss, random.normal(size=frames)))
        shape = (np.exp(-np.arange(frames) / (0.002 * rate)) if kind == "plosive"
                 else np.hanning(frames) * (kind != "pause"))
        parts.append(part / (np.abs(part).max() or 1) * shape * 10 ** random.uniform(-0.6, 0))
        left -= frames
    voice = np.concatenate(parts)
    both = np.outer(voice / np.abs(voice).max(), np.linspace(0.5, 0.4, channels))
    return np.asarray(both + random.normal(0, 2e-4, both.shape))


def meter(path: str | Path, ffmpeg: str = "ffmpeg") -> tuple[float, float]:
    """Integrated loudness and true peak in dB, of the file as ffmpeg decodes it. Its metadata has
    more digits than its summary."""
    printed = subprocess.run(
        [ffmpeg, "-v", "error", "-nostdin", "-i", path, "-vn", "-af",
         "ebur128=peak=true:metadata=1,ametadata=print:file=-", "-f", "null", "-"],
        capture_output=True, text=True, check=True).stdout
    peaks = re.findall(r"r128\.true_peaks_ch\d+=(.+)", printed)
    return (float(re.findall(r"r128\.I=(.+)", printed)[-1]),
            float(20 * np.log10(max(*map(float, peaks), 1e-9))))
