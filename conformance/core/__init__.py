"""The types that all operators are made of: start at `operator`, then `operation`, `param` and `convention`."""
