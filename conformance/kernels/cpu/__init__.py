"""The CPU kernels. Start at `dispatch`.

- Any task, one output at a time: `general`, `padding` and `general_backward`, in Numba's Python.
- Large tasks, in vectors: `fast`, `fast_pad`, `fast_backward` and `pad_backward` choose a kernel, and `team` runs it.

A forward vector kernel joins one of the `walks` over a `frame` to one of the `reductions` or `departures`, and a
backward one gathers `payments`, in `one_pass` for a small max.
All are written in the small language of `vectors` and `statements`.
"""
