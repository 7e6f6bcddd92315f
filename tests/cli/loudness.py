"""BS.1770's integrated loudness, by libebur128."""

import ctypes

import numpy as np

INTEGRATED_MODE = 0b101


def loudness(signal, rate):
    """Mono is played on two speakers."""
    channels = max(2, signal.shape[1])
    library = ctypes.CDLL("libebur128.so.1")
    library.ebur128_init.restype = ctypes.c_void_p
    samples = np.ascontiguousarray(np.broadcast_to(signal, (len(signal), channels)))
    meter = ctypes.c_void_p(library.ebur128_init(channels, ctypes.c_ulong(rate), INTEGRATED_MODE))
    lufs = ctypes.c_double()
    assert not library.ebur128_add_frames_double(meter, ctypes.c_void_p(samples.ctypes.data),
                                                 ctypes.c_size_t(len(samples)))
    assert not library.ebur128_loudness_global(meter, ctypes.byref(lufs))
    library.ebur128_destroy(ctypes.byref(meter))
    return lufs.value
