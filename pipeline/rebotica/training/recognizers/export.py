"""A network's one forward pass as ONNX, with int8 weights."""

import io
import logging
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from rebotica.formats.files import replacing

_SEQUENCE_LENS = 4  # its place among the inputs of an LSTM node


class _Positional(nn.Module):
    def __init__(self, model: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, *arrays: Tensor) -> Tensor:
        return self.model(dict(zip(self.names, arrays, strict=True)))


def export(
    model: nn.Module,
    sample: Mapping[str, np.ndarray],
    path: Path,
    quantize: bool,
    operators: Sequence[str] = ("MatMul", "LSTM", "Gather"),
    lengths: str = "",
) -> None:
    """`sample` must hold rows of different lengths, so that the trace includes the handling of padding.

    A model that takes no padding may instead get a further input, named by `lengths`, for its LSTMs to stop at.
    """
    home = next(model.parameters()).device
    axes = {name: {axis: f"{name}_{axis}" for axis in range(min(array.ndim, 2))} for name, array in sample.items()}
    buffer = io.BytesIO()
    # The tracing exporter, because torch.export unrolls recurrent layers to the sample's length.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            _Positional(model, list(sample)).cpu().eval(),
            tuple(map(torch.from_numpy, sample.values())),
            buffer,  # type: ignore[arg-type]
            input_names=list(sample),
            output_names=["scores"],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    model.to(home)
    graph = onnx.load_from_string(buffer.getvalue())
    if lengths:
        _stop_at(lengths, graph.graph)
    if quantize:
        graph = _quantized(graph, operators)
    with replacing(path) as partial:
        partial.write_bytes(graph.SerializeToString())


def _stop_at(lengths: str, graph: onnx.GraphProto) -> None:
    graph.input.append(onnx.helper.make_tensor_value_info(lengths, onnx.TensorProto.INT32, ["rows"]))
    for node in graph.node:
        if node.op_type == "LSTM":
            node.input[_SEQUENCE_LENS] = lengths


def _quantized(graph: onnx.ModelProto, operators: Sequence[str]) -> onnx.ModelProto:
    weights = {tensor.name for tensor in graph.graph.initializer}
    computed_tables = [
        node.name for node in graph.graph.node if node.op_type == "Gather" and node.input[0] not in weights
    ]
    logging.disable(logging.WARNING)  # the quantizer gives advice through the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            # Seven-bit weights: eight would overflow on processors that have AVX2 but not VNNI.
            quantize_dynamic(
                graph,
                Path(folder, "int8.onnx"),
                op_types_to_quantize=list(operators),
                nodes_to_exclude=computed_tables,
                weight_type=QuantType.QInt8,
                per_channel=True,
                reduce_range=True,
            )
            return onnx.load(Path(folder, "int8.onnx"))
    finally:
        logging.disable(logging.NOTSET)
