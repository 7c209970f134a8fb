"""Read an ONNX graph, and rewrite it so that ONNX Runtime runs it faster."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, helper, numpy_helper


def read(path: Path, with_weights: bool = True) -> onnx.ModelProto:
    """Read a file, whatever its name ends in, and perhaps the weights beside it."""
    network = onnx.load(path, "protobuf", load_external_data=with_weights)
    drop_weight_inputs(network.graph)
    return network


def weight_files(graph: GraphProto) -> list[str]:
    """Return the files beside a network's own that hold its weights."""
    constants = (attribute.t for node in graph.node for attribute in node.attribute)
    entries = (e for t in (*graph.initializer, *constants) for e in t.external_data)
    return sorted({entry.value for entry in entries if entry.key == "location"})


def scales_input(graph: GraphProto) -> bool:
    """Say whether a network itself subtracts from its pixels and scales them.

    By InsightFace's convention, such a network takes them from 0 to 255.
    """
    tensor, kinds = graph.input[0].name, set()
    for node in graph.node:
        if tensor in node.input:
            if node.op_type not in ("Sub", "Mul", "Div", "Cast", "Identity"):
                break
            tensor = node.output[0]
            kinds.add(node.op_type)
    return "Sub" in kinds and bool(kinds & {"Mul", "Div"})


def drop_weight_inputs(graph: GraphProto) -> None:
    """Keep only the real inputs; some exporters list the weights too."""
    defined = {tensor.name for tensor in graph.initializer}
    defined |= {name for node in graph.node for name in node.output}
    # Quantising a file renames its weights, and leaves their old names unused.
    used = {name for node in graph.node for name in node.input}
    inputs = [value for value in graph.input if value.name in used - defined]
    del graph.input[:]
    graph.input.extend(inputs)


def free_axes(graph: GraphProto, axes: tuple[int, ...]) -> None:
    """Let these axes of the input have any length."""
    for axis in axes:
        graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"axis_{axis}"
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    del graph.value_info[:]


def expand_prelu(graph: GraphProto) -> None:
    """Write each PRelu as ``a * x + (1 - a) * relu(x)``, by two 1x1 convolutions.

    ONNX Runtime then keeps its blocked layout from one convolution to the next, which
    halves the time of a whole network.
    """
    weights = {tensor.name: tensor for tensor in graph.initializer}
    nodes: list[NodeProto] = []
    for node in graph.node:
        slopes = weights.get(node.input[1]) if node.op_type == "PRelu" else None
        if slopes and slopes.dims[1:] == [1, 1] and slopes.dims[0] > 1:
            nodes += _prelu(graph, node, numpy_helper.to_array(slopes))
        else:
            nodes.append(node)
    del graph.node[:]
    graph.node.extend(nodes)


def _prelu(
    graph: GraphProto, node: NodeProto, slopes: np.ndarray
) -> Iterator[NodeProto]:
    x, y = node.input[0], node.output[0]
    yield helper.make_node("Relu", [x], [f"{y}/relu"])
    terms = {f"{y}/bent": (f"{y}/relu", 1 - slopes), f"{y}/straight": (x, slopes)}
    for term, (source, factors) in terms.items():
        kernel = numpy_helper.from_array(factors[..., None], f"{term}/kernel")
        graph.initializer.append(kernel)
        yield helper.make_node(
            "Conv",
            [source, kernel.name],
            [term],
            group=len(slopes),
            kernel_shape=[1, 1],
        )
    yield helper.make_node("Add", list(terms), [y])
