"""Timing the reference beside the frameworks. Start at `run`."""
