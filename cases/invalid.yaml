# Arguments with no answer. A framework should refuse them, and neither answer nor crash.
version: 1
defaults: {tags: [invalid], input: {shape: [1, 2, 4, 5]}, expect: {error: true}}
x-pools: &pools [max_pool, avg_pool]
cases:
  - id: zero-stride
    note: The size formula divides by it.
    params: {kernel: 2, stride: 0}
    matrix: {op: *pools}
  - id: zero-kernel
    note: A window of no cells.
    params: {kernel: 0, stride: 1}
    matrix: {op: *pools}
  - id: negative-stride
    note: A sign that a check for 0 lets through.
    op: max_pool
    params: {kernel: 2, stride: -1}
  - id: negative-kernel
    note: The size formula still gives a length.
    op: max_pool
    params: {kernel: -2, stride: 1}
  - id: zero-dilation
    note: Every cell of the window would be the same one.
    op: max_pool
    params: {kernel: 2, dilation: 0}
  - id: negative-pooling-padding
    note: Only pad can crop.
    params: {kernel: 2, stride: 1, padding: -1}
    matrix: {op: *pools}
  - id: kernel-far-beyond-input
    note: The output length would be negative.
    params: {kernel: 9, stride: 1}
    matrix: {op: *pools}
  - id: zero-divisor
    note: Some frameworks read 0 as no divisor.
    op: avg_pool
    params: {kernel: 2, divisor: 0}
  - id: lp-order-not-positive
    note: There is no such norm.
    op: lp_pool
    params: {kernel: 2}
    matrix: {params.p: [0, -1]}
  - id: negative-output-size
    note: A length below 0, which could be taken for "keep this axis".
    params: {output_size: [-1, 2]}
    matrix: {op: [adaptive_max_pool, adaptive_avg_pool]}
  - id: crop-more-than-there-is
    note: The output length would be negative.
    op: pad
    params: {pads: [[0, 0], [0, 0], [-3, -3], [0, 0]]}
    matrix: {params.mode: [constant, reflect]}
  - id: nothing-to-repeat
    note: The axis is empty, so these modes have no cell to copy.
    op: pad
    input: {shape: [1, 2, 0]}
    params: {pads: [[0, 0], [0, 0], [1, 1]]}
    matrix: {params.mode: [edge, wrap]}
  - id: fill-beyond-dtype
    note: The fill would wrap round.
    op: pad
    input: {dtype: uint8}
    params: {pads: [[0, 0], [0, 0], [1, 0], [0, 1]], value: 300}
