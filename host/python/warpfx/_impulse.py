"""A linear chain's impulse response."""

import numpy as np

from ._arrays import Samples
from ._chain import Chain, Values, convolve

PROBE_SECONDS = 0.1
PROBE_PEAK = 4  # +12 dBFS, over any ceiling
MOST_ERROR = 1e-3  # -60 dB, which moves a curve by 0.01 dB


def impulse(chain: Chain | str, rate: float, *, set: Values | None = None) -> Samples:
    """Returns what the chain makes of one sample of 1 in mono, so that convolve() equals the chain.

    It is (frames,) or (outputs, frames). With lists in `set`, it is (clips, outputs, frames): one
    response for each value, made on all cores. A ValueError says that the chain has no response:
    a key is automated, or a burst of noise shows that it is not linear.

    Args:
        chain: A Chain, or its words.
        rate: In Hz.
        set: As in a call of the chain.
    """
    chain = chain if isinstance(chain, Chain) else Chain(chain)
    chain = chain._with_option("automation", "off")  # it may begin after the probe has ended
    clips = chain._batch_size(set or {})
    axes = () if clips is None else (clips, 1)
    responses = chain(np.ones((*axes, 1), np.float32), rate, set=set)

    frames = round(PROBE_SECONDS * rate)
    noise = np.random.default_rng(1).uniform(-PROBE_PEAK, PROBE_PEAK, frames).astype(np.float32)
    probe = np.broadcast_to(noise, (*axes, frames))
    got = chain(probe, rate, set=set)
    # So that a short response of several channels does not look transposed.
    silence = np.zeros((*responses.shape[:-1], max(responses.shape[-2:-1], default=0)), np.float32)
    want = convolve(probe, np.concatenate([responses, silence], axis=-1))
    shared = min(got.shape[-1], want.shape[-1])
    error = np.linalg.norm(got[..., :shared] - want[..., :shared], axis=-1)
    if np.any(error > MOST_ERROR * np.linalg.norm(want, axis=-1)):
        raise ValueError(f"{chain!r} is not linear, or changes with time, so it has no impulse "
                         "response; leave out dynamics and amps, and give reverb modulation=0")
    return responses
