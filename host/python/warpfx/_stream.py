"""A chain that keeps its state from block to block: a real-time processor that waits."""

import threading
from collections.abc import Mapping
from ctypes import c_uint64, c_void_p
from typing import Any, NoReturn

import numpy as np

from . import _arrays, _values
from ._arrays import Samples
from ._config import Config, Description
from ._library import (FIGURE_LATENCY_FRAMES, FIGURE_NOT_FINITE, FIGURE_OUTPUTS,
                       FIGURE_TAIL_FRAMES, Handle, count, decode, encode, lib)

# The most frames between two polls, and between two chances for Ctrl-C.
PIECE_FRAMES = 16384


def _point_at(pointers: Any, address: int, stride: int) -> None:
    for channel in range(len(pointers)):
        pointers[channel] = address + channel * stride


class Stream:
    """Call it with each block in turn. Chain.stream() makes one.

    Attributes:
        channels: How many it takes.
        outputs: How many it gives.
        latency: The frames by which its output is late. Most effects have none.
    """

    def __init__(self, chain: Description, rate: float, channels: int, block: int,
                 values: Mapping[str, Any]) -> None:
        self._rate = count("rate", rate)
        self.channels = count("channels", channels)
        self._lock = threading.Lock()
        self._assets: dict[str, Handle] = {}
        self._config = Config(chain)
        self._config.set("sync", "on")
        for key, value in values.items():
            text, self._assets[key] = self._text_of(key, value)
            self._config.set("set", f"{key}={text}")
        self._processor = Handle(lib.wfx_processor_destroy)
        lib.wfx_processor_create_realtime(self._config.handle, self._rate, self.channels,
                                          count("block", block), self._processor)
        self.outputs = self._figure(FIGURE_OUTPUTS)
        self.latency = self._figure(FIGURE_LATENCY_FRAMES)
        self._in, self._out = (c_void_p * self.channels)(), (c_void_p * self.outputs)()
        self._frames_since_poll = 0
        self._block_axes: tuple[int, ...] = (self.channels,)  # all but time, of the last block
        self._config.warn()

    def _figure(self, figure: int) -> int:
        value = c_uint64()
        lib.wfx_processor_peek(self._processor, figure, value)
        return value.value

    def _text_of(self, key: str, value: Any) -> tuple[str, Handle]:
        """A sound becomes an asset, which must last while it is the key's value."""
        asset = Handle(lib.wfx_asset_destroy)
        value = _values.plain(self._config, key, value)
        _values.refuse_list(key, value)
        if not _values.is_sound(self._config, key, value):
            return _values.text_of(self._config, key, value), asset
        samples = np.ascontiguousarray(_arrays.floats(key, value))
        array = _values.one_sound(key, samples, _arrays.Place()).array
        channels = (c_void_p * array.channels)()
        _point_at(channels, samples.ctypes.data, array.frames * samples.itemsize)
        lib.wfx_asset_create_sound(channels, array.channels, array.frames, self._rate, asset)
        return decode(lib.wfx_asset_path(asset)), asset

    def _check_process(self) -> None:
        if self._processor.is_inherited:
            raise RuntimeError("the stream was made before a fork, which its threads did not "
                               "survive; make it in the worker, of the same Chain")

    def __call__(self, block: Any) -> Samples:
        """Takes (channels, frames) of any length, or (frames,) in mono, and returns as many frames.

        Unlike a call of the chain, it leaves the latency in.
        """
        samples = _arrays.floats("the block", block)
        shape = samples.shape
        if shape[:-1] != (self.channels,) and (len(shape), self.channels) != (1, 1):
            raise ValueError(f"the block has the shape {shape}, and the stream takes "
                             f"({self.channels}, frames); put time last")
        frames = shape[-1]
        if samples.strides[-1] != 4:
            samples = np.ascontiguousarray(samples)
        is_mono = len(shape) == self.outputs == 1
        out = np.empty(frames if is_mono else (self.outputs, frames), np.float32)
        source, target = samples.ctypes.data, out.ctypes.data
        self._check_process()
        with self._lock:
            self._block_axes = shape[:-1]
            for first in range(0, frames, PIECE_FRAMES):
                piece = min(frames - first, PIECE_FRAMES)
                _point_at(self._in, source + 4 * first, samples.strides[0])
                _point_at(self._out, target + 4 * first, 4 * frames)
                lib.wfx_processor_process(self._processor, self._in, self._out, piece)
                self._frames_since_poll += piece
                if self._frames_since_poll >= PIECE_FRAMES:
                    self._poll()
            if self._figure(FIGURE_NOT_FINITE):
                self._config.warn_once("the stream has samples that are not finite (NaN or "
                                       "infinity), which are replaced with 0")
        return out

    def _poll(self) -> None:
        self._frames_since_poll = 0
        lib.wfx_processor_poll(self._processor)
        self._config.warn()

    def flush(self) -> Samples:
        """Returns all that is still to come out, the latency and the tail, shaped as a block."""
        with self._lock:
            frames = self.latency + self._figure(FIGURE_TAIL_FRAMES)
        return self(np.zeros((*self._block_axes, frames), np.float32))

    def set(self, key: str, value: Any) -> None:
        """Changes "ID.KEY" from the next block on, with a glide or a cross-fade and no click."""
        self._check_process()
        text, asset = self._text_of(key, value)
        with self._lock:
            lib.wfx_processor_set(self._processor, encode(key), encode(text))
            self._assets[key] = asset
            self._poll()

    def reset(self) -> None:
        """Forgets all input, and keeps the settings."""
        self._check_process()
        with self._lock:
            lib.wfx_processor_reset(self._processor)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Stream cannot be pickled, as its effects have state; pickle its Chain")
