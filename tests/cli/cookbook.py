"""A filter from Robert Bristow-Johnson's Audio EQ Cookbook, as scipy takes one."""

import numpy as np

import sound


def peak_filter(hz, gain_db, q):
    angle, gain = 2 * np.pi * hz / sound.RATE, 10 ** (gain_db / 40)
    alpha = np.sin(angle) / (2 * q)
    return [[1 + width, -2 * np.cos(angle), 1 - width] for width in (alpha * gain, alpha / gain)]
