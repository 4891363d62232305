"""The CPU kernels. Start at `dispatch`.

- Any task, one output at a time: `general`, `padding` and `general_backward`, in Numba's Python.
- A resize of any size, and its gradient, a row at a time: `blending`.
- An unpooling and its gradient, and the gradient of a max of wide windows: `scattering`.
- Large tasks, in vectors: `fast`, `fast_pad`, `fast_backward`, `pad_backward`, `fast_blending` and `fast_convolution`
  choose a kernel, and `team` runs it.

A pool's forward kernel joins one of the `traversals` over a `frame` to one of the `reductions` or `departures`, and a
backward one is a `gathering` from each cell's `readers`, in `one_pass` for a small max.
A `convolution` multiplies `bands` of its input, which `staging` lays out.
All are written in the small language of `vectors` and `statements`.

Words that the kernels use:

- An input cell's *readers* are the outputs whose windows hold it. Each contributes to the cell's gradient.
- An *item* is the smallest part of a tensor that one thread takes.
- A *form* holds what is compiled into a kernel, and a *setup* the numbers that arrive at run time.
- *Level*, *line* and *column* count along depth, height and width. *Outer* counts along the axes before those.
"""
