"""The CPU kernels. Start at `dispatch`.

- Any task, one output at a time: `general`, `padding` and `general_backward`, in Numba's Python.
- Large tasks, in vectors: `fast`, `fast_pad`, `fast_backward` and `pad_backward` choose a kernel, and `team` runs it.

A forward vector kernel joins one of the `walks` over a `frame` to one of the `reductions` or `departures`, and a
backward one gathers `payments`, in `one_pass` for a small max.
All are written in the small language of `vectors` and `statements`.

Words that the kernels use:

- An output *pays* an input cell when it adds to that cell's gradient. A cell's *payers* are the outputs that do.
- A *walk* is an order of visiting a tensor. An *item* is the smallest part of it that one thread takes.
- A *form* holds what is compiled into a kernel, and a *setup* the numbers that arrive at run time.
- *Level*, *line* and *column* count along depth, height and width. *Outer* counts along the axes before those.
"""
