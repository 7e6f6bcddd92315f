"""Convolution, reverbs, amp models and plugins, on NumPy arrays and on tensors of a GPU.

    y = warpfx.convolve(x, ir)
    y = warpfx.Chain("reverb decay=3s limiter")(x, 48000)

Sound is (frames,), (channels, frames) or (clips, channels, frames), and comes back in float32.
A failure is a ValueError, TypeError, OSError, MemoryError or, for a GPU, a RuntimeError.
"""

from ._chain import Chain, convolve
from ._config import ChainWarning
from ._impulse import impulse
from ._library import version as _version
from ._stream import Stream

__all__ = ["Chain", "ChainWarning", "Stream", "convolve", "impulse"]
__version__ = _version()
