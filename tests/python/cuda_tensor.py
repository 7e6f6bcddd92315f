"""A small library of CUDA tensors, straight on the driver, that speaks DLPack and the array API."""

import atexit
import ctypes
import functools
import math
import sys
from ctypes import POINTER, byref, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

float32 = np.dtype(np.float32)
CUDA, NON_BLOCKING, LEGACY_STREAM = 2, 1, 1
CAPSULE_NAME, VERSIONED_NAME = b"dltensor", b"dltensor_versioned"
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi))


class DLManagedTensor(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("device", c_int32 * 2), ("ndim", c_int32), ("code", c_uint8),
                ("bits", c_uint8), ("lanes", c_uint16), ("shape", POINTER(c_int64)),
                ("strides", POINTER(c_int64)), ("byte_offset", c_uint64),
                ("manager_ctx", c_void_p), ("deleter", c_void_p)]


class DLManagedTensorVersioned(ctypes.Structure):
    _fields_ = [("version", c_int32 * 2), ("manager_ctx", c_void_p), ("deleter", c_void_p),
                ("flags", c_uint64), ("tensor", DLManagedTensor)]  # which begins as a DLTensor


@functools.cache
def driver() -> ctypes.CDLL:
    """With the primary context of device 0 current on this thread."""
    cuda, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
    if (cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
            or cuda.cuCtxSetCurrent(context)):
        raise RuntimeError("CUDA does not start")
    atexit.register(call, "cuDevicePrimaryCtxRelease_v2", 0)
    return cuda


def call(function: str, *arguments: Any) -> None:
    if result := getattr(driver(), function)(*arguments):
        raise RuntimeError(f"{function} gives {result}")


def new_stream() -> int:
    stream = c_void_p()
    call("cuStreamCreate", byref(stream), NON_BLOCKING)
    atexit.register(call, "cuStreamDestroy_v2", stream)
    return stream.value or 0


class Tensor:
    """Device memory, and a pinned mirror of it in which NumPy works out the shapes and strides.

    Its memory is freed only at the exit, so that a test counts only warpfx's calls.
    """

    device = 0

    def __init__(self, address: int, mirror: NDArray[Any], view: NDArray[Any]) -> None:
        self.address, self.mirror, self.view = address, mirror, view
        self.shape, self.dtype = view.shape, view.dtype
        self.exported_to: list[int] = []
        self.exports: list[ctypes.Structure] = []

    def __getitem__(self, index: Any) -> "Tensor":
        return Tensor(self.address, self.mirror, self.view[index])

    def swapaxes(self, one: int, other: int) -> "Tensor":
        return Tensor(self.address, self.mirror, self.view.swapaxes(one, other))

    def astype(self, dtype: Any) -> "Tensor":
        return asarray(self.numpy().astype(dtype))

    def upload(self, values: NDArray[Any], stream: int) -> None:
        """Only queues the copy."""
        self.view[...] = values
        call("cuMemcpyHtoDAsync_v2", c_uint64(self.address), c_void_p(self.mirror.ctypes.data),
             c_size_t(self.mirror.nbytes), c_void_p(stream))

    def numpy(self) -> NDArray[Any]:
        call("cuMemcpyDtoH_v2", c_void_p(self.mirror.ctypes.data), c_uint64(self.address),
             c_size_t(self.mirror.nbytes))
        return self.view.copy()

    def __array_namespace__(self) -> Any:
        return sys.modules[__name__]

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, 0

    def __dlpack__(self, *, stream: int) -> Any:
        view, numbers = self.view, c_int64 * self.view.ndim
        strides = numbers(*(stride // view.itemsize for stride in view.strides))
        self.exported_to.append(stream)
        self.exports.append(DLManagedTensor(
            self.address, self.__dlpack_device__(), view.ndim, "iuf".index(view.dtype.kind),
            8 * view.itemsize, 1, numbers(*view.shape),
            None if view.flags.c_contiguous else strides,
            view.ctypes.data - self.mirror.ctypes.data))
        return new_capsule(ctypes.addressof(self.exports[-1]), CAPSULE_NAME, None)


def speak_version_1(tensor: Tensor, flags: int, major: int = 1) -> Tensor:
    """Makes it refuse the old capsule, as a library must for a tensor that is read-only."""
    def export(*, stream: int, max_version: tuple[int, int] = (0, 8)) -> Any:
        if max_version < (1, 0):
            raise BufferError("an old capsule cannot say that the tensor is read-only")
        Tensor.__dlpack__(tensor, stream=stream)
        tensor.exports.append(
            DLManagedTensorVersioned((major, 1), None, None, flags, tensor.exports[-1]))
        return new_capsule(ctypes.addressof(tensor.exports[-1]), VERSIONED_NAME, None)
    vars(tensor)["__dlpack__"] = export
    return tensor


def empty(shape: tuple[int, ...], dtype: Any = float32, device: int = 0) -> Tensor:
    used = math.prod(shape) * np.dtype(dtype).itemsize
    size, address, pinned = max(used, 1), c_uint64(), c_void_p()
    call("cuMemAlloc_v2", byref(address), c_size_t(size))
    call("cuMemHostAlloc", byref(pinned), c_size_t(size), 0)
    atexit.register(call, "cuMemFree_v2", address)
    atexit.register(call, "cuMemFreeHost", pinned)
    mirror = np.ctypeslib.as_array((c_uint8 * size).from_address(pinned.value or 0))
    return Tensor(address.value, mirror, mirror[:used].view(dtype).reshape(shape))


def asarray(values: NDArray[Any]) -> Tensor:
    tensor = empty(values.shape, values.dtype)
    tensor.upload(values, LEGACY_STREAM)
    call("cuStreamSynchronize", c_void_p(LEGACY_STREAM))
    return tensor
