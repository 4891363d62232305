"""Runs in the worker that holds one side's model. Start with `serving`.

That interpreter may be Python 3.9 and lack our dependencies, so these modules import only each other, `capture.inside`,
`workers.graph_worker`, NumPy and the side's own framework.
"""
