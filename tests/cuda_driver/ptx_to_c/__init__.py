"""Translates PTX to C for the stand-in driver. See docs/internals/gpu-backends.md."""
