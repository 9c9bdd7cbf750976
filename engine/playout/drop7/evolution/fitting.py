"""Backpropagation and Adam for the neural leaf, in float32 and a fixed order, so that a fit repeats exactly."""

import math

import numpy as np

from playout.compiled import inline, kernel
from playout.drop7.nnue import NARROW, WIDE, Layers, layers
from playout.learn.checkpoint import State

_HUBER_DELTA = 1.0
_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8
_NEGLIGIBLE = np.float32(1e-30)  # a moment below this becomes 0, because denormal numbers are very slow


def huber_loss(errors: np.ndarray) -> float:
    size = np.abs(errors, dtype=np.float64)
    return float(np.where(size <= _HUBER_DELTA, size**2 / 2, _HUBER_DELTA * (size - _HUBER_DELTA / 2)).mean())


def predict(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The net's output for each row of feature indices, which need not be those of a canonical position."""
    outputs = np.empty(len(features), np.float32)
    _predict(layers(weights), features, _scratch(), outputs)
    return outputs


def add_gradient(weights: np.ndarray, features: np.ndarray, targets: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Adds the gradient of a batch's mean Huber loss to `gradient`, and returns each root's error."""
    errors = np.empty(len(features), np.float32)
    _backpropagate(layers(weights), features, targets, _scratch(), layers(gradient), errors)
    return errors


class Adam:
    def __init__(self, weights: np.ndarray, rate: float) -> None:
        self.weights, self._rate, self._updates = weights.copy(), rate, 0
        self._mean, self._square, self._gradient = (np.zeros_like(weights) for _ in range(3))

    def learn(self, features: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """One update from one batch. Returns each root's error before it."""
        errors = add_gradient(self.weights, features, targets, self._gradient)
        self._updates += 1
        step = np.float32(self._rate / (1 - _MEAN_DECAY**self._updates))
        square_correction = np.float32(1 / (1 - _SQUARE_DECAY**self._updates))
        _update(self.weights, self._gradient, self._mean, self._square, step, square_correction)
        return errors

    def state(self) -> State:
        return {"weights": self.weights, "mean": self._mean, "square": self._square, "updates": self._updates}

    def restore(self, state: State) -> None:
        self.weights, self._mean, self._square = state["weights"], state["mean"], state["square"]
        self._updates = state["updates"]


def _scratch() -> tuple[np.ndarray, ...]:
    """The two layers' activations, and the loss's slope with respect to the first."""
    return tuple(np.empty(width, np.float32) for width in (WIDE, NARROW, WIDE))


@inline
def _forward(net: Layers, active: np.ndarray, hidden: np.ndarray, second: np.ndarray) -> float:
    for unit in range(WIDE):
        hidden[unit] = net.b0[unit]
    for feature in active:
        row = net.w0[feature]
        for unit in range(WIDE):
            hidden[unit] += row[unit]
    for unit in range(WIDE):
        hidden[unit] = max(hidden[unit], np.float32(0))
    output = net.b2[0]
    for upper in range(NARROW):
        total = net.b1[upper]
        for unit in range(WIDE):
            total += net.w1[upper, unit] * hidden[unit]
        second[upper] = max(total, np.float32(0))
        output += net.w2[upper] * second[upper]
    return output


@kernel
def _predict(net: Layers, features: np.ndarray, scratch: tuple[np.ndarray, ...], outputs: np.ndarray) -> None:
    for root in range(len(features)):
        outputs[root] = _forward(net, features[root], scratch[0], scratch[1])


@kernel
def _backpropagate(
    net: Layers,
    features: np.ndarray,
    targets: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    gradient: Layers,
    errors: np.ndarray,
) -> None:
    hidden, second, hidden_slope = scratch
    for root in range(len(features)):
        errors[root] = _forward(net, features[root], hidden, second) - targets[root]
        slope = np.float32(min(max(errors[root], -_HUBER_DELTA), _HUBER_DELTA) / len(features))
        gradient.b2[0] += slope
        for unit in range(WIDE):
            hidden_slope[unit] = 0
        for upper in range(NARROW):
            if second[upper] > 0:
                gradient.w2[upper] += slope * second[upper]
                upper_slope = slope * net.w2[upper]
                gradient.b1[upper] += upper_slope
                for unit in range(WIDE):
                    gradient.w1[upper, unit] += upper_slope * hidden[unit]
                    hidden_slope[unit] += upper_slope * net.w1[upper, unit]
        for unit in range(WIDE):
            hidden_slope[unit] = hidden_slope[unit] if hidden[unit] > 0 else 0
            gradient.b0[unit] += hidden_slope[unit]
        for feature in features[root]:
            row = gradient.w0[feature]
            for unit in range(WIDE):
                row[unit] += hidden_slope[unit]


@kernel
def _update(
    weights: np.ndarray, gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, step: float, correction: float
) -> None:
    """Also clears the gradient for the next batch."""
    zero = np.float32(0)
    for index in range(len(weights)):
        slope, gradient[index] = gradient[index], zero
        first = np.float32(_MEAN_DECAY) * mean[index] + np.float32(1 - _MEAN_DECAY) * slope
        second = np.float32(_SQUARE_DECAY) * square[index] + np.float32(1 - _SQUARE_DECAY) * slope * slope
        mean[index] = first if abs(first) > _NEGLIGIBLE else zero
        square[index] = second if second > _NEGLIGIBLE else zero
        weights[index] -= step * first / (math.sqrt(second * correction) + np.float32(_EPSILON))
