"""The CPU kernels. Start at `dispatch.run`: `general` serves every pool, `fast` large ones, and `padding` every pad.

A fast kernel is one of the `walks` over a `frame`, with one of the `reductions`, written in the language of `vectors`.
"""
