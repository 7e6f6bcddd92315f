"""A kernel's registers and variables, and its operands as C expressions."""

from __future__ import annotations

import re
from collections import ChainMap
from dataclasses import dataclass

from .instructions import SPECIAL_REGISTERS
from .parse import Kernel, Registers, Unsupported, Variable, parse_literal


def width(type: str) -> int:
    return 1 if type == "pred" else int(type[1:])


def c_type(type: str) -> str:
    special = {"pred": "bool", "f32": "float", "f64": "double",
               "s128": "__int128", "u128": "unsigned __int128"}
    if type not in special and not re.fullmatch(r"[bsu](8|16|32|64)", type):
        raise Unsupported(f"the type .{type}")
    return special.get(type) or f"{'' if type[0] == 's' else 'u'}int{width(type)}_t"


def c_name(name: str) -> str:
    """The prefix keeps it apart from C's own names."""
    return "_" + re.sub(r"\W", "_", name)


def reinterpret(value: str, source: str, target: str) -> str:
    """PTX moves bits between integers and floats, where C would convert the number."""
    if target[0] == "f" and source[0] != "f":
        return f"ptx_{target}_from_bits({value})"
    if source[0] == "f" and target[0] != "f":
        value = f"ptx_bits_from_{source}({value})"
    return value if c_type(source) == c_type(target) else f"(({c_type(target)}){value})"


def elements(operand: str) -> list[str]:
    """Those of a vector such as {%f1, %f2}. Any other operand has one."""
    return [element.strip() for element in operand.strip("{}").split(",")]


@dataclass(frozen=True)
class Access:
    space: str  # or "generic"
    size: int  # in bytes
    is_write: bool
    line: int


class Operands:
    def __init__(self, kernel: Kernel, module_variables: list[Variable]) -> None:
        self.parameters = list(kernel.parameters)
        self.variables = {each.name: each for each in [*module_variables, *kernel.variables]}
        self.register_types: ChainMap[str, str] = ChainMap()
        # The variables that the kernel has named so far, in that order.
        self.used: list[Variable] = []

    def enter_block(self) -> None:
        self.register_types = self.register_types.new_child()

    def leave_block(self) -> None:
        self.register_types = self.register_types.parents

    def declare(self, registers: Registers) -> str:
        self.register_types.update(dict.fromkeys(registers.names, registers.type))
        return f"{c_type(registers.type)} {', '.join(map(c_name, registers.names))};"

    def used_in(self, *spaces: str) -> list[Variable]:
        return [variable for variable in self.used if variable.space in spaces]

    def read(self, operand: str, type: str) -> str:
        if operand in self.register_types:
            return reinterpret(c_name(operand), self.register_types[operand], type)
        if operand in SPECIAL_REGISTERS:
            return reinterpret(SPECIAL_REGISTERS[operand], "u32", type)
        if operand in self.variables:
            return reinterpret(self._address_of(self.variables[operand]), "u64", type)
        if operand.startswith("!"):
            return f"(!{self.read(operand[1:], type)})"
        if operand.startswith("{"):
            parts = elements(operand)
            bits = width(type) // len(parts)
            packed = " | ".join(f"(uint64_t){self.read(part, f'b{bits}')} << {index * bits}"
                                for index, part in enumerate(parts))
            return reinterpret(f"({packed})", "u64", type)
        value = parse_literal(operand)
        if value is None:
            raise Unsupported(f"the operand '{operand}'")
        return reinterpret(f"UINT64_C({value % (1 << 64):#x})", "u64", type)

    def write(self, operand: str, type: str, value: str) -> str:
        value = f"({c_type(type)})({value})"
        if operand == "_":
            return f"(void){value};"
        if operand.startswith("{"):
            parts = elements(operand)
            bits = width(type) // len(parts)
            unpacked = " ".join(self.write(part, f"b{bits}", f"whole >> {index * bits}")
                                for index, part in enumerate(parts))
            return f"{{ const uint64_t whole = {value}; {unpacked} }}"
        if operand not in self.register_types:
            raise Unsupported(f"the destination '{operand}'")
        return f"{c_name(operand)} = {reinterpret(value, type, self.register_types[operand])};"

    def pointer(self, operand: str, access: Access) -> str:
        """For an operand such as [%rd1+8]. Evaluating the pointer checks the access."""
        found = re.fullmatch(r"\[([^+\]]+)(?:\+(-?\d+))?\]", operand)
        if not found or (access.space == "param") != (found[1] in self.parameters):
            raise Unsupported(f"the address '{operand}'")
        base, offset = found[1], found[2] or "0"
        if access.space == "param":
            return f"((char *)&arguments[{self.parameters.index(base)}] + {offset})"
        space = "global" if access.space == "const" else access.space
        address = f"{self.read(base, 'u32' if space == 'shared' else 'u64')} + {offset}"
        site = f"ACCESS({access.size}, {int(access.is_write)}, {access.line})"
        return f"ptx_{space}({address}, {site}{'' if space == 'global' else ', &memory'})"

    def _address_of(self, variable: Variable) -> str:
        if variable not in self.used:
            self.used.append(variable)
        if variable.space == "shared":
            return f"((uint64_t)SHARED_SPACING * {self.used_in('shared').index(variable)})"
        if variable.space == "local":
            return "(uintptr_t)memory.local"
        return f"{c_name(variable.name)}.address"
