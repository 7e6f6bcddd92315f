"""PTX's types as Python's numbers: their ranges, their bits, and IEEE 754's rounding."""

from __future__ import annotations

import math
import struct
from fractions import Fraction
from typing import Any

INF, NAN = math.inf, math.nan
FORMATS = {"f32": "<f", "f64": "<d"}
PRECISION = {"f32": 24, "f64": 53}
TINY = {"f32": 2.0**-149, "f64": 2.0**-1074}
HUGE = {"f32": (2 - 2.0**-23) * 2.0**127, "f64": (2 - 2.0**-52) * 2.0**1023}


def width(type: str) -> int:
    return 1 if type == "pred" else int(type[1:])


def limits(type: str) -> tuple[int, int]:
    low = -2**width(type) // 2 if type[0] == "s" else 0
    return low, low + 2**width(type) - 1


def wrap(value: int, type: str) -> int:
    low, high = limits(type)
    return (value - low) % (high - low + 1) + low


def encode(value: Any, type: str) -> bytes:
    """As 8 bytes."""
    if type in FORMATS:
        return struct.pack(FORMATS[type], value).ljust(8, b"\0")
    return wrap(value, "u64").to_bytes(8, "little")


def decode(data: bytes, type: str) -> Any:
    if type in FORMATS:
        return struct.unpack_from(FORMATS[type], data)[0]
    return wrap(int.from_bytes(data, "little"), type)


def round_to(value: Fraction, type: str, mode: str) -> float:
    """`mode` is rn (nearest, with ties to even), rz, rm (down) or rp (up)."""
    if value < 0:
        return -round_to(-value, type, {"rm": "rp", "rp": "rm"}.get(mode, mode))
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent -= value < Fraction(2)**exponent
    step = max(Fraction(2)**(exponent + 1 - PRECISION[type]), Fraction(TINY[type]))
    steps = value / step
    result = step * (round(steps) if mode == "rn" else math.ceil(steps) if mode == "rp"
                     else math.floor(steps))
    return float(result) if result <= HUGE[type] else INF if mode in ("rn", "rp") else HUGE[type]


def integer_edges(type: str) -> list[int]:
    half = 2**width(type) // 2
    values = [0, 1, 7, -1, -7, half - 1, half, 0x0123456789ABCDEF, 0xF0E1D2C3B4A59687]
    return list(dict.fromkeys(wrap(value, type) for value in values))


def float_edges(type: str) -> list[float]:
    values = [0.0, -0.0, INF, -INF, NAN, 1.0, 0.5, 1.5, -2.5, 2.0**31, -2.0**31, 2.0**32, 2.0**63,
              TINY[type], HUGE[type], -HUGE[type], 1 + 2.0**(1 - PRECISION[type]), -1 / 3, math.pi]
    return [decode(encode(value, type), type) for value in values]


EDGES: dict[str, list[Any]] = {
    "pred": [0, 1],
    **{type: float_edges(type) for type in FORMATS},
    **{f"{kind}{bits}": integer_edges(f"{kind}{bits}") for kind in "sub" for bits in (16, 32, 64)},
}
