"""Running an exported network."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime

from rebotica.errors import ReboticaError

onnxruntime.disable_telemetry_events()


class OnnxScorer:
    """One thread: processes scale better than threads here, and the result is the same on any number of cores."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # nearly every batch has a shape of its own
        options.enable_cpu_mem_arena = False  # an arena would hold on to the memory of the longest note
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise ReboticaError(f"{path}: missing, or not an ONNX network. Copy the model folder again.") from error
        self.inputs = [entry.name for entry in self._session.get_inputs()]

    def __call__(self, batch: Mapping[str, np.ndarray]) -> np.ndarray:
        return self._session.run(None, {name: batch[name] for name in self.inputs})[0]
