"""ONNX files, traced node by node with their shape arithmetic folded."""
