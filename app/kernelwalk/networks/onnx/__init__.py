"""ONNX files, walked node by node with their shape arithmetic folded."""
