"""Translates PTX to C for the stand-in driver. See docs/internals/gpu-backends.md.

An unknown instruction stops the build: add a row to instructions.py and a case to
instruction_cases.py. Function calls, dynamic shared memory, half precision, textures and tensor
cores are not translated. Last bits may differ from a GPU's, because `.approx` uses libm, and a
separate multiply and add are never fused.
"""
