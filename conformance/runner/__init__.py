"""Targets, and the supervised processes that run their frameworks."""
