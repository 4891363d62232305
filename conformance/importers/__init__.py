"""Turns the pooling, padding and convolution layers of an ONNX or Keras model into cases.

Start at `cases.import_model`.
"""
