# Every operator in every rank and layout, so that each API of each framework is executed.
# No two axes have the same length: swapping any of them shows.
version: 1
defaults: {tags: [ranks]}
x-shapes: &shapes [[2, 3, 8], [2, 5, 7, 4], [2, 4, 5, 7, 6]]
x-layouts: &layouts [channels_first, channels_last]
cases:
  - id: plain
    note: Overlapping windows without padding, which every pooling API can spell.
    params: {kernel: 3, stride: 2}
    matrix: {op: [max_pool, avg_pool, lp_pool], input.shape: *shapes, input.layout: *layouts}
  - id: padded
    note: The same padding on both sides. Negative values show padding that takes part in a max.
    input: {fill: negative}
    params: {kernel: 3, stride: 2, padding: 1}
    matrix: {op: [max_pool, avg_pool], input.shape: *shapes, input.layout: *layouts}
  - id: global
    note: One output per channel, which the global pooling APIs need.
    params: {output_size: 1}
    matrix: {op: [adaptive_max_pool, adaptive_avg_pool], input.shape: *shapes, input.layout: *layouts}
  - id: global-lp
    note: A norm over the whole input.
    op: lp_pool
    input: {shape: [2, 3, 4, 5]}
    params: {kernel: [4, 5]}
    expect: {shape: [2, 3, 1, 1]}
  - id: unequal-2d
    note: Each axis has its own kernel, stride and padding, so their order matters.
    input: {shape: [2, 5, 7, 6]}
    params: {kernel: [3, 2], stride: [1, 2], padding: [1, 0]}
    matrix: {op: [max_pool, avg_pool], input.layout: *layouts}
  - id: unequal-3d
    note: Each axis has its own kernel, stride and padding, so their order matters.
    input: {shape: [1, 4, 5, 7, 6]}
    params: {kernel: [2, 3, 4], stride: [1, 2, 3], padding: [0, 1, 2]}
    matrix: {op: [max_pool, avg_pool], input.layout: *layouts}
  - id: four-different-widths
    note: Tells (top, bottom, left, right) from (top, left, bottom, right).
    input: {shape: [1, 2, 6, 7]}
    params: {kernel: 4, stride: 2, padding: [[0, 1], [2, 3]]}
    matrix: {op: [max_pool, avg_pool, lp_pool]}
    expect: {shape: [1, 2, 2, 5]}
  - id: stride-beyond-kernel
    note: Some cells belong to no window.
    input: {shape: [1, 2, 7, 9]}
    params: {kernel: 2, stride: 3}
    matrix: {op: [max_pool, avg_pool]}
    expect: {shape: [1, 2, 2, 3]}
  - id: over-channels
    note: A window along the channels, as in maxout.
    input: {shape: [1, 2, 3, 6], layout: NHWC}
    params: {kernel: [1, 1, 1, 3]}
    matrix: {op: [max_pool, avg_pool]}
    expect: {shape: [1, 2, 3, 2]}
  - id: over-batch
    note: A window along the batch, which few frameworks have.
    op: max_pool
    input: {values: [[[1, 8]], [[5, 2]]]}
    params: {kernel: [2, 1, 1]}
    expect: {values: [[[5, 8]]]}

  # Padding layers take only the spatial axes of one layout, so each layout has its own widths.
  - id: pad-1d
    op: pad
    note: Unequal widths in every mode.
    input: {shape: [2, 3, 5]}
    params: {pads: [[0, 0], [0, 0], [1, 2]]}
    matrix: &modes {params.mode: [constant, reflect, symmetric, edge, wrap]}
    expect: {shape: [2, 3, 8]}
  - id: pad-2d
    op: pad
    note: Four different widths in every mode.
    input: {shape: [2, 3, 4, 5]}
    params: {pads: [[0, 0], [0, 0], [1, 2], [3, 0]]}
    matrix: *modes
    expect: {shape: [2, 3, 7, 8]}
  - id: pad-3d
    op: pad
    note: A different pair on each axis, in every mode.
    input: {shape: [1, 2, 3, 4, 5]}
    params: {pads: [[0, 0], [0, 0], [0, 1], [2, 1], [3, 2]]}
    matrix: *modes
    expect: {shape: [1, 2, 4, 7, 10]}
  - id: pad-1d-channels-last
    op: pad
    note: The padded axis is not the last.
    input: {shape: [2, 5, 3], layout: NLC}
    params: {pads: [[0, 0], [1, 2], [0, 0]]}
    matrix: &some-modes {params.mode: [constant, reflect, edge]}
    expect: {shape: [2, 8, 3]}
  - id: pad-2d-channels-last
    op: pad
    note: The padded axes are not the last.
    input: {shape: [2, 4, 5, 3], layout: NHWC}
    params: {pads: [[0, 0], [1, 2], [3, 0], [0, 0]]}
    matrix: *some-modes
    expect: {shape: [2, 7, 8, 3]}
  - id: pad-3d-channels-last
    op: pad
    note: The padded axes are not the last.
    input: {shape: [1, 3, 4, 5, 2], layout: NDHWC}
    params: {pads: [[0, 0], [0, 1], [2, 1], [3, 2], [0, 0]]}
    matrix: *some-modes
    expect: {shape: [1, 4, 7, 10, 2]}
  - id: crop-1d
    op: pad
    note: Only negative widths, which the cropping layers need. The matrix covers both layouts.
    input: {shape: [2, 5, 6]}
    matrix: {params.pads: [[[0, 0], [0, 0], [-1, -2]], [[0, 0], [-1, -2], [0, 0]]]}
  - id: crop-2d
    op: pad
    note: Only negative widths, in both layouts.
    input: {shape: [2, 5, 6, 7]}
    matrix: {params.pads: [[[0, 0], [0, 0], [-1, -2], [-3, 0]], [[0, 0], [-1, -2], [-3, 0], [0, 0]]]}
  - id: crop-3d
    op: pad
    note: Only negative widths, in both layouts.
    input: {shape: [1, 3, 4, 5, 6]}
    matrix:
      params.pads:
        - [[0, 0], [0, 0], [0, -1], [-2, -1], [-1, 0]]
        - [[0, 0], [0, -1], [-2, -1], [-1, 0], [0, 0]]
