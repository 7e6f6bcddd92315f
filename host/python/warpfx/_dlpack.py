"""Tensors on a CUDA device: their memory, through DLPack, and their streams and allocators.

A result is a tensor that the caller's library allocates, so it comes from that library's pool.
"""

import contextlib
import ctypes
import sys
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any, NamedTuple

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
FLOAT, BFLOAT = 2, 4
LEGACY_STREAM = 1  # in DLPack and in CUDA alike
VERSION = (1, 0)
READ_ONLY, IS_COPIED = 1, 2


class Tensor(ctypes.Structure):
    """DLTensor, with which a DLManagedTensor begins."""

    _fields_ = [("data", c_void_p), ("device_type", c_int32), ("device_id", c_int32),
                ("ndim", c_int32), ("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16),
                ("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)),
                ("byte_offset", c_uint64)]


class VersionedTensor(ctypes.Structure):
    """DLManagedTensorVersioned."""

    _fields_ = [("major", c_uint32), ("minor", c_uint32), ("manager_ctx", c_void_p),
                ("deleter", c_void_p), ("flags", c_uint64), ("tensor", Tensor)]


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))


class View(NamedTuple):
    """Float32 samples, with strides in samples. They last as long as `owner`."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    owner: object
    flags: int = 0  # DLPack's


def library_of(tensor: Any, name: str, kind: str) -> Any:
    """The module `name` if the tensor is of its class `kind`, or None. It imports nothing."""
    module = sys.modules.get(name)
    return module if module and isinstance(tensor, getattr(module, kind, ())) else None


def gpu_of(tensor: Any) -> int | None:
    """The number of its CUDA device, or None if it is in host memory."""
    if not hasattr(tensor, "__dlpack_device__"):
        return None
    kind, number = tensor.__dlpack_device__()
    if kind not in (CPU, CUDA, CUDA_HOST, CUDA_MANAGED):
        raise TypeError(f"the tensor is on DLPack device type {int(kind)}; move it to the CPU or "
                        "to a CUDA device")
    return int(number) if kind in (CUDA, CUDA_MANAGED) else None


def its_device(tensor: Any) -> Any:
    """A context manager that makes the tensor's device current, as PyTorch and CuPy need."""
    if torch := library_of(tensor, "torch", "Tensor"):
        return torch.cuda.device(tensor.device)
    return tensor.device if library_of(tensor, "cupy", "ndarray") else contextlib.nullcontext()


def current_stream(tensor: Any) -> int:
    """JAX has no current stream. It makes the stream given to __dlpack__() wait for its work."""
    if torch := library_of(tensor, "torch", "Tensor"):
        return int(torch.cuda.current_stream(tensor.device).cuda_stream)
    if cupy := library_of(tensor, "cupy", "ndarray"):
        with tensor.device:
            return int(cupy.cuda.get_current_stream().ptr)
    return LEGACY_STREAM


def namespace_of(tensor: Any) -> Any:
    module = library_of(tensor, "torch", "Tensor") or library_of(tensor, "cupy", "ndarray")
    if not module and not hasattr(tensor, "__array_namespace__"):
        raise TypeError(f"a {type(tensor).__name__} has no __array_namespace__() to make a result "
                        "with; pass it through from_dlpack() of PyTorch, CuPy or JAX")
    return module or tensor.__array_namespace__()


def empty_like(tensor: Any, shape: tuple[int, ...]) -> Any:
    """In float32, on the same device."""
    namespace = namespace_of(tensor)
    if library_of(tensor, "cupy", "ndarray"):
        with tensor.device:
            return namespace.empty(shape, dtype=namespace.float32)
    return namespace.empty(shape, dtype=namespace.float32, device=tensor.device)


def to_float32(tensor: Any) -> Any:
    float32 = namespace_of(tensor).float32
    with its_device(tensor):
        is_torch = library_of(tensor, "torch", "Tensor")
        return tensor.to(float32) if is_torch else tensor.astype(float32)


def _export(tensor: Any, stream: int) -> tuple[object, Tensor, int]:
    """A capsule, its tensor and its flags. The capsule is not consumed, so it calls the deleter."""
    with its_device(tensor):
        try:
            capsule = tensor.__dlpack__(stream=stream, max_version=VERSION)
        except TypeError:  # the library is older than DLPack 1.0
            capsule = tensor.__dlpack__(stream=stream)
    if _capsule_name(capsule) != b"dltensor_versioned":
        return capsule, Tensor.from_address(_capsule_pointer(capsule, b"dltensor")), 0
    managed = VersionedTensor.from_address(_capsule_pointer(capsule, b"dltensor_versioned"))
    if managed.major != VERSION[0]:
        raise TypeError(f"the tensor needs DLPack {managed.major}, and warpfx has {VERSION[0]}; "
                        "update warpfx, or move the tensor to the CPU")
    return capsule, managed.tensor, managed.flags


def view_of(tensor: Any, stream: int) -> View | None:
    """Converts other floats to float32. None if the tensor does not hold floats."""
    capsule, found, flags = _export(tensor, stream)
    if found.code not in (FLOAT, BFLOAT) or found.lanes != 1:
        return None
    if found.bits != 32:
        return view_of(to_float32(tensor), stream)

    shape = tuple(found.shape[:found.ndim])
    packed = [1] * len(shape)
    for axis in reversed(range(len(shape) - 1)):
        packed[axis] = packed[axis + 1] * shape[axis + 1]
    address = (found.data or 0) + found.byte_offset
    if address % 4:
        raise ValueError("the tensor is not aligned to its samples; make a copy of it")
    return View(address, shape, tuple(found.strides[:found.ndim] if found.strides else packed),
                capsule, flags)


def writable_view_of(tensor: Any, stream: int) -> View:
    view = view_of(tensor, stream)
    if not view or view.flags & (READ_ONLY | IS_COPIED):
        raise TypeError(f"a new {type(tensor).__name__} cannot be written through DLPack; pass the "
                        "sound through from_dlpack() of PyTorch, CuPy or JAX")
    return view
