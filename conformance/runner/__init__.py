"""Targets, and the supervised processes that run their frameworks.

Start at `session.Session`. Its `process.Process` starts `guard.py`, which forks `worker.py`. They talk through `wire`.
"""
