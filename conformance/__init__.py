"""Measure how pooling and padding differ between deep-learning frameworks."""

__all__ = ["__version__"]
__version__ = "0.1.0"
