"""Translates PTX to C for the stand-in driver. docs/gpu.md says what is modelled."""
