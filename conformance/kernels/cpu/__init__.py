"""The CPU kernels. Start at `dispatch.run`: `general` serves every pool, `fast` large ones, and `padding` every pad.

A fast kernel joins one of the `walks` over a `frame` to one of the `reductions`, written in `vectors` and `statements`.
"""
