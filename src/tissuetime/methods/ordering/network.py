"""PROTECT's linear network: its two losses with their gradients, and Adam."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tissuetime.core.arrays import Array

Gradients = tuple[float, list[Array]]


@dataclass(frozen=True)
class Loss:
    """The options of the cosine loss: the power `q` of the absolute error, and a regulariser with its weight."""

    q: float = 1.0
    regulariser: Literal["none", "l1", "l2", "tv"] = "none"
    weight: float = 0.0


def xavier(inputs: int, outputs: int, rng: np.random.Generator) -> list[Array]:
    """A layer's initial weights, by Xavier's uniform rule, and its biases at zero."""
    weights = (2 * rng.random((inputs, outputs), np.float32) - 1) * np.float32(np.sqrt(6 / (inputs + outputs)))
    return [weights, np.zeros(outputs, np.float32)]


def autoencoder_loss(parameters: list[Array], batch: Array, unit_code: bool) -> Gradients:
    """Mean squared error of one hidden layer. The last autoencoder's code is scaled to unit length."""
    encoder, bias, decoder, output_bias = parameters
    code = batch @ encoder + bias
    length = np.linalg.norm(code, axis=1, keepdims=True) + 1e-8
    hidden = code / length if unit_code else code
    error = hidden @ decoder + output_bias - batch
    outer = 2 * error / error.size
    inner = outer @ decoder.T
    if unit_code:
        inner = (inner - hidden * (inner * hidden).sum(axis=1, keepdims=True)) / length
    return float((error**2).mean()), [batch.T @ inner, inner.sum(axis=0), hidden.T @ outer, outer.sum(axis=0)]


def _collapsed(layers: list[Array]) -> tuple[list[Array], Array]:
    """With no activations, all that follows a layer is one two-column matrix. Those, and the total bias."""
    after = [np.eye(2, dtype=layers[0].dtype)]
    for weights in layers[-2::-2]:
        after.insert(0, weights @ after[0])
    return after, np.sum([bias @ rest for bias, rest in zip(layers[1::2], after[1:], strict=True)], axis=0)


def phases(layers: list[Array], inputs: Array) -> Array:
    """The phase in radians that the network gives each row of `inputs`. Shape: (samples,)."""
    after, bias = _collapsed(layers)
    code = inputs @ after[0] + bias
    return np.asarray(np.arctan2(code[:, 0], code[:, 1]))


def cosines(curves: list[Array], phase: Array) -> Array:
    """Each feature's fitted cosine at each sample's phase. Shape: (samples, features)."""
    mesor, amplitude, offset, frequency = curves
    return np.asarray(mesor + amplitude * np.cos(frequency * phase[:, None] + offset))


def cosine_loss(parameters: list[Array], inputs: Array, targets: Array, loss: Loss) -> Gradients:
    """Equation 3: the mean of |x - L - A cos(omega phi + offset)|^q, plus a penalty. The curves come last."""
    layers, (mesor, amplitude, offset, frequency) = parameters[:-4], parameters[-4:]
    after, bias = _collapsed(layers)
    code = inputs @ after[0] + bias
    phase = np.arctan2(code[:, 0], code[:, 1])
    angle = frequency * phase[:, None] + offset
    cosine = np.cos(angle)
    error = mesor + amplitude * cosine - targets
    size = np.abs(error)
    value = float((size if loss.q == 1 else size**loss.q).mean())
    slope = np.sign(error) / error.size
    if loss.q != 1:
        slope *= loss.q * np.maximum(size, 1e-3) ** (loss.q - 1)
    by_angle = -slope * amplitude * np.sin(angle)
    by_curve = [slope.sum(axis=0), (slope * cosine).sum(axis=0), by_angle.sum(axis=0), phase @ by_angle]
    by_phase = by_angle @ frequency

    if loss.regulariser == "tv":  # the steps between sorted phases add up to their range
        value += loss.weight * float(np.ptp(phase))
        by_phase[phase.argmax()] += loss.weight
        by_phase[phase.argmin()] -= loss.weight
    elif loss.regulariser != "none":
        for part, gradient in zip((mesor, amplitude, offset, phase), (*by_curve[:3], by_phase), strict=True):
            value += loss.weight * float(np.abs(part).mean() if loss.regulariser == "l1" else (part**2).mean())
            gradient += loss.weight / len(part) * (np.sign(part) if loss.regulariser == "l1" else 2 * part)

    # The small constant bounds the gradient of a code near the origin, which would otherwise make training diverge.
    by_code = np.c_[code[:, 1], -code[:, 0]] * (by_phase / ((code**2).sum(axis=1) + 1e-8))[:, None]
    by_weights, total, gradients = inputs.T @ by_code, by_code.sum(axis=0), []
    for weights, layer_bias, rest in zip(layers[::2], layers[1::2], after[1:], strict=True):
        gradients += [by_weights @ rest.T, rest @ total]
        by_weights = weights.T @ by_weights + np.outer(layer_bias, total)
    return value, gradients + by_curve


def adam(
    parameters: list[Array], rates: list[float], gradients_of: Callable[[Array], Gradients], batches: list[Array]
) -> None:
    """Update the parameters in place, once for each batch of rows."""
    means, squares = ([np.zeros_like(part) for part in parameters] for _ in range(2))
    for step, rows in enumerate(batches, 1):
        correction = float(np.sqrt(1 - 0.999**step) / (1 - 0.9**step))
        for part, rate, gradient, mean, square in zip(
            parameters, rates, gradients_of(rows)[1], means, squares, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            part -= rate * correction * mean / (np.sqrt(square) + 1e-10)
