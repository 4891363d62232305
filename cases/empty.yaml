# Tensors with no cells, and windows with none. Frameworks answer, refuse or crash.
version: 1
defaults: {tags: [empty]}
cases:
  - id: empty-batch
    note: A detector with no proposals passes on a batch of 0.
    input: {shape: [0, 2, 4, 6]}
    params: {kernel: 2}
    matrix: {op: [max_pool, avg_pool, lp_pool]}
    expect: {shape: [0, 2, 2, 3]}
  - id: empty-batch-adaptive
    note: The same for global pooling.
    input: {shape: [0, 2, 4, 6]}
    params: {output_size: 1}
    matrix: {op: [adaptive_max_pool, adaptive_avg_pool]}
    expect: {shape: [0, 2, 1, 1]}
  - id: empty-batch-pad
    note: The other axes still grow.
    op: pad
    input: {shape: [0, 2, 3, 4]}
    params: {pads: [[0, 0], [0, 0], [1, 1], [2, 0]]}
    matrix: {params.mode: [constant, reflect]}
    expect: {shape: [0, 2, 5, 6]}
  - id: empty-channels
    note: Pruning can leave no channel.
    op: max_pool
    input: {shape: [1, 0, 4, 6]}
    params: {kernel: 2}
    expect: {shape: [1, 0, 2, 3]}
  - id: empty-output
    note: The window does not fit. Division that truncates toward zero finds room for one.
    input: {shape: [1, 2, 2, 5]}
    params: {kernel: 3, stride: 2}
    matrix: {op: [max_pool, avg_pool]}
    expect: {shape: [1, 2, 0, 2]}
  - id: empty-output-stride-one
    note: The length is 0 however the division rounds.
    op: max_pool
    input: {shape: [1, 2, 2]}
    params: {kernel: 3, stride: 1}
    expect: {shape: [1, 2, 0]}
  - id: empty-output-adaptive
    note: No window is asked for.
    op: adaptive_avg_pool
    input: {shape: [1, 2, 3, 4]}
    params: {output_size: [0, 2]}
    expect: {shape: [1, 2, 0, 2]}
  - id: empty-axis-same
    note: SAME keeps a length of 0.
    op: max_pool
    input: {shape: [1, 0, 4, 2], layout: NHWC}
    params: {kernel: 2, padding: same}
    expect: {shape: [1, 0, 2, 2]}
  - id: empty-axis-filled
    note: Padding an empty sequence gives only the fill.
    op: pad
    input: {shape: [1, 1, 0]}
    params: {pads: [[0, 0], [0, 0], [1, 1]], value: 3}
    expect: {values: [[[3, 3]]]}
  - id: cropped-to-nothing
    note: An empty output is valid in every mode.
    op: pad
    input: {shape: [1, 2, 3, 4]}
    params: {pads: [[0, 0], [0, 0], [-1, -2], [0, 0]]}
    matrix: {params.mode: [constant, edge]}
    expect: {shape: [1, 2, 0, 4]}
  - id: max-of-only-padding
    note: The outer windows hold no input cell.
    op: max_pool
    input: {values: [[[2, 4]]]}
    params: {kernel: 2, padding: 2}
    expect: {values: [[[-.inf, 4, -.inf]]]}
