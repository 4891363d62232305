"""Translating a call to another framework, and verifying the translation.

Start at `entry`, which the command calls, and then `search.search`. `source` measures the call at the shapes that
`sizes` lists, `candidates` looks for code, and `verifier` runs it. `forms` writes that code as a function, a layer or
a graph, and `traps` tries the obvious translations. `report`, `table` and `module` present the resulting `records`.
"""
