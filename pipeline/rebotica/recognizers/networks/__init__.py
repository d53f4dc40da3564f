"""The torch networks. Only training imports these; annotation runs their ONNX form."""
