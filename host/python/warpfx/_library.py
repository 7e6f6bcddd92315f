"""<warpfx/warpfx.h>, through ctypes, which releases the GIL for every call."""

import ctypes
import functools
import os
from ctypes import (POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_uint32,
                    c_uint64, c_void_p)
from pathlib import Path
from typing import Any, Callable, ClassVar

lib = ctypes.CDLL(str(Path(__file__).with_name("libwarpfx.so")))

PARAM_SWITCH, PARAM_FILES = 3, 4
UNITS = ["", "dB", "ms", "s", "Hz"]
FIGURE_OUTPUTS, FIGURE_LATENCY_FRAMES, FIGURE_TAIL_FRAMES, FIGURE_NOT_FINITE = 0, 1, 2, 5
# By wfx_status, from WFX_ERR_ARGUMENT on.
EXCEPTIONS = {1: ValueError, 2: ValueError, 3: OSError, 4: MemoryError}


class Array(ctypes.Structure):
    """wfx_array."""

    _fields_ = [("data", c_void_p),
                ("clips", c_size_t), ("channels", c_size_t), ("frames", c_size_t),
                ("clip_stride", c_ssize_t), ("channel_stride", c_ssize_t),
                ("frame_stride", c_ssize_t), ("on_gpu", c_bool)]


class Param(ctypes.Structure):
    """The start of wfx_param, which is only ever read in place."""

    _fields_ = [("name", c_char_p), ("help", c_char_p), ("type", c_int), ("unit", c_int),
                ("needs_unit", c_bool)]


def _raise_failure(status: Any, *_: Any) -> Any:
    if status:
        raise EXCEPTIONS.get(status, RuntimeError)(decode(lib.wfx_last_error()))


def _declare(name: str, *arguments: Any, returns: Any = c_int) -> None:
    function = getattr(lib, f"wfx_{name}")
    function.argtypes, function.restype = arguments, returns
    if returns is c_int:
        function.errcheck = _raise_failure


_OUT = POINTER(c_void_p)
_TEXTS = POINTER(c_char_p)
_declare("version", returns=c_char_p)
_declare("last_error", returns=c_char_p)
_declare("context_create", _OUT)
_declare("log_create", _OUT)
_declare("log_take", c_void_p, returns=c_char_p)
_declare("config_create", _OUT)
_declare("config_add_words", c_void_p, _TEXTS)
_declare("config_set", c_void_p, c_char_p, c_char_p)
_declare("config_check", c_void_p, c_char_p, POINTER(POINTER(Param)))
_declare("config_use_context", c_void_p, c_void_p)
_declare("config_listen", c_void_p, c_void_p, c_void_p)
_declare("asset_create_sound", POINTER(c_void_p), c_uint32, c_size_t, c_uint32, _OUT)
_declare("asset_path", c_void_p, returns=c_char_p)
_declare("processor_create_realtime", c_void_p, c_uint32, c_uint32, c_uint32, _OUT)
_declare("processor_process", c_void_p, c_void_p, c_void_p, c_size_t)
_declare("processor_set", c_void_p, c_char_p, c_char_p)
_declare("processor_reset", c_void_p)
_declare("processor_poll", c_void_p)
_declare("processor_peek", c_void_p, c_int, POINTER(c_uint64))
_declare("clip_batch_create", c_void_p, c_uint32, POINTER(Array), c_void_p, _OUT)
_declare("clip_batch_set", c_void_p, c_char_p, _TEXTS, c_size_t)
_declare("clip_batch_set_sounds", c_void_p, c_char_p, POINTER(Array), c_size_t)
_declare("clip_batch_run", c_void_p, c_double, POINTER(c_bool))
_declare("clip_batch_take", c_void_p, POINTER(Array))
_declare("clip_batch_copy", c_void_p, POINTER(Array))
_declare("array_release", c_void_p, returns=None)
for _kind in "context", "log", "config", "asset", "processor", "clip_batch":
    _declare(f"{_kind}_destroy", c_void_p, returns=None)


class Handle(c_void_p):
    """Owns an object of the library. A forked child, lacking its threads, frees nothing."""

    process: ClassVar[object] = object()  # replaced after each fork

    def __init__(self, destroy: Callable[[c_void_p], None]) -> None:
        super().__init__()
        self._destroy = destroy
        self._owner = self.process

    @property
    def is_inherited(self) -> bool:
        return self._owner is not self.process

    def __del__(self) -> None:
        if not self.is_inherited:
            self._destroy(self)


@functools.cache
def context() -> Handle:
    """The process's threads, GPUs and open files. None of them exists before it is needed."""
    made = Handle(lib.wfx_context_destroy)
    lib.wfx_context_create(made)
    return made


def _after_fork() -> None:
    Handle.process = object()
    context.cache_clear()


os.register_at_fork(after_in_child=_after_fork)


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} has a null character; remove it")
    return os.fsencode(text)


def decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def texts(items: list[str]) -> "ctypes.Array[c_char_p]":
    """A list that ends in NULL."""
    return (c_char_p * (len(items) + 1))(*map(encode, items))


def count(name: str, number: Any) -> int:
    """ctypes would wrap a number that does not fit around, and so hide the mistake."""
    try:
        if 0 <= number < 2**32 and number == int(number):
            return int(number)
    except (TypeError, ValueError):
        raise TypeError(f"{name} takes a whole number, not {type(number).__name__}") from None
    raise ValueError(f"{name} takes a positive whole number, not {number!r}")


def version() -> str:
    return decode(lib.wfx_version())
