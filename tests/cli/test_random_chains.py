"""Seeded random chains of every effect give the reference's result on every back end."""

import random
from pathlib import Path

import pytest

import amp_models
import sound

pytestmark = pytest.mark.acoustics
RATE = 8000
# Each key's choices. Reverbs and delays are short, since the reference is slow.
EFFECTS = {
    "amp": {"model": ["tiny.nam", "linear.nam"], "input": ["-6dB", "3dB"]},
    "apo": {"file": ["apo.txt"]},
    "binaural": {},
    "channels": {"mix": ["mono", "stereo"]},
    "compressor": {"threshold": ["-30dB", "-12dB"], "ratio": [2, 10], "attack": ["1ms", "9ms"]},
    "convolve": {"ir": ["1.wav", "65.wav", "1500.wav", "44k.wav"], "predelay": ["0ms", "7ms"]},
    "crossover": {"at": [100, "60;900"], "order": [2, 4, 8]},
    "deesser": {"freq": [1500, 3000], "threshold": ["-50dB", "-25dB"]},
    "delay": {"time": ["3ms", "41ms"], "feedback": [0, -0.5], "damping": ["off", "2kHz"]},
    "eq": {"type": ["peak", "lowshelf", "highshelf"], "freq": [80, 3000], "gain": [-9, 6]},
    "gain": {"level": ["-7dB", "3dB"], "invert": ["on", "off"]},
    "gate": {"threshold": ["-60dB", "-15dB"], "range": [6, 30], "hold": ["0ms", "20ms"]},
    "limiter": {"ceiling": ["-1dB", "-20dB"]},
    "matrix": {},
    "plate": {"decay": ["0.2s"], "modes": [100, 333], "seed": [0, 5]},
    "reverb": {"decay": ["0.2s", "1s"], "lines": [16], "size": [5, 20]},
    "room": {"decay": ["0.1s"], "predelay": ["0ms", "3ms"]},
}
ROUTING = ["tap", "take", "mix"]
GIVE_STEREO = {"binaural", "plate", "reverb", "room"}


def entry(chance, name, channels, depth):
    """The words for one effect or group, and the channels that come out."""
    words, width = [name], channels
    keys = {key: chance.choice(values) for key, values in EFFECTS.get(name, {}).items()}
    if name == "crossover":  # and back to as many channels, from either end
        made = channels * (2 + str(keys["at"]).count(";"))
        picks = ",".join(str(made - i if i % 2 else i + 1) for i in range(channels))
        words += [f"{key}={value}" for key, value in keys.items()]
        return [*words, "channels", f"pick={picks}"], channels
    changes_width = name in GIVE_STEREO or name == "channels"
    if (changes_width and channels > 2) or (channels > 2 and chance.random() < 0.3):
        width = 2
        keys["on"] = ",".join(map(str, chance.sample(range(1, channels + 1), 2)))
    members, outputs = [], 2 if changes_width else width
    if name == "group":
        members, outputs = chain(chance, width, depth + 1)
        members.append("end")
    if name == "channels":
        keys["mix"], outputs = chance.choice([("stereo", 2), ("mono", 1)][:1 + (depth == 0)])
        if "on" in keys:
            keys["mix"], outputs = "stereo", 2
    keys["wet"] = chance.choice(["0dB", "-6dB"])
    keys["dry"] = chance.choice(["off", "-3dB"]) if width in (1, outputs) else "off"
    if outputs == width and chance.random() < 0.1:
        keys["bypass"] = "on"
    words += [f"{key}={value}" for key, value in keys.items()] + members
    if name == "matrix":
        words += ["row=" + ",".join(chance.choices(["0.5", "-0.25", "1"], k=width))
                  for _ in range(width)]
    outputs = channels if "on" in keys else outputs
    if outputs == channels and chance.random() < 0.3:
        bus = f"bus=b{chance.getrandbits(32)}"
        words = ["tap", bus, *words, *chance.choice([
            ["mix", bus, "level=-9dB"], ["tap", f"{bus}x", "take", bus, "mix", f"{bus}x"]])]
    return words, outputs


def chain(chance, channels, depth=0, first=None):
    words, names = [], [*EFFECTS, *["group"] * 4 * (depth < 2)]
    for name in [first or chance.choice(names), *chance.choices(names, k=chance.randint(0, 2))]:
        more, channels = entry(chance, name, channels, depth)
        words += more
    return words, channels


def test_no_effect_is_left_out(warpfx):
    listed = {row["name"] for row in warpfx.json("list effects")["effects"]}
    assert listed == {*EFFECTS, *ROUTING}


@pytest.mark.parametrize("seed, backend", [*[(seed, "cpu") for seed in range(24)],
                                           *[(seed, "opencl") for seed in (3, 8, 11)]])
def test_a_random_chain_matches_the_reference(warpfx, seed, backend):
    for frames in (1, 65, 1500):
        sound.write(f"{frames}.wav", sound.noise(frames, peak=frames**-0.5), RATE)
    sound.write("44k.wav", sound.noise(300), 44100)
    amp_models.write("tiny.nam", amp_models.make("tiny") | {"sample_rate": RATE})
    amp_models.write("linear.nam", amp_models.make("linear"))
    Path("apo.txt").write_text("Filter: ON HP Fc 90 Hz\nChannel: 1\nDelay: 3 samples\n"
                               "Convolution: 65.wav\nCopy: 1=0.5*1\n")
    chance = random.Random(seed)
    channels = chance.choice([1, 2, 2, 3, 7])
    names = [*EFFECTS, "group"]
    words, outputs = chain(chance, channels, first=names[seed % len(names)])
    line = " ".join(words) + " --tail 100ms"
    signal = sound.noise(chance.randint(1, 3000), channels, seed)
    block = chance.choice([1, 48, 441, 1152, 4096] if backend == "cpu" else [441, 4096])

    want = warpfx.render(signal, f"{line} --backend reference --format double", RATE)
    got = warpfx.render(signal, f"{line} --backend {backend} --block {block} "
                        f"--threads {chance.randint(1, 3)}", RATE)
    assert want.shape == (len(signal) + RATE // 10, outputs) and want.any(), line
    assert sound.residual_db(got, want) <= -100, line
