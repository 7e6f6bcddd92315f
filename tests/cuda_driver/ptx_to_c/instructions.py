"""What each PTX instruction computes, as a C expression. A new instruction is one row of ROWS.

The expressions may call libm and what kernel_runtime.h declares. Signed arithmetic wraps.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

from .parse import Unsupported

SIGNED = "s16 s32 s64"
UNSIGNED = "u16 u32 u64"
INTEGER = f"{SIGNED} {UNSIGNED}"
BITS = "b16 b32 b64"
FLOAT = "f32 f64"
NARROW = "s16 s32 u16 u32"
ANY = f"{BITS} {INTEGER} {FLOAT}"
CONVERTED = f"s8 u8 {INTEGER}"
STORED = f"b8 s8 u8 {ANY}"

ROUNDING = {"rn": "FE_TONEAREST", "rz": "FE_TOWARDZERO", "rm": "FE_DOWNWARD", "rp": "FE_UPWARD"}
ROUNDED = "rn rz rm rp ftz sat"
# An approximation is computed as well as libm can, so a GPU's last bits may differ.
APPROXIMATE = "approx full ftz"
# Threads run one at a time and there is no cache, so these change nothing.
ORDERING = "volatile relaxed acquire release acq_rel sc cta gpu gl sys"
CACHING = "nc ca cg cs lu cv wb wt L1::no_allocate L1::evict_last L2::64B L2::128B"
ACCESS = f"global const shared local param v2 v4 {ORDERING} {CACHING}"


@dataclass(frozen=True)
class Row:
    # The opcode, with any modifiers that choose the operation.
    name: str
    # The types that may end the opcode. cvt has two, as in f32.s32.
    types: str
    # The operands' types, as "result = sources". T is the opcode's type, S its second, and W twice
    # as wide as T. A source may also be a label or an address.
    signature: str
    # {a} to {d} are the sources, {bits} is T's width, {T} and {W} are C types, and {line} is the
    # PTX line. {f} is the suffix of libm's functions for the last type.
    expression: str
    # The other modifiers that it may have. emit.py applies rounding, ftz, sat, spaces and vectors.
    modifiers: str = ""
    # For a result that is written as r|p, the value of p.
    predicate: str = ""


def pairs(results: str, sources: str) -> str:
    return " ".join(map(".".join, product(results.split(), sources.split())))


def compare(name: str, types: str, expression: str) -> Row:
    return Row(f"setp.{name}", types, "pred = T T", expression, "ftz")


def shuffle(mode: str) -> Row:
    lane = f"ptx_lane_{mode}({{b}}, {{c}})"
    return Row(f"shfl.sync.{mode}", "b32", "T = T T T T", f"ptx_shuffle({{a}}, {lane}, {{d}})",
               predicate=f"{lane} >= 0")


def atomic(name: str, types: str, stored: str, sources: str = "T") -> Row:
    return Row(f"atom.{name}", types, f"T = address {sources}",
               f"({{{{ {{T}} *at = {{a}}, old = *at; *at = {stored}; old; }}}})", ACCESS)


def to_integer(mode: str, function: str) -> list[Row]:
    whole = function + "{f}({a})"
    return [
        Row(f"cvt.{mode}", "f32.f32 f64.f64", "T = S", whole, "ftz sat"),
        Row(f"cvt.{mode}", pairs(f"s8 {SIGNED}", FLOAT), "T = S",
            f"ptx_to_signed({whole}, {{bits}}, sizeof {{a}})", "ftz sat"),
        Row(f"cvt.{mode}", pairs(f"u8 {UNSIGNED}", FLOAT), "T = S",
            f"ptx_to_unsigned({whole}, {{bits}}, sizeof {{a}})", "ftz sat"),
    ]


ROWS = [
    # Integers. Division by zero has no defined result, and does not trap.
    Row("add", INTEGER, "T = T T", "{a} + {b}"),
    Row("sub", INTEGER, "T = T T", "{a} - {b}"),
    Row("mul.lo", INTEGER, "T = T T", "{a} * {b}"),
    Row("mul.hi", INTEGER, "T = T T", "({W}){a} * {b} >> {bits}"),
    Row("mul.wide", NARROW, "W = T T", "({W}){a} * {b}"),
    Row("mad.lo", INTEGER, "T = T T T", "{a} * {b} + {c}"),
    Row("mad.hi", INTEGER, "T = T T T", "(({W}){a} * {b} >> {bits}) + {c}"),
    Row("mad.wide", NARROW, "W = T T W", "({W}){a} * {b} + {c}"),
    Row("div", UNSIGNED, "T = T T", "{b} ? {a} / {b} : -1"),
    Row("rem", UNSIGNED, "T = T T", "{b} ? {a} % {b} : -1"),
    Row("div", SIGNED, "T = T T", "{b} == -1 ? -{a} : {b} ? {a} / {b} : -1"),
    Row("rem", SIGNED, "T = T T", "{b} == -1 ? 0 : {b} ? {a} % {b} : -1"),
    Row("neg", SIGNED, "T = T", "-{a}"),
    Row("abs", SIGNED, "T = T", "{a} < 0 ? -{a} : {a}"),
    Row("sad", INTEGER, "T = T T T", "({a} < {b} ? {b} - {a} : {a} - {b}) + {c}"),
    Row("min", INTEGER, "T = T T", "{a} < {b} ? {a} : {b}"),
    Row("max", INTEGER, "T = T T", "{a} > {b} ? {a} : {b}"),

    # Bits. Unlike C, PTX defines a shift by the whole width or more.
    Row("and", f"pred {BITS}", "T = T T", "{a} & {b}"),
    Row("or", f"pred {BITS}", "T = T T", "{a} | {b}"),
    Row("xor", f"pred {BITS}", "T = T T", "{a} ^ {b}"),
    Row("not", BITS, "T = T", "~{a}"),
    Row("not", "pred", "T = T", "!{a}"),
    Row("shl", BITS, "T = T u32", "{b} < {bits} ? {a} << {b} : 0"),
    Row("shr", f"{BITS} {UNSIGNED}", "T = T u32", "{b} < {bits} ? {a} >> {b} : 0"),
    Row("shr", SIGNED, "T = T u32", "{a} >> ({b} < {bits} ? {b} : {bits} - 1)"),
    Row("shf.l.wrap", "b32", "T = T T u32", "ptx_join({a}, {b}) << {c} % 32 >> 32"),
    Row("shf.r.wrap", "b32", "T = T T u32", "ptx_join({a}, {b}) >> {c} % 32"),
    Row("shf.l.clamp", "b32", "T = T T u32", "ptx_join({a}, {b}) << ({c} < 32 ? {c} : 32) >> 32"),
    Row("shf.r.clamp", "b32", "T = T T u32", "ptx_join({a}, {b}) >> ({c} < 32 ? {c} : 32)"),
    Row("popc", "b32 b64", "u32 = T", "__builtin_popcountll({a})"),
    Row("clz", "b32 b64", "u32 = T", "{bits} - ptx_bit_length({a})"),
    Row("bfind", "u32 u64", "u32 = T", "ptx_bit_length({a}) - 1"),
    Row("bfind.shiftamt", "u32 u64", "u32 = T", "{a} ? {bits} - ptx_bit_length({a}) : -1"),
    Row("brev", "b32 b64", "T = T", "ptx_reverse({a}) >> (64 - {bits})"),
    Row("bfe", "u32 u64", "T = T u32 u32", "ptx_extract({a}, {b}, {c})"),
    Row("bfe", "s32 s64", "T = T u32 u32", "ptx_extract_signed({a}, {b}, {c})"),
    Row("bfi", "b32 b64", "T = T T u32 u32", "ptx_insert({a}, {b}, {c}, {d})"),
    Row("prmt", "b32", "T = T T T", "ptx_permute(ptx_join({a}, {b}), {c})"),

    # Floats
    Row("add", FLOAT, "T = T T", "{a} + {b}", ROUNDED),
    Row("sub", FLOAT, "T = T T", "{a} - {b}", ROUNDED),
    Row("mul", FLOAT, "T = T T", "{a} * {b}", ROUNDED),
    Row("fma", FLOAT, "T = T T T", "fma{f}({a}, {b}, {c})", ROUNDED),
    Row("div", FLOAT, "T = T T", "{a} / {b}", f"{ROUNDED} {APPROXIMATE}"),
    Row("rcp", FLOAT, "T = T", "1 / {a}", f"{ROUNDED} {APPROXIMATE}"),
    Row("sqrt", FLOAT, "T = T", "sqrt{f}({a})", f"{ROUNDED} {APPROXIMATE}"),
    Row("rsqrt", FLOAT, "T = T", "1 / sqrt({a})", APPROXIMATE),
    Row("sin", "f32", "T = T", "sinf({a})", APPROXIMATE),
    Row("cos", "f32", "T = T", "cosf({a})", APPROXIMATE),
    Row("tanh", "f32", "T = T", "tanhf({a})", APPROXIMATE),
    Row("ex2", "f32", "T = T", "exp2f({a})", APPROXIMATE),
    Row("lg2", "f32", "T = T", "log2f({a})", APPROXIMATE),
    Row("neg", FLOAT, "T = T", "-{a}", "ftz"),
    Row("abs", FLOAT, "T = T", "fabs{f}({a})", "ftz"),
    Row("min", FLOAT, "T = T T", "ptx_minimum({a}, {b})", "ftz"),
    Row("max", FLOAT, "T = T T", "-ptx_minimum(-{a}, -{b})", "ftz"),
    Row("copysign", FLOAT, "T = T T", "copysign{f}({b}, {a})"),

    # Comparisons. Of floats, those that end in u hold for a NaN, and the others do not.
    compare("eq", ANY, "{a} == {b}"),
    compare("ne", f"{BITS} {INTEGER}", "{a} != {b}"),
    compare("ne", FLOAT, "islessgreater({a}, {b})"),
    compare("lt", f"{INTEGER} {FLOAT}", "{a} < {b}"),
    compare("le", f"{INTEGER} {FLOAT}", "{a} <= {b}"),
    compare("gt", f"{INTEGER} {FLOAT}", "{a} > {b}"),
    compare("ge", f"{INTEGER} {FLOAT}", "{a} >= {b}"),
    compare("equ", FLOAT, "!islessgreater({a}, {b})"),
    compare("neu", FLOAT, "{a} != {b}"),
    compare("ltu", FLOAT, "!({a} >= {b})"),
    compare("leu", FLOAT, "!({a} > {b})"),
    compare("gtu", FLOAT, "!({a} <= {b})"),
    compare("geu", FLOAT, "!({a} < {b})"),
    compare("num", FLOAT, "!isunordered({a}, {b})"),
    compare("nan", FLOAT, "isunordered({a}, {b})"),
    Row("selp", ANY, "T = T T pred", "{c} ? {a} : {b}"),

    # Conversions
    Row("mov", f"pred {ANY}", "T = T", "{a}"),
    Row("cvt", pairs(CONVERTED, CONVERTED), "T = S", "{a}"),
    Row("cvt", pairs(FLOAT, f"{CONVERTED} {FLOAT}"), "T = S", "{a}", ROUNDED),
    *to_integer("rni", "rint"),
    *to_integer("rzi", "trunc"),
    *to_integer("rmi", "floor"),
    *to_integer("rpi", "ceil"),

    # Memory. Generic addresses are the host's, and so are those of every space but shared.
    Row("ld", STORED, "T = address", "*{a}", ACCESS),
    Row("st", STORED, "= address T", "*{a} = {b}", ACCESS),
    atomic("add", "s32 u32 u64 f32 f64", "old + {b}"),
    atomic("min", "s32 u32 s64 u64", "old < {b} ? old : {b}"),
    atomic("max", "s32 u32 s64 u64", "old > {b} ? old : {b}"),
    atomic("inc", "u32", "old < {b} ? old + 1 : 0"),
    atomic("and", "b32 b64", "old & {b}"),
    atomic("or", "b32 b64", "old | {b}"),
    atomic("xor", "b32 b64", "old ^ {b}"),
    atomic("exch", "b32 b64", "{b}"),
    atomic("cas", "b32 b64", "old == {b} ? {c} : old", "T T"),
    Row("cvta", "u64", "T = T", "{a}", "to global const local"),
    Row("cvta.shared", "u64", "T = T", "(uintptr_t)standin_shared + {a}"),
    Row("cvta.to.shared", "u64", "T = T", "{a} - (uintptr_t)standin_shared"),
    Row("membar", "", "=", "", ORDERING),
    Row("fence", "", "=", "", ORDERING),

    # Control, and the threads of a group or a warp together
    Row("bra", "", "= label", "goto {a}", "uni"),
    Row("ret", "", "=", "return"),
    Row("bar.sync", "", "= u32", "standin_barrier({line})"),
    Row("bar.warp.sync", "", "= b32", "standin_warp_gather(0, {a})"),
    Row("vote.sync.ballot", "b32", "T = pred b32", "ptx_ballot({a}, {b})"),
    Row("vote.sync.any", "pred", "T = pred b32", "ptx_ballot({a}, {b}) != 0"),
    Row("vote.sync.all", "pred", "T = pred b32", "ptx_ballot({a}, {b}) == UINT32_MAX"),
    *map(shuffle, ["up", "down", "bfly", "idx"]),
]

SPECIAL_REGISTERS = {
    "%tid.x": "standin_thread.index", "%tid.y": "0", "%tid.z": "0",
    "%ntid.x": "standin_thread.group_size", "%ntid.y": "1", "%ntid.z": "1",
    "%ctaid.x": "standin_thread.group[0]", "%ctaid.y": "standin_thread.group[1]", "%ctaid.z": "0",
    "%nctaid.x": "standin_thread.groups[0]", "%nctaid.y": "standin_thread.groups[1]",
    "%nctaid.z": "1",
    "%laneid": "ptx_lane()", "WARP_SZ": "WARP_LANES",
}


@dataclass(frozen=True)
class Operation:
    """A row as one opcode uses it."""

    row: Row
    types: list[str]
    modifiers: set[str]


def find_operation(opcode: str) -> Operation:
    words = opcode.split(".")
    types = [word for word in words if word in f"pred {STORED}".split()]
    for row in ROWS:
        name = row.name.split(".")
        if name[0] != words[0] or ".".join(types) not in row.types.split(" "):
            continue
        modifiers = set(words) - {*name, *types}
        if set(name) <= set(words) and modifiers <= set(row.modifiers.split()):
            return Operation(row, types, modifiers)
    raise Unsupported(f"'{opcode}'; add it to tests/cuda_driver/ptx_to_c/instructions.py")
