"""Reads the PTX that NVIDIA's compilers write. It knows the syntax, and no instruction."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Union


class Unsupported(Exception):
    """The message completes "cannot translate ...". Callers fill in the place."""

    line = 0
    kernel = ""


@dataclass
class Variable:
    space: str  # global, const, shared or local
    name: str
    alignment: int
    size: int  # in bytes
    initial: bytes  # the rest is zero


@dataclass
class Registers:
    type: str
    names: list[str]


@dataclass
class Label:
    name: str


@dataclass
class Instruction:
    line: int
    guard: str  # "%p1", "!%p1" or ""
    opcode: str  # with its modifiers and types
    operands: list[str]


@dataclass
class Block:
    """The statements between two braces, which are the scope of its registers."""

    statements: list[Statement] = field(default_factory=list)


Statement = Union[Registers, Label, Instruction, Block]


@dataclass
class Kernel:
    name: str
    line: int
    parameters: dict[str, str]  # the type of each, in order
    variables: list[Variable] = field(default_factory=list)
    body: Block = field(default_factory=Block)


@dataclass
class Module:
    version: tuple[int, int]  # of the PTX ISA
    variables: list[Variable] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)


# Space, comments, debugging information and hints to the optimiser.
IGNORED = re.compile(r"""(?: \s+ | //.* | \.(?:loc|file|target)\s.* | \.address_size\ 64
                           | \.pragma\s[^;]*; | \.section\s[^}]*\}
                           | \.(?:maxntid|minnctapersm|maxnreg)\s.* )*""", re.VERBOSE)
VERSION = r"\.version (\d+)\.(\d+)"
VARIABLE = (r"(?:\.visible )?\.(global|const|shared|local) \.align (\d+) \.[bsuf](\d+)\s+"
            r"([\w$]+)(?:\[(\d+)\])?(?: = \{?([-\w, ]+)\}?)?;")
ENTRY = r"(?:\.visible )?\.entry (\w+)\s*\("
PARAMETER = r"\.param \.(\w+)(?: \.ptr(?: \.global)? \.align \d+)? (\w+),?"
REGISTERS = r"\.reg\s+\.(\w+)\s+([^;]+);"
LABEL = r"([\w$]+):(?!:)"
INSTRUCTION = r"(?:@(!?%?\w+)\s+)?([a-z][\w.:]*)([^;]*);"
OPERAND = r"\{[^}]*\}|[^,\s][^,]*"


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.line = 1  # of the last text taken, or of the text that could not be
        self._line_position = 0

    def take(self, pattern: str) -> re.Match[str] | None:
        ignored = IGNORED.match(self.text, self.position)
        self.position = ignored.end() if ignored else self.position
        self.line += self.text.count("\n", self._line_position, self.position)
        self._line_position = self.position
        found = re.compile(pattern).match(self.text, self.position)
        self.position = found.end() if found else self.position
        return found

    def expect(self, pattern: str) -> re.Match[str]:
        found = self.take(pattern)
        if not found:
            raise Unsupported("'" + self.text[self.position:].partition("\n")[0].strip() + "'")
        return found


def parse_literal(text: str) -> int | None:
    """The value of an integer, or the bits of a float. None if the text is neither."""
    if re.fullmatch(r"0[fFdD][0-9a-fA-F]+", text):
        return int(text[2:], 16)
    if re.fullmatch(r"-?(0|[1-9]\d*|0[xX][0-9a-fA-F]+)U?", text):
        return int(text.rstrip("U"), 0)
    return None


def parse_variable(found: re.Match[str]) -> Variable:
    space, alignment, width, name, count, values = found.groups()
    bits = int(width)
    initial = b""
    for text in values.split(",") if values else []:
        value = parse_literal(text.strip())
        if value is None:
            raise Unsupported(f"the initial value '{text}'")
        initial += (value % (1 << bits)).to_bytes(bits // 8, "little")
    return Variable(space, name, int(alignment), int(count or 1) * bits // 8, initial)


def parse_registers(found: re.Match[str]) -> Registers:
    """%r<3> stands for %r0, %r1 and %r2."""
    names = []
    for name, count in re.findall(r"([%\w]+)(?:<(\d+)>)?", found[2]):
        names += [f"{name}{index}" for index in range(int(count))] if count else [name]
    return Registers(found[1], names)


def parse_block(scanner: Scanner, kernel: Kernel) -> Block:
    block = Block()
    while not scanner.take(r"\}"):
        if found := scanner.take(LABEL):
            block.statements.append(Label(found[1]))
        elif found := scanner.take(INSTRUCTION):
            operands = [operand.strip() for operand in re.findall(OPERAND, found[3])]
            block.statements.append(Instruction(scanner.line, found[1] or "", found[2], operands))
        elif found := scanner.take(REGISTERS):
            block.statements.append(parse_registers(found))
        elif found := scanner.take(VARIABLE):
            kernel.variables.append(parse_variable(found))
        else:
            scanner.expect(r"\{")
            block.statements.append(parse_block(scanner, kernel))
    return block


def parse_kernel(scanner: Scanner, name: str) -> Kernel:
    kernel = Kernel(name, scanner.line, {})
    try:
        while not scanner.take(r"\)"):
            found = scanner.expect(PARAMETER)
            kernel.parameters[found[2]] = found[1]
        scanner.expect(r"\{")
        kernel.body = parse_block(scanner, kernel)
    except Unsupported as error:
        error.kernel = name
        raise
    return kernel


def parse_module(text: str) -> Module:
    scanner = Scanner(text)
    try:
        version = scanner.expect(VERSION)
        module = Module((int(version[1]), int(version[2])))
        while not scanner.take(r"\Z"):
            if found := scanner.take(VARIABLE):
                module.variables.append(parse_variable(found))
            else:
                module.kernels.append(parse_kernel(scanner, scanner.expect(ENTRY)[1]))
    except Unsupported as error:
        error.line = scanner.line
        raise
    return module
