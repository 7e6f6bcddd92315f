"""What a .nam file's JSON gives after endless silence, worked out over whole signals."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

ACTIVATIONS = {
    "Tanh": np.tanh,
    "Hardtanh": lambda x: np.clip(x, -1, 1),
    "Sigmoid": expit,
    "SiLU": lambda x: x * expit(x),
    "Softsign": lambda x: x / (1 + np.abs(x)),
    "ReLU": lambda x: np.maximum(x, 0),
}


class Weights:
    def __init__(self, model):
        self.rest = np.float32(model["weights"]).astype(float)

    def take(self, *shape):
        taken, self.rest = np.split(self.rest, [int(np.prod(shape))])
        return taken.reshape(shape)


def activate(activation, x):
    activation = {"type": activation} if isinstance(activation, str) else activation
    if activation["type"] in ("LeakyReLU", "PReLU"):
        return np.where(x < 0, activation.get("negative_slope", 0.01) * x, x)
    return ACTIVATIONS[activation["type"]](x)


def convolve(kernel, signal, dilation=1):
    """The signal's first frame has always been there."""
    taps, frames = kernel.shape[2], signal.shape[1]
    past = np.pad(signal, [(0, 0), ((taps - 1) * dilation, 0)], mode="edge")
    return sum(kernel[:, :, tap] @ past[:, tap * dilation:][:, :frames] for tap in range(taps))


def wavenet(config, weights, x):
    u, head = x[None], 0
    for array in config["layers"]:
        channels = array["channels"]
        u = weights.take(channels, len(u)) @ u
        for dilation, taps, activation in zip(array["dilations"], array["kernel_sizes"],
                                              array["activation"]):
            z = convolve(weights.take(channels, channels, taps), u, dilation)
            z = activate(activation, z + weights.take(channels, 1) + weights.take(channels, 1) * x)
            head = head + z
            u = u + weights.take(channels, channels) @ z + weights.take(channels, 1)
        outputs = array["head"]["out_channels"]
        head = convolve(weights.take(outputs, channels, array["head"]["kernel_size"]), head)
        head += weights.take(outputs, 1) if array["head"]["bias"] else 0
    return head[0] * weights.take(1)


def lstm(config, weights, x):
    hidden, signal = config["hidden_size"], x[:, None]
    for _ in range(config["num_layers"]):
        of_input, of_h = np.hsplit(weights.take(4 * hidden, signal.shape[1] + hidden), [-hidden])
        drives = signal @ of_input.T + weights.take(4 * hidden)
        h, c = weights.take(hidden), weights.take(hidden)
        signal = np.empty((len(x), hidden))
        for frame, drive in enumerate(drives):
            gates = (drive + of_h @ h).reshape(4, hidden)
            keep_new, keep_old, _, show = expit(gates)
            c = keep_old * c + keep_new * np.tanh(gates[2])
            h = signal[frame] = show * np.tanh(c)
    return signal @ weights.take(hidden) + weights.take(1)


def linear(config, weights, x):
    filtered = lfilter(weights.take(config["receptive_field"]), 1, x)
    return filtered + (weights.take(1) if config["bias"] else 0)


def evaluate(model, signal, remove_dc=False):
    """One channel. The generated LSTMs come to rest well within the silence that it gives them."""
    network, silence = {"WaveNet": (wavenet, 1), "Linear": (linear, 1),
                        "LSTM": (lstm, 500)}[model["architecture"]]
    weights = Weights(model)
    v = network(model["config"], weights, np.r_[np.zeros(silence), np.ravel(signal)])
    assert len(weights.rest) == 0
    if not remove_dc:
        return v[silence:]
    pole = np.exp(-2 * np.pi * 5 / model["sample_rate"])
    return lfilter([1, -1], [1, -pole], v[silence:] - v[silence - 1])
