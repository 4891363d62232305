"""Runs inside the user's program, from a copy. Start with `installing`.

That interpreter may be Python 3.9 and lack this package, so these modules import only each other and Python's own.
"""
