"""Rewrite a chain of convolutions so that it runs in 8-bit integers throughout.

The chain is SFace's: the pixels are centred and scaled, then come blocks of ``Conv``,
``BatchNormalization`` and ``PRelu``, and last a ``Gemm`` between two normalisations.

``PRelu`` commutes with a positive factor. So each channel is divided by its range,
and the next block's weights undo that: one step size then suits every channel.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from ._runtime import start_session

# The level that stands for zero, and the largest weights. With more than 7 bits, sums
# of two products saturate on AVX2, and results would depend on the processor. Depthwise
# convolutions take no such sums.
_ZERO, _DENSE, _DEPTHWISE = 128, 63, 127

_LAYERS = "Sub", "Mul", "Conv", "BatchNormalization", "PRelu", "Gemm"


class _Tensor(NamedTuple):
    """Levels from 0 to 255 that stand for ``step * (level - zero)``."""

    name: str
    step: float
    zero: int = _ZERO


def activations(graph: GraphProto) -> list[str]:
    """Return the names of the tensors whose ranges :func:`to_integers` needs."""
    return [node.input[0] for node in graph.node if node.op_type == "PRelu"]


def evaluator(
    network: onnx.ModelProto, names: list[str]
) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
    """Return a function from a network's input to the values of these tensors."""
    tapped = copy.deepcopy(network)
    tapped.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session, given = start_session(tapped.SerializeToString()), network.graph.input[0]
    return lambda x: dict(zip(names, session.run(names, {given.name: x}), strict=True))


def to_integers(network: onnx.ModelProto, ranges: np.ndarray) -> onnx.ModelProto:
    """Return a network with the same input and output, and integers in between.

    ``ranges`` has a row for each channel of each of :func:`activations` in turn: the
    least and the greatest value to keep.
    """
    graph, new = network.graph, _Builder()
    layers = [node for node in graph.node if node.op_type in _LAYERS]
    shape = [axis.dim_value or 1 for axis in graph.input[0].type.tensor_type.shape.dim]
    names = [name for node in layers for name in node.input[1:]]
    values = evaluator(network, names)(np.zeros(shape, np.float32))

    def constants(kind: str) -> Iterator[tuple[dict[str, Any], list[np.ndarray]]]:
        for node in (node for node in layers if node.op_type == kind):
            settings = {a.name: helper.get_attribute_value(a) for a in node.attribute}
            yield settings, [values[name].astype(float) for name in node.input[1:]]

    norms = (_affine(v, s["epsilon"]) for s, v in constants("BatchNormalization"))
    [(_, [centre])], [(_, [factor])] = constants("Sub"), constants("Mul")
    pixels = new.node("QuantizeLinear", graph.input[0].name, np.float32(1), np.uint8(0))
    # The real value of a channel is units * x + offsets.
    x, units, offsets = (
        _Tensor(pixels, 1),
        np.full(3, factor),
        factor * (_ZERO - centre),
    )
    for (settings, [kernels]), (_, [slopes]), (gain, bias) in zip(
        constants("Conv"), constants("PRelu"), norms, strict=False
    ):
        bounds, ranges = np.split(ranges, [len(kernels)])
        bias = bias + gain * offsets * kernels.sum(axis=(1, 2, 3))
        inputs = units[:, None] if settings["group"] > 1 else units[None]
        kernels = kernels * (gain[:, None] * inputs)[..., None, None]
        x, units = _block(new, x, kernels, bias, slopes.ravel(), bounds, settings)
        offsets = np.zeros(1)

    [(_, [weights, bias])] = constants("Gemm")
    (gain, shift), (last_gain, last_shift) = norms
    weights = weights.reshape(len(weights), len(units), -1)
    bias = last_gain * (bias + weights.sum(axis=2) @ shift) + last_shift
    weights = last_gain[:, None, None] * weights * (gain * units)[:, None]
    output = new.dense(x, weights, bias)
    new.nodes.append(helper.make_node("Identity", [output], [graph.output[0].name]))
    return helper.make_model(
        helper.make_graph(
            new.nodes, graph.name, graph.input, graph.output, new.weights
        ),
        opset_imports=[
            helper.make_opsetid(*s) for s in (("", 13), ("com.microsoft", 1))
        ],
        ir_version=7,
    )


def _affine(weights: list[np.ndarray], epsilon: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a batch normalisation as a gain and a shift."""
    gamma, beta, mean, variance = weights
    gain = gamma / np.sqrt(variance + epsilon)
    return gain, beta - gain * mean


def _block(
    new: "_Builder",
    x: _Tensor,
    kernels: np.ndarray,
    bias: np.ndarray,
    slopes: np.ndarray,
    bounds: np.ndarray,
    settings: dict[str, Any],
) -> tuple[_Tensor, np.ndarray]:
    """Add a convolution and its PRelu; return the output, and each channel's unit.

    For a slope ``a`` up to 1, the PRelu is ``x + relu((a - 1) * x)``, and levels that
    stop at zero make that ``relu``. A steeper one is ``-prelu(-a * x)`` with ``1 / a``.
    """
    is_steep = slopes > 1
    flips = np.where(is_steep, -slopes, 1)
    slopes = np.where(is_steep, 1 / np.maximum(slopes, 1), slopes)
    bounds = bounds * flips[:, None]
    units = np.abs(bounds).max(axis=1) + 1e-9
    gain = flips / units
    x = new.convolve(
        x, kernels * gain[:, None, None, None], bias * gain, 1 / 127, **settings
    )
    # With one step throughout, the sum is exact.
    bends, n_channels = (slopes - 1).reshape(-1, 1, 1, 1), len(slopes)
    bend = new.convolve(x, bends, np.zeros(n_channels), x.step, 0, group=n_channels)
    return new.add(x, bend), units * np.sign(flips)


class _Builder:
    """The nodes and the weights of a graph in integers."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []

    def node(self, kind: str, *inputs: Any, **settings: Any) -> str:
        """Add a node whose inputs are names or arrays, and return its output's name."""
        names = [i if isinstance(i, str) else self._constant(i) for i in inputs]
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **settings))
        return output

    def convolve(
        self,
        x: _Tensor,
        kernels: np.ndarray,
        bias: np.ndarray,
        step: float,
        zero: int = _ZERO,
        **settings: Any,
    ) -> _Tensor:
        most = _DEPTHWISE if settings["group"] > 1 else _DENSE
        # A channel that is nearly constant must not overflow its bias.
        levels, steps = _rounded(kernels, most, np.abs(bias) / x.step / 2**30)
        name = self.node(
            "QLinearConv",
            x.name,
            *_scaling(x.step, x.zero),
            levels,
            steps,
            np.zeros(len(steps), np.int8),
            *_scaling(step, zero),
            np.rint(bias / x.step / steps).astype(np.int32),
            **settings,
        )
        return _Tensor(name, step, zero)

    def add(self, a: _Tensor, b: _Tensor) -> _Tensor:
        """Add a sum, which has the first term's levels."""
        terms = (part for t in (a, b) for part in (t.name, *_scaling(t.step, t.zero)))
        scaling = _scaling(a.step, a.zero)
        name = self.node("QLinearAdd", *terms, *scaling, domain="com.microsoft")
        return a._replace(name=name)

    def dense(self, x: _Tensor, weights: np.ndarray, bias: np.ndarray) -> str:
        """Add a last layer, of shape (n_outputs, n_channels, n_pixels), in floats."""
        # ONNX Runtime keeps the channels last, so this transposition costs nothing.
        rows = self.node("Flatten", self.node("Transpose", x.name, perm=[0, 2, 3, 1]))
        levels, steps = _rounded(weights.mT.reshape(len(weights), -1), _DENSE)
        sums = self.node("MatMulInteger", rows, levels.T, np.uint8(x.zero))
        floats = self.node("Cast", sums, to=TensorProto.FLOAT)
        scaled = self.node("Mul", floats, np.float32(x.step) * steps)
        return self.node("Add", scaled, bias.astype(np.float32))

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant_{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.asarray(array), name))
        return name


def _scaling(step: float, zero: int) -> tuple[np.float32, np.uint8]:
    return np.float32(step), np.uint8(zero)


def _rounded(
    weights: np.ndarray, most: int, least_steps: np.ndarray | float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return integers up to ``most``, and the step of each output's weights.

    Each output's weights keep their sum, or an edge filter would respond to flat grey.
    """
    rows = weights.reshape(len(weights), -1)
    steps = np.maximum(np.abs(rows).max(axis=1) / most, least_steps) + 1e-12
    floors, remainders = np.divmod(rows / steps[:, None], 1)
    ranks = np.argsort(-remainders, kind="stable").argsort()
    levels = floors + (ranks < np.rint(remainders.sum(axis=1, keepdims=True)))
    levels = levels.clip(-most, most).astype(np.int8)
    return levels.reshape(weights.shape), steps.astype(np.float32)
