"""Tensors on a CUDA device: where their samples lie, by DLPack, and what only their library knows.

A result is a tensor that the caller's library allocates, so it comes from that library's pool.
"""

import contextlib
import ctypes
import sys
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any, NamedTuple

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
FLOAT, BFLOAT = 2, 4
LEGACY_STREAM = 1  # in DLPack and in CUDA alike


class Tensor(ctypes.Structure):
    """DLTensor, with which a DLManagedTensor begins."""

    _fields_ = [("data", c_void_p), ("device_type", c_int32), ("device_id", c_int32),
                ("ndim", c_int32), ("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16),
                ("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)),
                ("byte_offset", c_uint64)]


_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))


class View(NamedTuple):
    """Float32 samples, with strides in samples. They last as long as `owner`."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    owner: object


def library_of(tensor: Any, name: str, kind: str) -> Any:
    """The module, if the tensor is of its class. One that was never imported has made no tensor."""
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
    """A context in which that is the current device, as PyTorch and CuPy need it to be."""
    if torch := library_of(tensor, "torch", "Tensor"):
        return torch.cuda.device(tensor.device)
    return tensor.device if library_of(tensor, "cupy", "ndarray") else contextlib.nullcontext()


def current_stream(tensor: Any) -> int:
    """JAX names none. It orders its own work before whichever stream DLPack is told of."""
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


def view_of(tensor: Any, stream: int) -> View | None:
    """None unless it is of floats. The capsule is only read, so it frees the tensor by itself."""
    with its_device(tensor):
        capsule = tensor.__dlpack__(stream=stream)
    found = Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))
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
                capsule)
