"""Prints pyrato's figures for each channel of some IRs, as JSON. It runs in pyrato's own Python."""

import json
import sys
import warnings

import numpy as np
import pyfar
import pyrato

OCTAVES_HZ = [63, 125, 250, 500, 1000, 2000, 4000, 8000]
ORDER = 6  # IEC 61260 leaves it open, and an octave's ringing depends on it
# The seminar room ends in noise, which Lundeby's method takes out. The others were faded, and are
# taken whole: pyrato's iteration would cut off the second slope of their decays.
NOISY = "seminar"


def in_band(samples: np.ndarray, rate: int, hz: int) -> np.ndarray:
    if not hz:
        return samples
    return pyfar.dsp.filter.fractional_octave_bands(
        pyfar.Signal(samples, rate), 1, frequency_range=(hz * 0.95, hz * 1.05), order=ORDER
    ).time.ravel()


def decay_curve(signal: pyfar.Signal, hz: int, noisy: bool) -> pyfar.TimeData:
    if not noisy:
        return pyrato.edc.schroeder_integration(signal)
    return pyrato.edc.energy_decay_curve_lundeby(signal, hz or "broadband", time_shift=False,
                                                 normalize=False)


def clarity_db(samples: np.ndarray, onset: int, rate: int, hz: int, curve: pyfar.TimeData,
               ms: int) -> float:
    """pyrato takes a filtered response, whose filter moves early sound into the late part. So for
    an octave this cuts first, as ISO 3382-1 (A.3.4) has it, and ends where pyrato's curve does."""
    if not hz:
        return float(pyrato.parameters.clarity(curve, ms).item())
    split, kept = onset + round(ms / 1000 * rate), curve.time[np.isfinite(curve.time)]
    early = in_band(np.pad(samples[:split], (0, rate)), rate, hz)
    late = in_band(samples[split:], rate, hz)[:max(onset + len(kept) - split, 0)]
    return float(10 * np.log10(np.sum(early**2) / (np.sum(late**2) + kept[-1])))


def band_figures(samples: np.ndarray, onset: int, rate: int, hz: int,
                 noisy: bool) -> dict[str, float]:
    curve = decay_curve(pyfar.Signal(in_band(samples, rate, hz)[onset:], rate), hz, noisy)
    if not np.isfinite(curve.time).any():
        return {}
    relative = curve / curve.time.flat[0]
    times = {f"{name.lower()}_seconds": float(
        pyrato.parameters.reverberation_time_linear_regression(relative, name).item())
        for name in ("T30", "T20", "EDT")}
    return times | {f"c{ms}_db": clarity_db(samples, onset, rate, hz, curve, ms)
                    for ms in (50, 80) if ms < 1000 * curve.times[-1]}


def channel_figures(samples: np.ndarray, rate: int, noisy: bool) -> dict[int, dict[str, float]]:
    # pyfar gives the last sample before the onset.
    onset = pyfar.dsp.find_impulse_response_start(pyfar.Signal(samples, rate)).item() + 1
    return {hz: band_figures(np.trim_zeros(samples, "b"), onset, rate, hz, noisy)
            for hz in [0, *OCTAVES_HZ]}


def main() -> None:
    warnings.simplefilter("ignore")
    sounds = {path: pyfar.io.read_audio(path) for path in sys.argv[1:]}
    json.dump({path: [channel_figures(samples, sound.sampling_rate, NOISY in path)
                      for samples in sound.time] for path, sound in sounds.items()}, sys.stdout)


if __name__ == "__main__":
    main()
