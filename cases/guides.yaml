# The scenarios of the frameworks' own porting guides, API manuals and shape-inference tests.
version: 1
cases:
  - id: guide-tensorflow
    call: tf.nn.max_pool2d(x, ksize=3, strides=2, padding="SAME")
    input: {values: [[[[1, 2, 3, 4, 5, 6, 7, 8, 9, 10], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]]]]}
    expect: {shape: [1, 1, 1, 10], values: [[[[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]]]]}
  - id: guide-non-square
    op: max_pool
    input: {shape: [2, 7, 6, 3], layout: NHWC}
    params: {kernel: [3, 2], stride: [2, 1], padding: same}
    expect: {shape: [2, 4, 6, 3]}
  - id: fluid-adaptive-average
    call: paddle.fluid.layers.adaptive_pool2d(input=x, pool_size=[3, 3], pool_type="avg")
    input: {shape: [1, 3, 32, 32]}
    expect: {shape: [1, 3, 3, 3]}
  - id: fluid-adaptive-max-with-index
    call: paddle.fluid.layers.adaptive_pool2d(x, [1, 2], "max", require_index=True)
    input: {values: [[[[1, 5, 2]]]], dtype: float64}
    expect: {values: [[[[5, 5]]]], indices: [[[[1, 1]]]]}
  - id: fluid-unknown-type
    call: paddle.fluid.layers.adaptive_pool2d(x, [3, 3], "min")
    input: {shape: [1, 3, 32, 32]}
    expect: {error: true}
  - id: fluid-average-with-index
    call: paddle.fluid.layers.adaptive_pool2d(x, [3, 3], "avg", require_index=True)
    input: {shape: [1, 3, 32, 32]}
    expect: {error: true}
  - id: fluid-three-sizes
    call: paddle.fluid.layers.adaptive_pool2d(x, [3, 3, 3])
    input: {shape: [1, 3, 32, 32]}
    expect: {error: true}
  - id: raw-max-pool
    call: tf.raw_ops.MaxPool(input=x, ksize=[1, 2, 2, 1], strides=[1, 1, 1, 1], padding="SAME")
    input: {values: [1, 2, 3, 4], shape: [1, 2, 2, 1]}
    expect: {values: [[[[4], [4]], [[4], [4]]]]}
  - id: early-tvm-ceil-rule
    op: max_pool
    input: {values: [[[[1, 2, 3, 4]]]]}
    params: {kernel: 1, stride: [1, 2], ceil_mode: true}
    conventions: [ceil_keeps_empty_window, max_starts_finite]
    expect: {values: [[[[1, 3, -3.4028234663852886e+38]]]]}
  - id: pad-every-axis
    op: pad
    input: {shape: [1, 2, 3, 4]}
    params: {pads: [[1, 1], [2, 2], [3, 3], [4, 4]]}
    expect: {shape: [3, 6, 9, 12]}
  - id: pad-negative-reflect
    op: pad
    input: {shape: [4, 6, 3, 5]}
    params: {pads: [[-1, -1], [2, -2], [0, -3], [4, 4]], mode: reflect}
    expect: {shape: [2, 6, 0, 13]}
  - id: pad-symbolic
    op: pad
    input: {shape: [n, 2, 3, w]}
    params: {pads: [[1, 1], [2, 2], [3, 3], [4, 4]]}
    expect: {shape: [n + 2, 6, 9, w + 8]}
  - id: pad-symbolic-negative
    op: pad
    input: {shape: [n, c, h, w]}
    params: {pads: [[-1, -1], [-2, -2], [1, -3], [4, 4]]}
    expect: {shape: [n - 2, c - 4, h - 2, w + 8]}
