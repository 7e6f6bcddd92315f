"""Amp models with seeded random weights, as the JSON of .nam files.

A signal that peaks near 0.25 is distorted, comes out at about that level, and depends on every
layer. The loudness that they state is not measured."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import numpy as np

Model = dict[str, Any]

LOUDNESS_DB = -20.0


@dataclass
class Array:
    """`taps` and `activations` repeat over the layers."""

    channels: int
    dilations: Sequence[int]
    taps: Sequence[int] = (3,)
    activations: Sequence[Any] = ("Tanh",)
    head_taps: int = 1
    head_bias: bool = True


class Weights:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.values: list[float] = []

    def add(self, count: int, rms: float) -> None:
        self.values += map(float, np.round(self.random.uniform(-1, 1, count) * rms * 3**0.5, 7))

    def add_matrix(self, rows: int, columns: int, gain: float) -> None:
        """Rows of random signs, which multiply the level by `gain` even where they are short."""
        sizes = self.random.uniform(0.5, 1.5, rows * columns) * gain / columns**0.5
        self.values += np.round(sizes * self.random.choice([-1, 1], len(sizes)), 7).tolist()


def file_of(architecture: str, config: Model, weights: list[float]) -> Model:
    return {"version": "0.7.0", "architecture": architecture, "config": config, "weights": weights,
            "sample_rate": 48000, "metadata": {"loudness": LOUDNESS_DB}}


def wavenet(arrays: Sequence[Array], seed: int = 0) -> Model:
    weights, configs, scale = Weights(seed), [], 0.25
    widths = [1, *(array.channels for array in arrays), 1]
    for array, inputs, outputs in zip(arrays, widths, widths[2:]):
        channels, layers = array.channels, range(len(array.dilations))
        taps = [array.taps[i % len(array.taps)] for i in layers]
        weights.add_matrix(channels, inputs, 3 if array is arrays[0] else 0.8)
        for count in taps:
            weights.add_matrix(channels, channels * count, 1)
            weights.add(channels, 0.1)
            weights.add_matrix(channels, 1, 2)
            weights.add_matrix(channels, channels, 0.35)
            weights.add(channels, 0.03)
        weights.add_matrix(outputs, channels * array.head_taps, len(layers) ** -0.5)
        weights.add(outputs * array.head_bias, 0.05)
        configs.append({
            "input_size": inputs, "condition_size": 1, "channels": channels,
            "dilations": list(array.dilations), "kernel_sizes": taps,
            "activation": [array.activations[i % len(array.activations)] for i in layers],
            "head": {"out_channels": outputs, "kernel_size": array.head_taps,
                     "bias": array.head_bias}})
    config = {"layers": configs, "head": None, "head_scale": scale}
    return file_of("WaveNet", config, [*weights.values, scale])


def lstm(hidden: int, layers: int, seed: int = 0) -> Model:
    weights = Weights(seed)
    for layer in range(layers):
        for _ in range(4 * hidden):
            weights.add_matrix(1, hidden if layer else 1, 2 if layer else 4)
            weights.add_matrix(1, hidden, 0.7)
        weights.add(4 * hidden + 2 * hidden, 0.3)
    weights.add_matrix(1, hidden, 1)
    weights.add(1, 0.05)
    config = {"input_size": 1, "hidden_size": hidden, "num_layers": layers}
    return file_of("LSTM", config, weights.values)


def linear(taps: int, seed: int = 0) -> Model:
    weights = Weights(seed)
    weights.add_matrix(1, taps, 1)
    weights.add(1, 0.05)
    return file_of("Linear", {"receptive_field": taps, "bias": True}, weights.values)


def container(*models: Model) -> Model:
    """They share the sizes from 0 to 1 evenly."""
    submodels = [{"max_value": (i + 1) / len(models), "model": each}
                 for i, each in enumerate(models)]
    return file_of("SlimmableContainer", {"submodels": submodels}, [])


def a2(channels: int) -> list[Array]:
    run = [1, 3, 7, 17, 41, 101, 239]
    leaky = {"type": "LeakyReLU", "negative_slope": 0.01}
    return [Array(channels, [*run, *run, 1, 13, *run], [6] * 14 + [15] * 2 + [6] * 7, [leaky], 16)]


OCTAVES = [2**i for i in range(10)]
EVERY_ACTIVATION = ["Tanh", "SiLU", "Hardtanh", "Sigmoid", "ReLU", "Softsign", "LeakyReLU",
                    {"type": "PReLU", "negative_slope": -0.3}]
WAVENETS = {
    "a1-standard": [Array(16, OCTAVES, head_bias=False), Array(8, OCTAVES)],
    "a2-full": a2(8),
    "a2-lite": a2(3),
    "tiny": [Array(2, [1, 5, 70])],
    "odd": [Array(5, [3, 1, 130, 9, 2, 65, 1, 4], [2, 1, 4, 7, 3], EVERY_ACTIVATION, 3),
            Array(1, [11], [5], ["Softsign"], head_bias=False),
            Array(7, [1, 333, 6], [9, 2], EVERY_ACTIVATION, 21, False)],
    "wide": [Array(37, [1, 19], [2, 3], head_taps=2, head_bias=False),
             Array(18, [4], activations=["ReLU"])],
}
LSTMS = {"lstm": (16, 1), "deep-lstm": (5, 3)}
SHAPES = [*WAVENETS, "linear", *LSTMS]


def make(shape: str, seed: int = 0) -> Model:
    if shape == "linear":
        return linear(301, seed)
    return lstm(*LSTMS[shape], seed) if shape in LSTMS else wavenet(WAVENETS[shape], seed)


def write(path: str | Path, model: Model) -> Model:
    Path(path).write_text(json.dumps(model))
    return model
