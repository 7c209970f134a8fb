"""A tanh network with one hidden layer and one output, as functions on flat weights."""

import numpy as np

from .._parallel import slices

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8
_UPDATE_CHUNK = 2**15


def _layers(weights: np.ndarray, n_features: int) -> list[np.ndarray]:
    """View flat weights as the hidden matrix and bias, then the output ones."""
    n_hidden = (len(weights) - 1) // (n_features + 2)
    end = n_features * n_hidden
    matrix = weights[:end].reshape(n_features, n_hidden)
    return [
        matrix,
        weights[end : end + n_hidden],
        weights[end + n_hidden : -1],
        weights[-1:],
    ]


def initial_weights(
    n_features: int, n_hidden: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw small weights: random ones that training never corrects are only noise."""
    weights = rng.random((n_features + 2) * n_hidden + 1, dtype=np.float32) - 0.5
    matrix, bias, vector, offset = _layers(weights, n_features)
    matrix *= 0.5 / n_features**0.5
    vector *= 2 / n_hidden**0.5
    bias[:] = offset[:] = 0
    return weights


def _forward(layers: list[np.ndarray], X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    matrix, bias, vector, offset = layers
    hidden = np.tanh(X @ matrix + bias)
    return hidden, hidden @ vector + offset


def outputs(X: np.ndarray, networks: np.ndarray) -> np.ndarray:
    """Return each network's output, as ``(n_samples, n_networks)``."""
    sums = [_forward(_layers(weights, X.shape[1]), X)[1] for weights in networks]
    # In float32, tanh would round confident outputs to a tie at ±1.
    return np.tanh(np.column_stack(sums).astype(float))


def gradient(
    weights: np.ndarray, X: np.ndarray, targets: np.ndarray, out: np.ndarray
) -> None:
    """Write the gradient of half the mean squared error to ``out``."""
    layers = _layers(weights, X.shape[1])
    matrix, bias, vector, offset = _layers(out, X.shape[1])
    hidden, total = _forward(layers, X)
    output = np.tanh(total)
    error = (output - targets) * (1 - output**2) / len(X)
    hidden_error = (1 - hidden**2) * np.outer(error, layers[2])
    np.matmul(X.T, hidden_error, out=matrix)
    bias[:], vector[:], offset[:] = (
        hidden_error.sum(axis=0),
        error @ hidden,
        error.sum(),
    )


def train(
    weights: np.ndarray,
    positives: np.ndarray,
    pool: np.ndarray,
    negative_rows: np.ndarray,
    *,
    learning_rate: float,
    n_epochs: int,
    batch_size: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Train in place towards 1 on ``positives`` and -1 on ``pool[negative_rows]``.

    Few positives are repeated up to a quarter of the negatives' number, since a
    network that almost never sees one learns to reject everybody.
    """
    n_positives = max(len(positives), len(negative_rows) // 4)
    positive_rows = np.arange(n_positives) % len(positives)
    rows = np.concatenate([positive_rows, negative_rows])
    batch = np.empty((batch_size, pool.shape[1]), np.float32)
    optimiser = _Adam(weights, learning_rate)
    for _ in range(n_epochs):
        order = rng.permutation(len(rows))
        for part in slices(len(rows), batch_size):
            chosen = np.sort(order[part])
            n, split = len(chosen), np.searchsorted(chosen, n_positives)
            positives.take(rows[chosen[:split]], axis=0, out=batch[:split], mode="clip")
            pool.take(rows[chosen[split:]], axis=0, out=batch[split:n], mode="clip")
            targets = np.where(chosen < n_positives, np.float32(1), np.float32(-1))
            gradient(weights, batch[:n], targets, optimiser.gradient)
            optimiser.step()
    return weights


class _Adam:
    """Adam (Kingma and Ba 2015), in place and in pieces that stay in cache."""

    def __init__(self, weights: np.ndarray, learning_rate: float) -> None:
        self.learning_rate, self.n_steps = learning_rate, 0
        self.gradient, first, second = np.zeros((3, len(weights)), weights.dtype)
        self.pieces = [
            (weights[part], self.gradient[part], first[part], second[part])
            for part in slices(len(weights), _UPDATE_CHUNK)
        ]

    def step(self) -> None:
        # The moments are plain decaying sums; their factors are folded in here.
        self.n_steps += 1
        root = ((1 - _BETA_2**self.n_steps) / (1 - _BETA_2)) ** 0.5
        rate = self.learning_rate * root * (1 - _BETA_1) / (1 - _BETA_1**self.n_steps)
        for weights, work, first, second in self.pieces:
            first *= _BETA_1
            first += work
            second *= _BETA_2
            second += np.square(work, out=work)
            np.sqrt(second, out=work)
            work += _EPSILON * root
            np.divide(first, work, out=work)
            work *= rate
            weights -= work
