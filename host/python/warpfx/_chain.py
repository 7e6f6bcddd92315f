"""Chains, on whole clips."""

import copy
import dataclasses
import os
import shlex
from collections.abc import Mapping, Sequence
from ctypes import c_bool
from typing import Any, Literal, Protocol, TypeVar, overload

from numpy.typing import NDArray

from . import _arrays, _dlpack, _values
from ._arrays import Samples
from ._config import Config, Description
from ._library import Array, Handle, count, encode, lib, texts
from ._stream import Stream

# Python runs a signal's handler only between calls of the library.
SECONDS_PER_CALL = 0.05


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Tensor = TypeVar("Tensor", bound=SupportsDLPack)
Tail = Literal["full", "none"] | str | float
Values = Mapping[str, Any]


def _tail_text(tail: Tail) -> str:
    if isinstance(tail, str):
        return "0s" if tail == "none" else tail
    if tail is None or isinstance(tail, bool):
        raise TypeError(f'tail takes "full", "none" or seconds, not {tail}')
    return f"{float(tail):.15g}s"


class Chain:
    """Effects in series, in the words of the command line: Chain("reverb decay=3s limiter").

    It keeps no sound between calls, so any number of threads may call it at once. It pickles, and
    goes on working after a fork. Its words are checked at once, and its files are read as it runs.

    Args:
        words: A text, which is split as a shell would split it, or the words themselves.
        set: Values for every call, as in a call.
        automate: Points in time for keys that glide: {"reverb.decay": "0s:1s,4s:8s"}.
        backend: "cpu", "cuda", "opencl" or "reference". By default, where the sound is.
        gpu: The device of that back end, for sound in host memory.
        threads: By default one for each core, or one in a worker of PyTorch's DataLoader.
        tempo: In beats per minute, for delays and plugins that follow one.
    """

    def __init__(self, words: str | Sequence[str] = "", *, set: Values | None = None,
                 automate: Mapping[str, str] | None = None, backend: str | None = None,
                 gpu: int | None = None, threads: int | None = None, tempo: float | None = None,
                 _preset: str | None = None) -> None:
        named = {"preset": _preset, "backend": backend, "gpu": gpu, "threads": threads,
                 "tempo": tempo}
        options = [(option, str(value)) for option, value in named.items() if value is not None]
        options += [("automate", f"{key}={points}") for key, points in (automate or {}).items()]
        self._description = Description(
            shlex.split(words) if isinstance(words, str) else list(words), options)
        self._values = dict(set or {})
        self._last_batch: Handle | None = None
        config = Config(self._description)
        config.check()
        for key in self._values:
            config.declaration(key)

    @classmethod
    def preset(cls, name: str | os.PathLike[str], **options: Any) -> "Chain":
        """The chain of a built-in preset, or of a YAML file. The options are those of Chain()."""
        return cls(_preset=os.fsdecode(name), **options)

    def __repr__(self) -> str:
        preset = dict(self._description.options).get("preset")
        words = shlex.join(self._description.words)
        return f"<warpfx.Chain {f'preset {preset}' if preset else words}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_last_batch": None}

    @overload
    def __call__(self, sound: NDArray[Any] | Sequence[Any], rate: float, *,  # type: ignore[misc]
                 tail: Tail = ..., set: Values | None = ...,
                 cuda_stream: None = ...) -> Samples: ...

    @overload
    def __call__(self, sound: Tensor, rate: float, *, tail: Tail = ..., set: Values | None = ...,
                 cuda_stream: int | None = ...) -> Tensor: ...

    def __call__(self, sound: Any, rate: float, *, tail: Tail = "full", set: Values | None = None,
                 cuda_stream: int | None = None) -> Any:
        """Returns the processed sound in float32, with no latency, in the same library and place.

        Args:
            sound: Floats, as (frames,), (channels, frames) or (clips, channels, frames).
            rate: Its rate in Hz.
            tail: What follows the input's end: "full", "none" to keep the length, or seconds.
                In a batch, silence follows a clip that ends before the others.
            set: Values by "ID.KEY". A bare number is in the key's own unit, and an IR is a path or
                an array at the sound's rate. In a batch, a list has one value for each clip.
            cuda_stream: The handle of a CUDA stream, in place of the current one of PyTorch or
                CuPy, or else of the default stream.
        """
        place = _arrays.place_of(sound, cuda_stream)
        given = _arrays.describe("the sound", sound, place)
        config = Config(self._description)
        config.set("tail", _tail_text(tail))
        if place.gpu is not None:
            config.set("gpu", str(place.gpu))
        batch = Handle(lib.wfx_clip_batch_destroy)
        lib.wfx_clip_batch_create(config.handle, count("rate", rate), given.array, place.stream,
                                  batch)

        lent: list[_arrays.Sound] = []
        for key, value in {**self._values, **(set or {})}.items():
            values, sounds = _values.for_clips(
                config, key, value, given.array.clips if given.axes == 3 else None, place)
            if sounds:
                arrays = (Array * len(sounds))(*(each.array for each in sounds))
                lib.wfx_clip_batch_set_sounds(batch, encode(key), arrays, len(sounds))
                lent += sounds
            else:
                lib.wfx_clip_batch_set(batch, encode(key), texts(values), len(values))

        done = c_bool()
        while not done:
            lib.wfx_clip_batch_run(batch, SECONDS_PER_CALL, done)
        result = _arrays.Result()
        lib.wfx_clip_batch_take(batch, result.array)
        if place.gpu is None:
            out = _arrays.like(sound, result.samples(given.axes))
        else:
            out = _dlpack.empty_like(sound, _arrays.shape_of(result.array, given.axes))
            target = _dlpack.writable_view_of(out, place.stream)
            lib.wfx_clip_batch_copy(batch, _arrays.array_of(target, on_gpu=True))
        self._last_batch = batch  # its effects stay open for the next call
        config.warn()
        return out

    def stream(self, rate: float, channels: int = 1, *, block: int = 256,
               set: Values | None = None) -> Stream:
        """Returns a Stream of this chain, for sound that comes a block at a time.

        Args:
            rate: The sound's rate in Hz.
            channels: How many it has.
            block: The frames of a usual block. Any length works, and this one is the fastest.
            set: As in a call, with one value for each key.
        """
        return Stream(self._description, rate, channels, block, {**self._values, **(set or {})})

    def _with_option(self, option: str, value: str) -> "Chain":
        other = copy.copy(self)
        other._description = dataclasses.replace(
            self._description, options=[*self._description.options, (option, value)])
        return other

    def _batch_size(self, values: Values) -> int | None:
        """How many clips these values are for; None if they suit any number."""
        config = Config(self._description)
        lengths = [_values.length_of(config, key, value)
                   for key, value in {**self._values, **values}.items()]
        return max((length for length in lengths if length is not None), default=None)


_convolver = Chain("convolve")
_convolver._description.unwanted = ("convolve",)


@overload
def convolve(sound: NDArray[Any] | Sequence[Any], ir: Any,  # type: ignore[misc]
             rate: float | None = ..., *, tail: Tail = ..., cuda_stream: None = ...) -> Samples: ...


@overload
def convolve(sound: Tensor, ir: Any, rate: float | None = ..., *, tail: Tail = ...,
             cuda_stream: int | None = ...) -> Tensor: ...


def convolve(sound: Any, ir: Any, rate: float | None = None, *, tail: Tail = "full",
             cuda_stream: int | None = None) -> Any:
    """Returns the whole convolution, of sound + IR - 1 frames, at unity gain.

    Args:
        sound: As for a Chain.
        ir: An array or a path, or for a batch one for each clip. Mono serves every channel, equal
            counts pair up, and mono sound gets an output for each channel of the IR.
        rate: The sound's rate in Hz. Only a path, or a tail in seconds, needs it.
        tail, cuda_stream: As for a Chain.
    """
    if rate is None and (tail not in ("full", "none") or _values.has_path(ir)):
        raise ValueError("an IR file, or a tail in seconds, needs the sound's rate; give rate=")
    return _convolver(sound, 48000 if rate is None else rate, tail=tail, set={"convolve.ir": ir},
                      cuda_stream=cuda_stream)
