"""Writes a module as C: a function for each kernel, in which each register is a variable."""

from __future__ import annotations

from pathlib import Path

from .instructions import ROUNDING, Operation, find_operation
from .operands import Access, Operands, c_name, c_type, elements, width
from .parse import Block, Instruction, Kernel, Label, Module, Registers, Unsupported, Variable

SPACES = {"global", "const", "shared", "local", "param"}
VECTOR_LENGTHS = {"v2": 2, "v4": 4}
# As in standin_kernel.
PARAMETER_LETTERS = {"u64": "p", "u32": "u", "f32": "f"}
# Half of a fiber's stack.
MAX_LOCAL_BYTES = 32768


class InstructionWriter:
    def __init__(self, instruction: Instruction, operation: Operation, operands: Operands) -> None:
        self.instruction, self.operands = instruction, operands
        self.row, self.modifiers = operation.row, operation.modifiers
        types = operation.types or ["b32"]
        self.type, self.last_type = types[0], types[-1]
        self.wide_type = f"{'s' if self.type[0] == 's' else 'u'}{2 * width(self.type)}"

        named = {"T": self.type, "S": self.last_type, "W": self.wide_type}
        results, sources = ([named.get(word, word) for word in side.split()]
                            for side in self.row.signature.split("="))
        if len(results) + len(sources) != len(instruction.operands):
            raise Unsupported(f"'{instruction.opcode}' with {len(instruction.operands)} operands")
        self.result_type = results[0] if results else ""
        self.destination = instruction.operands[0] if results else ""
        self.sources = list(zip(instruction.operands[len(results):], sources))

    def write(self) -> str:
        vector = self.modifiers & VECTOR_LENGTHS.keys()
        if vector:
            return self._vector_access(VECTOR_LENGTHS[vector.pop()])
        values = [self._source(operand, type) for operand, type in self.sources]
        rounding = self.modifiers & ROUNDING.keys() - {"rn"}
        if rounding:
            return self._rounded(values, ROUNDING[rounding.pop()])
        destination, _, predicate = self.destination.partition("|")
        statement = self._assign(destination, self._fill(self.row.expression, values))
        if not predicate:
            return statement
        if not self.row.predicate:
            raise Unsupported(f"'{self.instruction.opcode}' with two results")
        # The predicate goes first, as the other result may overwrite a source.
        flag = self._fill(self.row.predicate, values)
        return f"{self.operands.write(predicate, 'pred', flag)} {statement}"

    def _fill(self, expression: str, values: list[str]) -> str:
        return expression.format(
            **dict(zip("abcd", values)), bits=width(self.type), T=c_type(self.type),
            W=c_type(self.wide_type) if "{W}" in expression else "",
            f="f" if self.last_type == "f32" else "", line=self.instruction.line)

    def _flush(self, value: str, type: str) -> str:
        return f"ptx_flush({value})" if "ftz" in self.modifiers and type == "f32" else value

    def _source(self, operand: str, type: str, length: int = 1) -> str:
        if type == "label":
            return c_name(operand)
        if type != "address":
            return self._flush(self.operands.read(operand, type), type)
        [space] = self.modifiers & SPACES or {"generic"}
        access = Access(space, length * width(self.type) // 8, self.row.name != "ld",
                        self.instruction.line)
        return f"(({c_type(self.type)} *){self.operands.pointer(operand, access)})"

    def _assign(self, destination: str, value: str) -> str:
        if not destination:
            return f"{value};"
        if "sat" in self.modifiers and self.result_type[0] == "f":
            value = f"ptx_saturate({value})"
        return self.operands.write(destination, self.result_type,
                                   self._flush(value, self.result_type))

    def _rounded(self, values: list[str], mode: str) -> str:
        """Only volatile values keep the compiler from moving the arithmetic out of the mode."""
        names = [f"source{index}" for index in range(len(values))]
        copies = " ".join(f"volatile {c_type(type)} {name} = {value};"
                          for (_, type), name, value in zip(self.sources, names, values))
        result = f"volatile {c_type(self.result_type)} result"
        return (f"{{ fesetround({mode}); {copies} "
                f"{result} = {self._fill(self.row.expression, names)}; fesetround(FE_TONEAREST); "
                f"{self._assign(self.destination, 'result')} }}")

    def _vector_access(self, length: int) -> str:
        """One check for the whole vector, then a load or a store for each element."""
        [address, *stored] = self.sources
        statements = [f"{c_type(self.type)} *vector = {self._source(*address, length)};"]
        parts = elements(stored[0][0] if stored else self.destination)
        if len(parts) != length:
            raise Unsupported(f"'{self.instruction.opcode}' with {len(parts)} elements")
        for index, part in enumerate(parts):
            values = [f"(vector + {index})", *([self._source(part, self.type)] if stored else [])]
            statements.append(
                self._assign("" if stored else part, self._fill(self.row.expression, values)))
        return f"{{ {' '.join(statements)} }}"


def emit_instruction(instruction: Instruction, operands: Operands) -> str:
    try:
        text = InstructionWriter(instruction, find_operation(instruction.opcode), operands).write()
        if instruction.guard:
            text = f"if ({operands.read(instruction.guard, 'pred')}) {{ {text} }}"
    except Unsupported as error:
        error.line = instruction.line
        raise
    return f"{text} // {instruction.line}"


def emit_block(block: Block, operands: Operands) -> list[str]:
    lines = []
    operands.enter_block()
    for statement in block.statements:
        if isinstance(statement, Registers):
            lines.append(operands.declare(statement))
        elif isinstance(statement, Label):
            lines.append(f"{c_name(statement.name)}:;")
        elif isinstance(statement, Block):
            lines += emit_block(statement, operands)
        else:
            lines.append(emit_instruction(statement, operands))
    operands.leave_block()
    return ["{", *lines, "}"]


def emit_kernel(kernel: Kernel, operands: Operands) -> list[str]:
    """Defines the standin_kernel kernel_NAME."""
    try:
        body = emit_block(kernel.body, operands)
        if not set(kernel.parameters.values()) <= PARAMETER_LETTERS.keys():
            raise Unsupported("a parameter that is no pointer, u32 or float")
        local_bytes = sum(variable.size for variable in operands.used_in("local"))
        if len(operands.used_in("local")) > 1 or local_bytes > MAX_LOCAL_BYTES:
            raise Unsupported(f"local memory beyond one variable of {MAX_LOCAL_BYTES} bytes")
    except Unsupported as error:
        error.kernel, error.line = kernel.name, error.line or kernel.line
        raise
    name = kernel.name
    letters = "".join(PARAMETER_LETTERS[type] for type in kernel.parameters.values())
    shared = [variable.size for variable in operands.used_in("shared")]
    return [
        f"static const uint32_t shared_{name}[] = {{{', '.join(map(str, shared or [0]))}}};",
        f"static void run_{name}(const uint64_t *arguments)",
        "{",
        f"_Alignas(16) char local[{local_bytes or 1}];",
        f"const ptx_memory memory = {{shared_{name}, {len(shared) or 1}, local, {local_bytes}}};",
        *body,
        "}",
        f'static const standin_kernel kernel_{name} = {{"{name}", PTX_FILE, run_{name}, '
        f'"{letters}", shared_{name}, {len(shared)}}};',
    ]


def emit_variable(variable: Variable) -> str:
    initial = f"(const uint8_t[{variable.size}]){{{', '.join(map(str, variable.initial or [0]))}}}"
    return f"static standin_variable {c_name(variable.name)} = {{{initial}, {variable.size}}};"


def emit_list(type: str, name: str, members: list[str]) -> str:
    return f"static {type} *const {name}[] = {{{''.join(f'&{each}, ' for each in members)}NULL}};"


def emit_module(module: Module, ptx: Path, image: Path) -> str:
    kernels: list[str] = []
    variables: dict[str, Variable] = {}
    for kernel in module.kernels:
        operands = Operands(kernel, module.variables)
        kernels += emit_kernel(kernel, operands)
        variables.update({c_name(each.name): each for each in operands.used_in("global", "const")})
    major, minor = module.version
    return "\n".join([
        f"// Translated from {ptx.name}. Each statement ends with its line there.",
        '#include "tests/cuda_driver/kernel_runtime.h"',
        f'#define PTX_FILE "{ptx}"',
        *map(emit_variable, variables.values()),
        *kernels,
        emit_list("standin_variable", "variables", list(variables)),
        emit_list("const standin_kernel", "kernels",
                  [f"kernel_{kernel.name}" for kernel in module.kernels]),
        f'STANDIN_PROGRAM("{image}", {major}, {minor}, kernels, variables)',
        ""])
