# Padding modes, and widths that are negative or wider than the input.
version: 1
defaults: {tags: [pads], op: pad}
x-row: &row {values: [[[1, 2, 3]]]}
x-copying: &copying [reflect, symmetric, edge, wrap]
cases:
  - id: mode-constant
    note: The value goes on both sides.
    input: *row
    params: {pads: &two [[0, 0], [0, 0], [2, 2]], value: -1.5}
    expect: {values: [[[-1.5, -1.5, 1, 2, 3, -1.5, -1.5]]]}
  - id: mode-reflect
    note: Mirrors about the edge cell.
    input: *row
    params: {pads: *two, mode: reflect}
    expect: {values: [[[3, 2, 1, 2, 3, 2, 1]]]}
  - id: mode-symmetric
    note: Mirrors about the edge, so the edge cell repeats.
    input: *row
    params: {pads: *two, mode: symmetric}
    expect: {values: [[[2, 1, 1, 2, 3, 3, 2]]]}
  - id: mode-edge
    note: Called replicate in PyTorch, Paddle and MindSpore.
    input: *row
    params: {pads: *two, mode: edge}
    expect: {values: [[[1, 1, 1, 2, 3, 3, 3]]]}
  - id: mode-wrap
    note: Called circular in PyTorch, Paddle and MindSpore.
    input: *row
    params: {pads: *two, mode: wrap}
    expect: {values: [[[2, 3, 1, 2, 3, 1, 2]]]}

  - id: wide-reflect
    note: A width beyond the input mirrors again.
    input: *row
    params: {pads: &wide [[0, 0], [0, 0], [7, 0]], mode: reflect}
    expect: {values: [[[2, 3, 2, 1, 2, 3, 2, 1, 2, 3]]]}
  - id: wide-symmetric
    note: A width beyond the input mirrors again.
    input: *row
    params: {pads: *wide, mode: symmetric}
    expect: {values: [[[1, 1, 2, 3, 3, 2, 1, 1, 2, 3]]]}
  - id: wide-wrap
    note: A width beyond the input wraps again.
    input: *row
    params: {pads: *wide, mode: wrap}
    expect: {values: [[[3, 1, 2, 3, 1, 2, 3, 1, 2, 3]]]}
  - id: wide-2d
    note: Several repeats on both axes, where a kernel that folds once reads outside the input.
    input: {shape: [1, 2, 2, 3]}
    params: {pads: [[0, 0], [0, 0], [5, 1], [2, 7]]}
    matrix: {params.mode: *copying}
    expect: {shape: [1, 2, 8, 12]}
  - id: width-equals-length
    note: One cell more than a single reflection can give, and exactly what symmetric and wrap can.
    input: *row
    params: {pads: [[0, 0], [0, 0], [3, 3]]}
    matrix: {params.mode: [reflect, symmetric, wrap]}
    expect: {shape: [1, 1, 9]}
  - id: single-cell
    note: Reflecting one cell has a period of 0.
    input: {values: [[[5]]]}
    params: {pads: [[0, 0], [0, 0], [1, 1]]}
    matrix: {params.mode: *copying}
    expect: {values: [[[5, 5, 5]]]}

  - id: crop-then-fill
    note: A shift by one cell.
    input: *row
    params: {pads: &shift [[0, 0], [0, 0], [-1, 1]]}
    expect: {values: [[[2, 3, 0]]]}
  - id: crop-then-wrap
    note: Cropping comes first, so the cropped cell does not wrap round.
    input: *row
    params: {pads: *shift, mode: wrap}
    expect: {values: [[[2, 3, 2]]]}
  - id: crop-then-reflect
    note: The reflection reaches the cropped edge and turns back.
    input: {values: [[[1, 2, 3, 4]]]}
    params: {pads: [[0, 0], [0, 0], [-2, 2]], mode: reflect}
    expect: {values: [[[3, 4, 3, 4]]]}
  - id: crop-and-pad-2d
    note: Each axis is cropped on one side and padded on the other.
    input: {shape: [1, 2, 5, 6]}
    params: {pads: [[0, 0], [0, 0], [-1, 2], [1, -2]]}
    matrix: {params.mode: [constant, reflect, symmetric, edge, wrap]}
    expect: {shape: [1, 2, 6, 5]}
  - id: crop-only
    note: With nothing to add, the mode makes no difference.
    input: {values: [[[1, 2, 3, 4]]]}
    params: {pads: [[0, 0], [0, 0], [-1, -1]]}
    matrix: {params.mode: [reflect, edge, wrap]}
    expect: {values: [[[2, 3]]]}
  - id: crop-past-the-end
    note: The crop is longer than the input, and takes some of the padding too.
    input: *row
    params: {pads: [[0, 0], [0, 0], [-4, 3]], value: 9}
    expect: {values: [[[9, 9]]]}

  - id: pad-nothing
    note: Widths of 0 give the input back.
    input: *row
    params: {pads: [[0, 0], [0, 0], [0, 0]]}
    matrix: {params.mode: [constant, reflect]}
    expect: *row
  - id: pad-vector
    note: No batch or channel axis.
    input: {shape: [4]}
    params: {pads: [[1, 2]]}
    matrix: {params.mode: [constant, reflect, wrap]}
    expect: {shape: [7]}
  - id: pad-matrix
    note: A list that covers every axis, which Paddle reads in the opposite order to a shorter one.
    input: {shape: [3, 4]}
    params: {pads: [[1, 0], [2, 3]]}
    matrix: {params.mode: [constant, symmetric, edge]}
    expect: {shape: [4, 9]}
  - id: pad-batch-and-channels
    note: Layers cannot pad these axes, and some functions only with a constant.
    input: {shape: [2, 3, 2, 4]}
    params: {pads: [[1, 0], [0, 2], [1, 1], [0, 3]]}
    matrix: {params.mode: [constant, reflect]}
    expect: {shape: [3, 5, 4, 7]}
  - id: pad-six-axes
    note: Kernels are often instantiated up to five or six axes.
    input: {shape: [2, 1, 2, 3, 1, 2]}
    params: {pads: [[1, 0], [0, 1], [1, 0], [0, 1], [1, 1], [0, 2]]}
    expect: {shape: [3, 2, 3, 4, 3, 4]}
  - id: pad-value-3d
    note: A value other than 0, for the 3-D constant layers.
    input: {shape: [1, 2, 2, 3, 4]}
    params: {pads: [[0, 0], [0, 0], [1, 0], [0, 2], [1, 1]], value: 2.5}
    expect: {shape: [1, 2, 3, 5, 6]}
