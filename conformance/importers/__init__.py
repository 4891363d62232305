"""Turns the pooling and padding layers of an ONNX or Keras model into cases. Start at `cases.import_model`."""
