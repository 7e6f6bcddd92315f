"""WAV files that name their speakers."""

from pathlib import Path

import numpy as np

import riff
import sound

# In the order of a channel mask's bits.
NAMES = "L R C LFE Lb Rb Lc Rc Cb Ls Rs Tc Tfl Tfc Tfr Tbl Tbc Tbr".split()


def write(path, signal, layout):
    """In 16 bits, and returns the samples. `layout` is names in mask order, or B-format."""
    samples = np.round(sound.columns(signal) * 2**15).astype("<i2")
    if layout == "B-format":
        fmt = riff.fmt(samples.shape[1], mask=0, guid=riff.B_FORMAT_GUID)
    else:
        fmt = riff.fmt(samples.shape[1], mask=sum(1 << NAMES.index(n) for n in layout.split()))
    riff.write(path, [fmt, ("data", samples.tobytes())])
    return samples / 2**15


def render(warpfx, signal, layout, words):
    write("in.wav", signal, layout)
    Path("out.wav").unlink(missing_ok=True)
    warpfx.run(f"render in.wav out.wav --format float {words}")
    return sound.read("out.wav")
