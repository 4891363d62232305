# NaN and the infinities. A max that drops NaN hides a diverging model, and masks are often -inf.
version: 1
defaults: {tags: [non-finite]}
cases:
  - id: nan-in-each-position
    note: NaN first, in the middle and last. Each way of writing the comparison loses a different one.
    input: {values: [[[.nan, 1, 2, 5, .nan, 1, 1, 2, .nan]]]}
    params: {kernel: 3}
    matrix: {op: [max_pool, avg_pool, lp_pool]}
    expect: {values: [[[.nan, .nan, .nan]]]}
  - id: nan-in-each-corner
    note: The same in 2-D, where kernels may take rows first.
    op: max_pool
    input: {values: [[[[.nan, 1, 5, .nan, 1, 2, 1, 2], [2, 3, 2, 3, .nan, 1, 3, .nan]]]]}
    params: {kernel: 2}
    expect: {values: [[[[.nan, .nan, .nan, .nan]]]]}
  - id: nan-stays-in-its-window
    note: A running sum or a cumulative sum would carry the NaN into later windows.
    op: avg_pool
    input: {values: [[[1, .nan, 3, 5, 7]]]}
    params: {kernel: 2, stride: 1}
    expect: {values: [[[.nan, .nan, 4, 6]]]}
  - id: nan-only
    note: A max that skips NaN has nothing left, and shows its starting value.
    op: max_pool
    input: {shape: [1, 1, 2, 2], fill: .nan}
    params: {kernel: 2}
    expect: {values: [[[[.nan]]]]}
  - id: nan-index
    note: The index is that of the first NaN.
    op: max_pool
    input: {values: [[[[1, .nan], [9, .nan]]]]}
    params: {kernel: 2}
    matrix: {params.indices: [plane, image, tensor]}
    expect: {values: [[[[.nan]]]], indices: [[[[1]]]]}
  - id: nan-adaptive
    note: Global pooling is often a reduction, with its own rule for NaN.
    input: {values: [[[[5, .nan], [1, 2]]]]}
    params: {output_size: 1}
    matrix: {op: [adaptive_max_pool, adaptive_avg_pool]}
    expect: {values: [[[[.nan]]]]}
  - id: masked-window
    note: A wholly masked window stays -inf, in every float dtype.
    op: max_pool
    input: {shape: [1, 1, 2, 2], fill: -.inf}
    params: {kernel: 2}
    matrix: {input.dtype: [float16, float32, float64]}
    expect: {values: [[[[-.inf]]]]}
  - id: masked-window-index
    note: No cell beats the starting value, but the index must still point into the window.
    op: max_pool
    input: {values: [[[[1, 2, -.inf, -.inf]]]]}
    params: {kernel: [1, 2]}
    matrix: {params.indices: [plane, tensor]}
    expect: {values: [[[[2, -.inf]]]], indices: [[[[1, 2]]]]}
  - id: masked-beside-padding
    note: Padding with the lowest finite number beats -inf.
    op: max_pool
    input: {values: [[[-.inf, -.inf, 1]]]}
    params: {kernel: 3, stride: 1, padding: 1}
    expect: {values: [[[-.inf, 1, 1]]]}
  - id: masked-adaptive
    note: The same through adaptive pooling.
    op: adaptive_max_pool
    input: {shape: [1, 1, 2, 3], fill: -.inf}
    matrix: {params.output_size: [1, 2]}
  - id: infinities-average
    note: Opposite infinities cancel to NaN, and one alone survives.
    op: avg_pool
    input: {values: [[[.inf, -.inf, .inf, 1, -.inf, 1]]]}
    params: {kernel: 2}
    expect: {values: [[[.nan, .inf, -.inf]]]}
  - id: specials
    note: Scattered NaN and infinities under padded, overlapping windows.
    input: {fill: specials}
    params: {kernel: 3, stride: 2, padding: 1}
    matrix:
      op: [max_pool, avg_pool]
      input.shape: [[1, 3, 6, 7], [1, 3, 4, 5, 4]]
      input.layout: [channels_first, channels_last]
  - id: specials-pad
    note: Padding copies cells. Multiplying by a mask instead would turn infinities into NaN.
    op: pad
    input: {shape: [1, 2, 4, 4], fill: specials}
    params: {pads: [[0, 0], [0, 0], [1, 2], [2, 1]]}
    matrix: {params.mode: [constant, reflect]}
    expect: {shape: [1, 2, 7, 7]}
  - id: non-finite-fill
    note: Padding with -inf is how ports spell a padded max.
    op: pad
    input: {shape: [1, 1, 2, 3]}
    params: {pads: [[0, 0], [0, 0], [1, 0], [0, 2]]}
    matrix: {params.value: [-.inf, .inf, .nan]}
    expect: {shape: [1, 1, 3, 5]}
