"""The records of a run, and reading and writing them."""
