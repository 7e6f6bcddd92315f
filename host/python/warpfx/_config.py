"""A chain's words and options as a wfx_config, and its warnings as Python's."""

import ctypes
import dataclasses
import re
import sys
import warnings
from types import FrameType

from ._library import UNITS, Handle, Param, context, decode, encode, lib, texts


class ChainWarning(UserWarning):
    """A warning from a running chain, such as that an IR is silent."""


@dataclasses.dataclass
class Description:
    """A chain without the values of `set`. It holds no C object, so it can be pickled."""

    words: list[str]
    options: list[tuple[str, str]]
    keys: dict[str, tuple[int, str]] = dataclasses.field(default_factory=dict)
    # The warnings given so far, without their numbers, so that a million clips give just one.
    told: set[str] = dataclasses.field(default_factory=set)
    unwanted: tuple[str, ...] = ()  # the ids of effects whose warnings are dropped


def _is_data_loader_worker() -> bool:
    data = sys.modules.get("torch.utils.data")
    return data is not None and data.get_worker_info() is not None


def _callers_level() -> int:
    """For warnings.warn() in the function that asks: the first frame outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level


class Config:
    """It must outlive the batch or processor that is made of it, which writes to its log."""

    def __init__(self, chain: Description) -> None:
        self.chain = chain
        self.context = context()
        self.log = Handle(lib.wfx_log_destroy)
        self.handle = Handle(lib.wfx_config_destroy)
        lib.wfx_log_create(self.log)
        lib.wfx_config_create(self.handle)
        lib.wfx_config_use_context(self.handle, self.context)
        lib.wfx_config_listen(self.handle, lib.wfx_log_keep, self.log)
        lib.wfx_config_add_words(self.handle, texts(chain.words))
        # A DataLoader's workers already use all the cores.
        if _is_data_loader_worker():
            self.set("threads", "1")
        for option, value in chain.options:
            self.set(option, value)

    def set(self, option: str, value: str) -> None:
        lib.wfx_config_set(self.handle, encode(option), encode(value))

    def check(self) -> None:
        lib.wfx_config_check(self.handle, None, None)

    def declaration(self, key: str) -> tuple[int, str]:
        """The key's wfx_param_type, and what must follow a bare number."""
        if key not in self.chain.keys:
            found = ctypes.POINTER(Param)()
            lib.wfx_config_check(self.handle, encode(key), found)
            param = found.contents
            self.chain.keys[key] = param.type, UNITS[param.unit] if param.needs_unit else ""
        return self.chain.keys[key]

    def warn(self) -> None:
        """Passes on the library's warnings."""
        while line := lib.wfx_log_take(self.log):
            self.warn_once(decode(line))

    def warn_once(self, text: str) -> None:
        kind = re.sub(r"^clip \d+: |[-+.\d]+", "", text)
        if kind not in self.chain.told and kind.partition(":")[0] not in self.chain.unwanted:
            self.chain.told.add(kind)
            warnings.warn(text, ChainWarning, _callers_level())
