"""The weights of a stored column tagger, read back from its ONNX files so that its training can go on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array

from rebotica.recognizers.columns.layout import CONTEXT_NETWORK, SPELLING_NETWORK

Weights = Iterator[tuple[str, np.ndarray]]
# ONNX keeps an LSTM's gates as input, output, forget, cell; torch as input, forget, cell, output.
_GATE_ORDER = [0, 2, 3, 1]


def read_stored_weights(folder: Path) -> dict[str, torch.Tensor]:
    """Named as in a `ColumnNetwork` that has no bottleneck."""
    spelling, context = (onnx.load(folder / name).graph for name in (SPELLING_NETWORK, CONTEXT_NETWORK))
    weights = {f"spelling.{name}": values for name, values in _spelling_weights(_floats(spelling))}
    weights |= {f"context.{name}": values for name, values in _context_weights(context, _floats(context))}
    return {name: torch.from_numpy(values.copy()) for name, values in weights.items()}


def _floats(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    """A graph's arrays, with int8 ones scaled back."""
    arrays = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    floats = {name: values for name, values in arrays.items() if not name.endswith(("_scale", "_zero_point"))}
    for name in [name.removesuffix("_quantized") for name in floats if name.endswith("_quantized")]:
        scale, zero = (arrays[f"{name}_{part}"].astype(np.float32) for part in ("scale", "zero_point"))
        if scale.ndim == 2:  # an LSTM has a row of scales for each direction
            scale, zero = scale[:, None], zero[:, None]
        floats[name] = (floats.pop(f"{name}_quantized") - zero) * scale
    return floats


def _named(arrays: dict[str, np.ndarray]) -> Weights:
    for name, values in arrays.items():
        if name.startswith("model."):
            plain = name.removeprefix("model.")
            yield plain.removesuffix("_Transposed"), values.T if plain.endswith("_Transposed") else values


def _unnamed_matrices(arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
    return [values.T for name, values in arrays.items() if name.startswith("onnx::MatMul")]


def _spelling_weights(arrays: dict[str, np.ndarray]) -> Weights:
    yield from _named(arrays)
    for number, matrix in enumerate(_unnamed_matrices(arrays)):
        yield f"characters.filters.{number}.weight", matrix


def _context_weights(graph: onnx.GraphProto, arrays: dict[str, np.ndarray]) -> Weights:
    yield from _named(arrays)
    yield "output.weight", _unnamed_matrices(arrays)[-1]
    for depth, node in enumerate(node for node in graph.node if node.op_type.endswith("LSTM")):
        inputs, states, biases = (arrays[name.removesuffix("_quantized")] for name in node.input[1:4])
        if node.op_type == "LSTM":  # release 2's int8 form holds the matrices transposed
            inputs, states = inputs.swapaxes(1, 2), states.swapaxes(1, 2)
        for direction, suffix in enumerate(("l0", "l0_reverse")):
            own = (inputs[direction].T, states[direction].T, *np.split(biases[direction], 2))
            for name, values in zip(("weight_ih", "weight_hh", "bias_ih", "bias_hh"), own, strict=True):
                gates = np.split(values, 4)
                yield f"recurrent.{depth}.{name}_{suffix}", np.concatenate([gates[gate] for gate in _GATE_ORDER])
