"""From the caller's arrays and tensors to wfx_array, and back."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _dlpack
from ._library import Array, lib

Samples = NDArray[np.float32]


class Place(NamedTuple):
    """Where a call works. On the host, `gpu` is None."""

    gpu: int | None = None
    stream: int = 0


class Sound(NamedTuple):
    """The array's samples last as long as `owner`."""

    array: Array
    axes: int
    owner: object


def place_of(sound: Any, stream: int | None) -> Place:
    gpu = None if type(sound) is np.ndarray else _dlpack.gpu_of(sound)
    if gpu is None:
        return Place()
    if stream is not None and stream < 0:  # DLPack's -1, for no ordering, is no stream to work on
        raise ValueError(f"cuda_stream is {stream}; give the handle of a CUDA stream")
    _dlpack.namespace_of(sound)  # so that it fails before the work
    return Place(gpu, (_dlpack.current_stream(sound) if stream is None else stream)
                 or _dlpack.LEGACY_STREAM)


def _refuse_type(name: str, dtype: object) -> TypeError:
    return TypeError(f"{name} holds {dtype}, and sound is floats from -1 to 1; convert it, as in "
                     "x / 32768 for 16-bit integers")


def floats(name: str, sound: Any) -> Samples:
    """The sound as float32 in host memory, without a copy if it is that already."""
    if type(sound) is not np.ndarray:
        if _dlpack.gpu_of(sound) is not None:
            raise TypeError(f"{name} is on a GPU, where only a call of the chain itself takes it; "
                            "move it to the CPU")
        if _dlpack.library_of(sound, "torch", "Tensor") and sound.is_floating_point():
            sound = sound.float()  # NumPy has no bfloat16
        has_only_dlpack = hasattr(sound, "__dlpack__") and not hasattr(sound, "__array__")
        sound = np.from_dlpack(sound) if has_only_dlpack else np.asarray(sound)
    samples: Samples = sound
    if samples.dtype == np.float32 and samples.flags.aligned:
        return samples
    if samples.dtype.kind != "f" and samples.dtype.name != "bfloat16":
        raise _refuse_type(name, samples.dtype)
    return samples.astype(np.float32)


def view(name: str, sound: Any, place: Place) -> tuple[_dlpack.View, bool]:
    """A view of the samples, and whether they are on the GPU."""
    gpu = None if type(sound) is np.ndarray else _dlpack.gpu_of(sound)
    if gpu is None:
        samples = floats(name, sound)
        strides = tuple(stride // 4 for stride in samples.strides)
        return _dlpack.View(samples.ctypes.data, samples.shape, strides, samples), False
    if gpu != place.gpu:
        where = "the CPU" if place.gpu is None else f"GPU {place.gpu}"
        raise ValueError(f"{name} is on GPU {gpu}, and the sound is on {where}; move one of them")
    found = _dlpack.view_of(sound, place.stream)
    if not found:
        raise _refuse_type(name, getattr(sound, "dtype", "no floats"))
    return found, True


def array_of(found: _dlpack.View, on_gpu: bool) -> Array:
    missing = 3 - len(found.shape)
    return Array(found.address, *(1,) * missing, *found.shape, *(0,) * missing, *found.strides,
                 on_gpu)


def describe(name: str, sound: Any, place: Place) -> Sound:
    found, on_gpu = view(name, sound, place)
    shape = found.shape
    if not 1 <= len(shape) <= 3:
        raise ValueError(f"{name} has the shape {shape}; it takes (frames,), (channels, frames) or "
                         "(clips, channels, frames)")
    if len(shape) > 1 and shape[-2] > shape[-1] > 0:
        raise ValueError(f"{name} has the shape {shape}, with more channels than frames, so it "
                         "looks transposed; put time last, as with .swapaxes(-1, -2)")
    return Sound(array_of(found, on_gpu), len(shape), found.owner)


def shape_of(result: Array, axes: int) -> tuple[int, ...]:
    """The input's axes, with a channel axis added if mono has become several channels."""
    kept = max(axes, 1 if result.channels == 1 else 2)
    return (result.clips, result.channels, result.frames)[-kept:]


class Result:
    """Owns the samples of a result in host memory, for as long as an array has them."""

    _release = lib.wfx_array_release

    def __init__(self) -> None:
        self.array = Array()

    def samples(self, axes: int) -> Samples:
        self.__array_interface__ = {"version": 3, "typestr": "=f4",
                                    "data": (self.array.data, False),
                                    "shape": shape_of(self.array, axes)}
        return np.asarray(self)

    def __del__(self) -> None:
        self._release(self.array.data)


def like(sound: Any, samples: Samples) -> Any:
    """The samples as a tensor of the sound's library, if the sound was a tensor."""
    if isinstance(sound, np.ndarray):
        return samples
    if torch := _dlpack.library_of(sound, "torch", "Tensor"):
        return torch.from_numpy(samples)
    if hasattr(sound, "__array_namespace__"):
        return sound.__array_namespace__().asarray(samples)
    return samples
