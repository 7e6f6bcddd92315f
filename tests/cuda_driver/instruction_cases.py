"""What PTX instructions must compute, in exact arithmetic, and the PTX that tries them.

    instruction_cases.py OUTPUT.ptx

Each case is a kernel. A thread reads its sources from a record of 8-byte slots, and writes its
result to the last.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from ptx_numbers import EDGES, INF, NAN, TINY, limits, width, wrap

SLOTS = 5
SOURCE_NAMES = ["%a", "%b", "%c", "%e"]
SIGNED, UNSIGNED, BITS = ([f"{kind}{bits}" for bits in (16, 32, 64)] for kind in "sub")
FLOAT = ["f32", "f64"]
ROUNDINGS = ["rn", "rz", "rm", "rp"]
POSITIONS = [0, 1, 7, 15, 16, 31, 32, 33, 63, 64, 255]
LANES = list(range(32))


@dataclass
class Case:
    # An opcode, or whole statements, which may also use %t, %u (b32), %w (b64) and %q (pred).
    ptx: str
    # The types of the result %d, and then of the sources.
    signature: str
    # An integer is wrapped to the result's type, and a Fraction is rounded as the opcode says. A
    # float must match in sign too. None means that PTX leaves the result open.
    expected: Callable[..., Any]
    # The values to try for each source, in every combination. By default, the edges of its type.
    values: list[list[Any]] | None = None
    tolerance: float = 0

    def operands(self) -> list[tuple[Any, ...]]:
        """The first source changes fastest, so it can stand for the lane."""
        values = self.values or [EDGES[type] for type in self.signature.split()[1:]]
        return [row[::-1] for row in product(*values[::-1])]


def exact(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: function(*map(Fraction, values))


def quotient(a: int, b: int, type: str) -> int | None:
    return math.trunc(Fraction(a, b)) if b and a // b <= limits(type)[1] else None


def remainder(a: int, b: int, type: str) -> int | None:
    whole = quotient(a, b, type)
    return None if whole is None else a - b * whole


def integer_cases(t: str) -> Iterator[Case]:
    n, wide = width(t), f"{t[0]}{2 * width(t)}"
    functions: dict[str, Callable[[int, int], int]] = {
        "add": operator.add, "sub": operator.sub, "mul.lo": operator.mul, "min": min, "max": max}
    for name, function in functions.items():
        yield Case(f"{name}.{t}", f"{t} {t} {t}", function)
    yield Case(f"mul.hi.{t}", f"{t} {t} {t}", lambda a, b: a * b // 2**n)
    yield Case(f"mad.lo.{t}", f"{t} {t} {t} {t}", lambda a, b, c: a * b + c)
    yield Case(f"mad.hi.{t}", f"{t} {t} {t} {t}", lambda a, b, c: a * b // 2**n + c)
    yield Case(f"sad.{t}", f"{t} {t} {t} {t}", lambda a, b, c: abs(a - b) + c)
    yield Case(f"div.{t}", f"{t} {t} {t}", lambda a, b: quotient(a, b, t))
    yield Case(f"rem.{t}", f"{t} {t} {t}", lambda a, b: remainder(a, b, t))
    yield Case(f"shr.{t}", f"{t} {t} u32", lambda a, b: a // 2**b, [EDGES[t], POSITIONS])
    if n < 64:
        yield Case(f"mul.wide.{t}", f"{wide} {t} {t}", operator.mul)
        yield Case(f"mad.wide.{t}", f"{wide} {t} {t} {wide}", lambda a, b, c: a * b + c)
    if n > 16:
        yield Case(f"bfe.{t}", f"{t} {t} u32 u32",
                   lambda a, b, c: wrap(a // 2**b, f"{t[0]}{c}") if c else 0,
                   [EDGES[t], POSITIONS, POSITIONS])
    if t in SIGNED:
        yield Case(f"neg.{t}", f"{t} {t}", operator.neg)
        yield Case(f"abs.{t}", f"{t} {t}", abs)
    elif n > 16:
        yield Case(f"bfind.{t}", f"u32 {t}", lambda a: a.bit_length() - 1)
        yield Case(f"bfind.shiftamt.{t}", f"u32 {t}", lambda a: n - a.bit_length() if a else -1)


def logic_cases(t: str) -> Iterator[Case]:
    for name, function in [("and", operator.and_), ("or", operator.or_), ("xor", operator.xor)]:
        yield Case(f"{name}.{t}", f"{t} {t} {t}", function)
    yield Case(f"not.{t}", f"{t} {t}", lambda a: 2**width(t) - 1 - a)


def bit_cases(t: str) -> Iterator[Case]:
    n = width(t)
    yield Case(f"shl.{t}", f"{t} {t} u32", lambda a, b: a * 2**b, [EDGES[t], POSITIONS])
    if n > 16:
        yield Case(f"popc.{t}", f"u32 {t}", lambda a: f"{a:b}".count("1"))
        yield Case(f"clz.{t}", f"u32 {t}", lambda a: n - a.bit_length())
        yield Case(f"brev.{t}", f"{t} {t}", lambda a: int(f"{a:0{n}b}"[::-1], 2))
        yield Case(f"bfi.{t}", f"{t} {t} {t} u32 u32",
                   lambda a, b, at, count: b + (a % 2**count - b // 2**at % 2**count) * 2**at,
                   [EDGES[t][-2:], EDGES[t][-3:], POSITIONS, POSITIONS])


def funnel_cases(mode: str, distance: Callable[[int], int]) -> Iterator[Case]:
    values = [EDGES["b32"], EDGES["b32"], POSITIONS]
    yield Case(f"shf.l.{mode}.b32", "b32 b32 b32 u32",
               lambda a, b, c: (a + b * 2**32) * 2**distance(c) // 2**32, values)
    yield Case(f"shf.r.{mode}.b32", "b32 b32 b32 u32",
               lambda a, b, c: (a + b * 2**32) // 2**distance(c), values)


def square_root(a: Fraction) -> Fraction | None:
    """To so many places that it rounds as the true root does."""
    return Fraction(math.isqrt(int(a * 4**1200)), 2**1200) if a >= 0 else None


def rounded_cases(t: str, mode: str) -> Iterator[Case]:
    finite = [x for x in EDGES[t] if math.isfinite(x)]
    functions: list[tuple[str, int, Callable[..., Any]]] = [
        ("add", 2, operator.add), ("sub", 2, operator.sub), ("mul", 2, operator.mul),
        ("div", 2, lambda a, b: a / b if b else None), ("rcp", 1, lambda a: 1 / a if a else None),
        ("sqrt", 1, square_root), ("fma", 3, lambda a, b, c: a * b + c)]
    for name, count, function in functions:
        yield Case(f"{name}.{mode}.{t}", " ".join([t] * (count + 1)), exact(function),
                   [finite, finite, [-1.0, TINY[t], finite[-1]]][:count])
    for source in ["s32", "u32", "s64", "u64", "s16", "u16"]:
        yield Case(f"cvt.{mode}.{t}.{source}", f"{t} {source}", Fraction)


def ordered(choose: Callable[..., Any]) -> Callable[..., Any]:
    """A NaN loses, and -0 is below +0."""
    return lambda *values: choose((x for x in values if not math.isnan(x)), default=NAN,
                                  key=lambda x: (x, math.copysign(1, x)))


def float_cases(t: str) -> Iterator[Case]:
    yield Case(f"neg.{t}", f"{t} {t}", operator.neg)
    yield Case(f"abs.{t}", f"{t} {t}", abs)
    yield Case(f"min.{t}", f"{t} {t} {t}", ordered(min))
    yield Case(f"max.{t}", f"{t} {t} {t}", ordered(max))
    yield Case(f"copysign.{t}", f"{t} {t} {t}", lambda sign, b: math.copysign(b, sign),
               [[-0.0, 0.0, -2.5, INF], EDGES[t]])
    special = [0.0, -0.0, 1.0, -1.0, INF, -INF, NAN]
    for name, function in [("add", operator.add), ("mul", operator.mul)]:
        yield Case(f"{name}.{t}", f"{t} {t} {t}", function, [special, special])
    yield Case(f"cvt.sat.{t}.{t}", f"{t} {t}", lambda a: Fraction(min(a, 1) if a > 0 else 0))


def comparison_cases(t: str, name: str) -> Iterator[Case]:
    holds = getattr(operator, name)
    signature = f"pred {t} {t}"
    yield Case(f"setp.{name}.{t}", signature,
               lambda a, b: holds(a, b) and not (math.isnan(a) or math.isnan(b)))
    if t in FLOAT:
        yield Case(f"setp.{name}u.{t}", signature,
                   lambda a, b: holds(a, b) or math.isnan(a) or math.isnan(b))


def to_integer_cases(source: str, mode: str, whole: Callable[[float], int]) -> Iterator[Case]:
    def clamped(a: float, t: str) -> int | None:
        low, high = limits(t)
        if not math.isnan(a):
            return low if a < low else high if a > high else whole(a)
        if width(t) < 32:
            return None
        return 0 if source == "f32" and width(t) == 32 else 1 << width(t) - 1

    for t in [*SIGNED, *UNSIGNED]:
        yield Case(f"cvt.{mode}.{t}.{source}", f"{t} {source}", partial(clamped, t=t))
    yield Case(f"cvt.{mode}.{source}.{source}", f"{source} {source}",
               lambda a: Fraction(whole(a)) if math.isfinite(a) else a)


def approximate_cases() -> Iterator[Case]:
    functions: dict[str, Callable[[float], Any]] = {
        "sin": math.sin, "cos": math.cos, "lg2": math.log2, "sqrt": math.sqrt, "tanh": math.tanh,
        "ex2": lambda a: 2**a, "rsqrt": lambda a: a**-0.5, "rcp": lambda a: 1 / a}
    for name, function in functions.items():
        # NVIDIA's own tanh has 11 bits.
        yield Case(f"{name}.approx.f32", "f32 f32", function, [[0.25, 0.75, 1.25, 2.5]],
                   1e-3 if name == "tanh" else 1e-5)
    for name in "approx", "full":
        yield Case(f"div.{name}.f32", "f32 f32 f32", operator.truediv, [[1.0, -7.0], [3.0]], 1e-6)


def shuffle_cases(lanes: int) -> Iterator[Case]:
    """As CUDA C defines them, for a warp that is cut into segments of `lanes`."""
    def case(mode: str, limit: int, source: Callable[[int, int], int]) -> Case:
        def expected(lane: int, b: int) -> int:
            other = source(lane, b)
            allowed = other // lanes == lane // lanes or (mode == "bfly" and other < lane)
            return 100 + other if allowed else lane

        return Case(f"shfl.sync.{mode}.b32 %d|%q, %a, %b, {(32 - lanes) << 8 | limit}, -1; "
                    "@%q add.u32 %d, %d, 100;", "u32 u32 u32", expected, [LANES, [0, 1, 5, 9, 31]])

    yield case("up", 0, operator.sub)
    yield case("down", 31, operator.add)
    yield case("bfly", 31, operator.xor)
    yield case("idx", 31, lambda lane, b: lane - lane % lanes + b % lanes)


def atomic_case(name: str, t: str, stored: Callable[..., Any], sources: str = "%b") -> Case:
    """It works on the first slot. The result is 0 if the old value is not returned."""
    signature = " ".join([t] * (2 + len(sources.split())))
    return Case(f"atom.global.{name}.{t} %t, [%record], {sources}; ld.global.{t} %d, [%record]; "
                f"setp.ne.b32 %q, %t, %a; @%q mov.b32 %d, 0;", signature, stored,
                [[1.5, -4.0], [0.25]] if t == "f32" else None)


OTHER_CASES = [
    Case("prmt.b32", "b32 b32 b32 b32",
         lambda a, b, c: {0x3210: 0x83020100, 0x4567: 0x04058607, 0xFEB0: 0x00FFFF00}[c],
         [[0x83020100], [0x07860504], [0x3210, 0x4567, 0xFEB0]]),
    Case("setp.nan.f32", "pred f32 f32", lambda a, b: math.isnan(a) or math.isnan(b)),
    Case("setp.num.f64", "pred f64 f64", lambda a, b: not math.isnan(a) and not math.isnan(b)),
    Case("selp.f32", "f32 f32 f32 pred", lambda a, b, c: a if c else b),
    Case("selp.b64", "b64 b64 b64 pred", lambda a, b, c: a if c else b),
    Case("cvt.f64.f32", "f64 f32", float),

    # Subnormal numbers are flushed going in and coming out.
    Case("mul.ftz.f32", "f32 f32 f32", lambda a, b: math.copysign(0, a),
         [[TINY["f32"], -TINY["f32"]], [2.0**100]]),
    Case("mul.ftz.f32", "f32 f32 f32", lambda a, b: 0.0, [[2.0**-100], [2.0**-30]]),
    Case("setp.gt.ftz.f32", "pred f32 f32", lambda a, b: a == 1, [[TINY["f32"], 1.0], [0.0]]),
    Case("add.sat.f32", "f32 f32 f32", lambda a, b: Fraction(min(max(a + b, 0), 1)),
         [[-1.0, 0.25, 1.0], [0.5]]),
    # A product that is rounded on its own is not fused with the sum.
    Case("mul.rn.f32 %d, %a, %a; add.rn.f32 %d, %d, 0fBF800000;", "f32 f32", lambda a: 2.0**-11,
         [[1 + 2.0**-12]]),

    # Operands, guards, branches and scopes
    Case("mad.lo.s32 %d, %a, -3, 0x10U;", "s32 s32", lambda a: 16 - 3 * a),
    Case("mul.f64 %d, %a, 0dC004000000000000;", "f64 f64", lambda a: -2.5 * a, [[3.0]]),
    Case("mov.b32 %d, %a;", "b32 f32", lambda a: 0xC0200000, [[-2.5]]),
    Case("mov.b32 %t, %a; add.f32 %u, %t, %t; mov.b32 %d, %u;", "f32 f32", lambda a: 2 * a,
         [[1.5]]),
    Case("mov.b64 {%t, %u}, %a; mov.b64 %d, {%u, %t};", "b64 b64",
         lambda a: a // 2**32 + a * 2**32),
    Case("mov.b64 {_, %d}, %a;", "b32 f64", lambda a: 0xC0040000, [[-2.5]]),
    Case("mov.u32 %d, 1; @!%a mov.u32 %d, 2;", "u32 pred", lambda a: 1 if a else 2),
    Case("mov.u32 %d, 0; $loop: add.u32 %d, %d, %a; sub.u32 %a, %a, 1; setp.ne.u32 %q, %a, 0; "
         "@%q bra $loop;", "u32 u32", lambda a: a * (a + 1) // 2, [[1, 100]]),
    Case("mov.u32 %t, 1; { .reg .b32 %t; mov.u32 %t, 2; } add.u32 %d, %a, %t;", "u32 u32",
         lambda a: a + 1),
    Case("mov.u32 %d, %laneid;", "u32 u32", lambda lane: lane, [LANES]),

    # Narrow loads extend, and vectors run upwards in memory.
    Case("ld.global.s8 %d, [%record+1];", "s32 b32", lambda a: wrap(a // 256, "s8")),
    Case("ld.global.u16 %d, [%record+2];", "u32 b32", lambda a: a // 2**16),
    Case("cvt.s32.s8 %d, %a;", "s32 b32", lambda a: wrap(a, "s8")),
    Case("ld.global.v2.u32 {%t, %u}, [%record]; sub.u32 %d, %t, %u;", "u32 b64",
         lambda a: a - a // 2**32),
    Case("st.global.v2.u32 [%record], {%a, %b}; ld.u64 %d, [%record];", "u64 u32 u32",
         lambda a, b: a + b * 2**32),
    # Each lane writes through a generic address, and reads its mirror image's by a shared one.
    Case(".shared .align 4 .b8 cells[128]; mov.u64 %w, cells; cvta.shared.u64 %w, %w; "
         "mad.wide.u32 %w, %a, 4, %w; st.u32 [%w], %a; bar.warp.sync -1; "
         "mov.u64 %w, cells; cvta.shared.u64 %w, %w; cvta.to.shared.u64 %w, %w; "
         "cvt.u32.u64 %t, %w; mad.lo.s32 %t, %a, -4, %t; ld.shared.u32 %d, [%t+124];",
         "u32 u32", lambda lane: 31 - lane, [LANES]),

    atomic_case("add", "u32", operator.add),
    atomic_case("add", "f32", operator.add),
    atomic_case("min", "s32", min),
    atomic_case("max", "u32", max),
    atomic_case("inc", "u32", lambda a, b: 0 if a >= b else a + 1),
    atomic_case("and", "b32", operator.and_),
    atomic_case("or", "b32", operator.or_),
    atomic_case("xor", "b32", operator.xor),
    atomic_case("exch", "b32", lambda a, b: b),
    atomic_case("cas", "b32", lambda a, b, c: c if a == b else a, "%b, %c"),

    Case("setp.lt.u32 %q, %a, %b; vote.sync.ballot.b32 %d, %q, -1;", "b32 u32 u32",
         lambda lane, b: 2**b - 1, [LANES, [0, 5, 32]]),
    Case("setp.lt.u32 %q, %a, %b; vote.sync.any.pred %d, %q, -1;", "pred u32 u32",
         lambda lane, b: b > 0, [LANES, [0, 5, 32]]),
    Case("setp.lt.u32 %q, %a, %b; vote.sync.all.pred %d, %q, -1;", "pred u32 u32",
         lambda lane, b: b == 32, [LANES, [0, 5, 32]]),
]


def all_cases() -> Iterator[Case]:
    integers = [*SIGNED, *UNSIGNED]
    for t in integers:
        yield from integer_cases(t)
        yield from (Case(f"cvt.{t}.{source}", f"{t} {source}", int) for source in integers)
    for t in ["pred", *BITS]:
        yield from logic_cases(t)
    for t in BITS:
        yield from bit_cases(t)
    yield from funnel_cases("wrap", lambda c: c % 32)
    yield from funnel_cases("clamp", lambda c: min(c, 32))
    for t, name in product(["s32", "u32", "s64", "u16", *FLOAT], "eq ne lt le gt ge".split()):
        yield from comparison_cases(t, name)
    wholes: list[Callable[[float], int]] = [round, math.trunc, math.floor, math.ceil]
    for t in FLOAT:
        yield from float_cases(t)
        for mode, whole in zip(ROUNDINGS, wholes):
            yield from rounded_cases(t, mode)
            yield from to_integer_cases(t, f"{mode}i", whole)
    for mode in ROUNDINGS:
        yield Case(f"cvt.{mode}.f32.f64", "f32 f64",
                   lambda a: Fraction(a) if math.isfinite(a) else a)
    yield from approximate_cases()
    yield from shuffle_cases(32)
    yield from shuffle_cases(8)
    yield from OTHER_CASES


def kernel(name: str, case: Case) -> str:
    result, *sources = case.signature.split()
    lines = [".reg .b32 %t, %u; .reg .b64 %w, %record; .reg .pred %q;", f".reg .{result} %d;",
             f"ld.param.u64 %w, [{name}_records]; mov.u32 %t, %ctaid.x; mov.u32 %u, %tid.x;",
             f"mad.lo.u32 %t, %t, 32, %u; mad.wide.u32 %record, %t, {8 * SLOTS}, %w;"]
    for slot, (register, type) in enumerate(zip(SOURCE_NAMES, sources)):
        place = f"[%record+{8 * slot}]"
        lines += [f".reg .{type} {register};",
                  f"ld.global.u32 %t, {place}; setp.ne.u32 {register}, %t, 0;" if type == "pred"
                  else f"ld.global.{type} {register}, {place};"]
    lines.append(case.ptx if ";" in case.ptx
                 else f"{case.ptx} {', '.join(['%d', *SOURCE_NAMES[:len(sources)]])};")
    place = f"[%record+{8 * (SLOTS - 1)}]"
    lines.append(f"selp.u32 %t, 1, 0, %d; st.global.u32 {place}, %t;" if result == "pred"
                 else f"st.global.{result} {place}, %d;")
    entry = f".visible .entry {name}(.param .u64 {name}_records)"
    return "\n".join([entry, "{", *lines, "ret;", "}"])


if __name__ == "__main__":
    kernels = [kernel(f"case{index}", case) for index, case in enumerate(all_cases())]
    Path(sys.argv[1]).write_text(
        "\n".join([".version 8.0", ".target sm_75", ".address_size 64", *kernels, ""]))
