"""Runs cases to verdicts: repeats, confirms, tests causes and shrinks."""
