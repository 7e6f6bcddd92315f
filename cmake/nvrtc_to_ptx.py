"""nvrtc_to_ptx.py LIBRARY SOURCE OUTPUT [OPTION...]

Compiles CUDA C to PTX with NVRTC, which NVIDIA ships as a library with no program.
"""

import ctypes
import sys
from pathlib import Path


def read_text(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, name: str) -> bytes:
    size = ctypes.c_size_t()
    nvrtc[f"nvrtcGet{name}Size"](program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value + 1)
    nvrtc[f"nvrtcGet{name}"](program, text)
    return text.value


def main(library: str, source: str, output: str, *options: str) -> None:
    try:
        nvrtc = ctypes.CDLL(library)
    except OSError as error:
        sys.exit(f"cannot load NVRTC ({error}); set WFX_NVRTC to a libnvrtc.so.12, or to OFF")
    program = ctypes.c_void_p()
    words = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
    result = nvrtc.nvrtcCreateProgram(ctypes.byref(program), Path(source).read_bytes(),
                                      Path(source).name.encode(), 0, None, None)
    result = result or nvrtc.nvrtcCompileProgram(program, len(options), words)
    sys.stderr.buffer.write(read_text(nvrtc, program, "ProgramLog"))
    if result:
        sys.exit(f"NVRTC could not compile {source} (error {result})")
    Path(output).write_bytes(read_text(nvrtc, program, "PTX"))


if __name__ == "__main__":
    main(*sys.argv[1:])
