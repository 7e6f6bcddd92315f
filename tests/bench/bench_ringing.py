"""How much `reverb` and `plate` ring, beside Dragonfly Hall, once their responses prove right."""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from bench_jobs import BenchError
from bench_measure import Command, run
from bench_report import Row, table

# The measures are those that the effects' own tests use.
sys.path.append(str(Path(__file__).parents[1] / "cli"))
acoustics = import_module("acoustics")

Samples = NDArray[np.float64]

RATE_HZ = 48000
DECAY_S = 2
DECAY_TOLERANCE = 0.05
PEER = "Dragonfly Hall"
PEER_WORDS = ["lv2", "uri=https://github.com/michaelwillis/dragonfly-reverb", f"decay={DECAY_S}s",
              "host.sandbox=off"]  # the sandbox's cost is not the peer's
# The peer has no seed, but its modulation gives a later impulse another response.
PEER_STAGGER_FRAMES = RATE_HZ // 5
LEAST_PAIRS = 5  # fewer would be taken for surround sound
EFFECTS = ["reverb", "plate"]


def responses(warpfx: Command, words: list[str], starts: list[int], folder: Path) -> list[Samples]:
    """An impulse at each start, in a pair of channels that gets its own seed or instance."""
    impulses = np.repeat(np.arange(max(starts) + 1)[:, None] == starts, 2, axis=1)
    source, output = folder / "impulses.wav", folder / "responses.wav"
    soundfile.write(source, impulses.astype(float), RATE_HZ, "FLOAT")
    run([*warpfx, "render", source, output, *words, "--backend", "cpu", "--tail", f"{DECAY_S}s"])
    pairs = np.hsplit(soundfile.read(output)[0], len(starts))
    return [pair[start:start + DECAY_S * RATE_HZ] for pair, start in zip(pairs, starts)]


def checked_decay_s(name: str, response: Samples) -> float:
    if not np.isfinite(response).all() or not response.any(axis=0).all():
        raise BenchError(f"a channel of {name}'s response is silent or not finite")
    decay_s: float = acoustics.t30([response], 1000, RATE_HZ)
    if abs(decay_s / DECAY_S - 1) > DECAY_TOLERANCE:
        raise BenchError(f"{name} decays in {decay_s:.2f} s, where {DECAY_S} s was asked for")
    return decay_s


def ringing_db(name: str, stereo_responses: list[Samples]) -> Samples:
    """By response and channel."""
    decays_s = [checked_decay_s(name, response) for response in stereo_responses]
    return np.array([[acoustics.ringing_db(channel, decay_s, RATE_HZ) for channel in response.T]
                     for response, decay_s in zip(stereo_responses, decays_s)])


def measure(warpfx: Command, seeds: int, folder: Path) -> dict[str, Samples]:
    starts = [seed * PEER_STAGGER_FRAMES for seed in range(seeds)]
    heard = {PEER: responses(warpfx, [*PEER_WORDS, "dry_level=0"], starts, folder)}
    for effect in EFFECTS:
        words = [effect, f"decay={DECAY_S}s", "wet=0dB", "dry=off"]
        heard[effect] = responses(warpfx, words, [0] * max(seeds, LEAST_PAIRS), folder)[:seeds]
    return {name: ringing_db(name, each) for name, each in heard.items()}


def figures(levels_db: Samples) -> Row:
    return [f"{levels_db[0, 0]:.1f}, {levels_db[0, 1]:.1f}",
            f"{levels_db.mean():.1f} ({levels_db.min():.1f} to {levels_db.max():.1f})"]


def effect_row(effect: str, ours_db: Samples, peers_db: Samples) -> Row:
    excess_db = ours_db - peers_db
    return [f"`{effect}`", *figures(ours_db),
            f"{excess_db[0].mean():+.1f}, {excess_db.mean():+.1f}"]


def ringing_report(warpfx: Command, seeds: int, folder: Path) -> str:
    levels_db = measure(warpfx, seeds, folder)
    rows = [effect_row(effect, levels_db[effect], levels_db[PEER]) for effect in EFFECTS]
    return (f"Ringing in dB at a {DECAY_S} s decay, wet only, where noise has 9.7. Each response "
            "is compensated at all frequencies by its own T30 at 1 kHz. For its seeds, "
            f"{PEER} is struck at different times:\n\n") + table(
        ["Effect", "First seed: left, right", f"Mean of {seeds} seeds (range)",
         f"Over {PEER}: first, mean"],
        [[PEER, *figures(levels_db[PEER]), ""], *rows])
