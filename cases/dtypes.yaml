# Every dtype, and the numbers at which a narrower type inside the framework shows.
version: 1
defaults: {tags: [dtypes]}
x-others: &others [float16, bfloat16, float64, int8, uint8, int32, int64]
x-floats: &floats [float16, bfloat16, float64]
cases:
  - id: dtype-pool
    note: Each dtype has its own kernel, its own lowest value for padding, or no support at all.
    input: {shape: [1, 2, 5, 6]}
    params: {kernel: 3, stride: 2, padding: 1}
    matrix: {op: [max_pool, avg_pool], input.dtype: *others}
    expect: {shape: [1, 2, 3, 3]}
  - id: dtype-pad
    note: The fill value has to be converted to the dtype.
    op: pad
    input: {shape: [1, 2, 3, 4]}
    params: {pads: [[0, 0], [0, 0], [1, 0], [2, 1]], value: 7}
    matrix: {input.dtype: *others}
    expect: {shape: [1, 2, 4, 7]}
  - id: dtype-reflect
    note: Mirroring modes support fewer dtypes than the constant one.
    op: pad
    input: {shape: [1, 2, 3, 4]}
    params: {pads: [[0, 0], [0, 0], [1, 0], [2, 1]], mode: reflect}
    matrix: {input.dtype: [float16, float64, uint8, int64]}
    expect: {shape: [1, 2, 4, 7]}
  - id: dtype-adaptive
    note: Adaptive kernels are instantiated apart from the sliding ones.
    input: {shape: [1, 2, 5, 7]}
    params: {output_size: 3}
    matrix: {op: [adaptive_max_pool, adaptive_avg_pool], input.dtype: *floats}
    expect: {shape: [1, 2, 3, 3]}
  - id: dtype-lp
    note: Powers and roots in each float dtype.
    op: lp_pool
    input: {shape: [1, 2, 4, 6]}
    params: {kernel: 2}
    matrix: {input.dtype: *floats}
    expect: {shape: [1, 2, 2, 3]}
  - id: float16-sum-overflows
    note: The sum is beyond float16, and the average is not.
    op: avg_pool
    input: {shape: [1, 1, 2, 2], dtype: float16, fill: 40000}
    params: {kernel: 2}
    expect: {values: [[[[40000]]]]}
  - id: float16-sum-stalls
    note: A float16 sum of ones stops growing at 2048.
    op: adaptive_avg_pool
    input: {shape: [1, 1, 64, 64], dtype: float16, fill: 1}
    params: {output_size: 1}
    expect: {values: [[[[1]]]]}
  - id: bfloat16-sum-stalls
    note: A bfloat16 sum of ones stops growing at 256.
    op: avg_pool
    input: {shape: [1, 1, 32, 32], dtype: bfloat16, fill: 1}
    params: {kernel: 32}
    expect: {values: [[[[1]]]]}
  - id: float64-beyond-float32
    note: Neither number survives a trip through float32.
    op: max_pool
    input: {dtype: float64, values: [[[1, 1.0000000001, -1.0e+300, -2.0e+300]]]}
    params: {kernel: 2}
    expect: {values: [[[1.0000000001, -1.0e+300]]]}
  - id: float64-fill
    note: A fill value kept as a float32 attribute comes back as 0.10000000149.
    op: pad
    input: {dtype: float64, values: [[[1, 2]]]}
    params: {pads: [[0, 0], [0, 0], [1, 0]], value: 0.1}
    expect: {values: [[[0.1, 1, 2]]]}
  - id: int8-sum-overflows
    note: The sum is beyond int8, and the average is not.
    op: avg_pool
    input: {dtype: int8, values: [[[100, 100, -128, -128]]]}
    params: {kernel: 2}
    expect: {values: [[[100, -128]]]}
  - id: integer-average-truncates
    note: Toward zero, neither down nor to the nearest.
    op: avg_pool
    input: {values: [[[[1, 2, -1, -2]]]]}
    params: {kernel: [1, 2]}
    matrix: {input.dtype: [int32, int64]}
    expect: {values: [[[[1, -1]]]]}
  - id: integer-extremes
    note: The lowest and highest integers, beside padding.
    op: max_pool
    input: {shape: [1, 2, 4, 5], fill: specials}
    params: {kernel: 2, stride: 1, padding: 1}
    matrix: {input.dtype: [int8, int32, int64]}
    expect: {shape: [1, 2, 5, 6]}
  - id: int64-beyond-float64
    note: These two are the same number in float64.
    op: max_pool
    input: {dtype: int64, values: [[[9007199254740992, 9007199254740993]]]}
    params: {kernel: 2}
    expect: {values: [[[9007199254740993]]]}
  - id: int64-fill-beyond-float64
    note: A fill value that passes through a double comes back even.
    op: pad
    input: {dtype: int64, values: [[[1]]]}
    params: {pads: [[0, 0], [0, 0], [0, 1]], value: 9007199254740993}
    expect: {values: [[[1, 9007199254740993]]]}
