"""Translating a call to another framework, and verifying the translation. Start at `search.port`."""
