"""Timing the reference beside the frameworks."""
