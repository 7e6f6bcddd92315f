"""The values of `set`: texts, numbers, paths or sounds, for all the clips or one for each."""

import math
import numbers
import os
from typing import Any

import numpy as np

from ._arrays import Place, Sound, describe
from ._config import Config
from ._library import PARAM_FILES, PARAM_SWITCH


def _is_text(value: Any) -> bool:
    return isinstance(value, (str, os.PathLike))


def _is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple, range))


def plain(config: Config, key: str, value: Any) -> Any:
    """Makes an array of a list of samples, and a list of an array that is not a sound."""
    takes_files = config.declaration(key)[0] == PARAM_FILES
    if takes_files and _is_list(value) and len(value) and isinstance(value[0], numbers.Real):
        return np.asarray(value)
    holds_paths = isinstance(value, np.ndarray) and value.dtype.kind in "OUT"
    is_samples = takes_files and not holds_paths
    return value.tolist() if hasattr(value, "tolist") and not is_samples else value


def is_sound(config: Config, key: str, value: Any) -> bool:
    return config.declaration(key)[0] == PARAM_FILES and not _is_text(value)


def text_of(config: Config, key: str, value: Any) -> str:
    if _is_text(value):
        return os.fsdecode(value)
    kind, unit = config.declaration(key)
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{key}: takes a number or a text, not {type(value).__name__}")
    if isinstance(value, bool) or (kind == PARAM_SWITCH and value in (0, 1)):
        return "on" if value else "off"
    return "off" if value == -math.inf else f"{float(value):.15g}{unit}"


def one_sound(key: str, value: Any, place: Place) -> Sound:
    sound = describe(key, value, place)
    if sound.array.clips != 1:
        raise ValueError(f"{key}: has {sound.array.clips} sounds where one belongs; give it the "
                         "shape (frames,) or (channels, frames)")
    return sound


def refuse_list(key: str, value: Any) -> None:
    if _is_list(value):
        raise ValueError(f"{key}: a list has one value for each clip of a batch; give one value, "
                         "or sound of the shape (clips, channels, frames)")


def length_of(config: Config, key: str, value: Any) -> int | None:
    """How many clips there are values for; None if one value serves all."""
    value = plain(config, key, value)
    return len(value) if _is_list(value) or getattr(value, "ndim", 0) == 3 else None


def for_clips(config: Config, key: str, value: Any, clips: int | None,
              place: Place) -> tuple[list[str], list[Sound]]:
    """Either texts or sounds. `clips` is None unless the sound is a batch."""
    value = plain(config, key, value)
    if clips is None:
        refuse_list(key, value)
    if _is_list(value):
        if len(value) != clips:
            raise ValueError(f"{key}: has {len(value)} values for {clips} clips; give one for "
                             "each, or one that is not in a list")
        kinds = {is_sound(config, key, each) for each in value}
        if len(kinds) > 1:
            raise TypeError(f"{key}: has both paths and arrays; give one kind")
        if True in kinds:
            return [], [one_sound(key, each, place) for each in value]
        return [text_of(config, key, each) for each in value], []
    if not is_sound(config, key, value):
        return [text_of(config, key, value)], []

    sound = describe(key, value, place)
    if sound.axes == 2 and sound.array.channels == clips != 1:
        raise ValueError(f"{key}: its {clips} rows may be one for each clip, or the channels of "
                         "one for all; write ir[:, None] for the first, or else ir[None]")
    return [], [sound]


def has_path(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.dtype.kind in "OUT":
        value = value.tolist()
    return any(map(_is_text, value[:1] if _is_list(value) else [value]))
