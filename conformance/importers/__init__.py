"""Turns the pooling, padding, convolution and resizing layers of an ONNX or Keras model into cases.

Start at `cases.import_model`.
"""
