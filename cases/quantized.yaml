# Pools, pads and resizes on 8-bit grids. The probes then try each call on every step of its grid.
version: 1
x-grids:
  - &unsigned {dtype: uint8, scale: 0.04, zero_point: 101}
  - &signed {dtype: int8, scale: 0.04, zero_point: -9}
  - &finer-output {dtype: uint8, scale: 0.04, zero_point: 101, output_scale: 0.025, output_zero_point: 120}
defaults:
  tags: [quantized]
  input: {shape: [1, 3, 7, 8]}
  quantized: *unsigned
cases:
  - id: quantized/average-on-a-half
    note: 15.5 and 46.5 steps. Runtimes round a half to even, up or down.
    op: avg_pool
    params: {kernel: [1, 2]}
    input: {shape: [1, 1, 1, 4], values: [10, 21, 30, 63]}
    quantized: {dtype: uint8, scale: 1, zero_point: 3}
    expect: {values: [16, 46]}
  - id: quantized/average-leaves-padding-out
    note: An engine that counts the padding anyway gives 40.
    op: avg_pool
    params: {kernel: 3, stride: 2, padding: 1}
    input: {shape: [1, 1, 3, 3], fill: 90}
    quantized: {dtype: uint8, scale: 1, zero_point: 5}
    expect: {values: [90, 90, 90, 90]}
  - id: quantized/average-counts-the-zero-point
    note: Padding stands for 0, which is the zero point and not the integer 0.
    op: avg_pool
    params: {kernel: 3, stride: 2, padding: 1, count_include_pad: true}
    input: {shape: [1, 1, 3, 3], fill: 90}
    quantized: {dtype: uint8, scale: 1, zero_point: 5}
    expect: {values: [40, 40, 40, 40]}
  - id: quantized/average
    note: Uneven padding, on both dtypes, and with an output grid of its own.
    op: avg_pool
    params: {kernel: 3, stride: 2, padding: same}
    matrix: {quantized: [*unsigned, *signed, *finer-output]}
  - id: quantized/average-with-ceil
    note: The last window's overhang is not padding, and never counts.
    op: avg_pool
    params: {kernel: 3, stride: 2, padding: 1, ceil_mode: true}
    matrix: {params.count_include_pad: [false, true]}
  - id: quantized/average-3d
    note: A 3-D pool may run on another kernel than a 2-D one.
    op: avg_pool
    params: {kernel: 3, stride: 1}
    input: {shape: [1, 2, 3, 4, 5]}
  - id: quantized/global-average
    note: The end of most classifiers. 17 channels leave a remainder for a vector kernel.
    op: adaptive_avg_pool
    params: {output_size: 1}
    input: {shape: [1, 17, 7, 7]}
    matrix: {quantized: [*signed, *finer-output]}
  - id: quantized/adaptive-average
    note: Windows of unequal sizes each need their own divisor.
    op: adaptive_avg_pool
    params: {output_size: 3}
  - id: quantized/maximum
    note: All cells lie below the zero point, so padding that took part would win.
    op: max_pool
    params: {kernel: 3, stride: 2, padding: 1}
    input: {fill: negative}
    matrix: {quantized: [*unsigned, *signed, *finer-output]}
  - id: quantized/maximum-with-ceil
    note: All cells lie below the zero point, so the last window's overhang would win if it took part.
    op: max_pool
    params: {kernel: 2, ceil_mode: true}
    input: {fill: negative}
  - id: quantized/global-maximum
    note: Exporters write it as a reduction, not as a pool.
    op: adaptive_max_pool
    params: {output_size: 1}
  - id: quantized/norm
    note: Few runtimes have an integer kernel for it, so they go through floats.
    op: lp_pool
    params: {kernel: 2}
  - id: quantized/pad-with-the-zero-point
    note: A fill of 0 is the zero point.
    op: pad
    params: {pads: [[0, 0], [0, 0], [0, 0], [1, 2]]}
    input: {shape: [1, 1, 1, 2], values: [7, -2]}
    quantized: {dtype: uint8, scale: 1, zero_point: 3}
    expect: {values: [0, 7, -2, 0, 0]}
  - id: quantized/pad-with-a-fill
    note: A fill between two steps is rounded, and one beyond the grid saturates.
    op: pad
    params: {pads: [[0, 0], [0, 0], [1, 0], [0, 2]]}
    quantized: *signed
    matrix: {params.value: [1.5, 1000, -3.0e+38]}
  - id: quantized/pad
    note: These modes only copy cells, so nothing should be rounded.
    op: pad
    params: {pads: [[0, 0], [0, 0], [1, 2], [2, 1]]}
    matrix: {params.mode: [reflect, edge]}
  - id: quantized/resize
    note: Integer kernels blend with fixed-point weights, and a cubic overshoots the grid.
    op: resize
    params: {size: [11, 13]}
    matrix: {params.mode: [linear, cubic], quantized: [*unsigned, *signed]}
  - id: quantized/resize-nearest
    note: It only copies cells, so nothing should be rounded.
    op: resize
    params: {scale: 2, coordinates: asymmetric, rounding: floor}
  - id: quantized/resize-corners
    note: The usual upsampling of a segmentation head.
    op: resize
    params: {size: [10, 15], mode: linear, coordinates: align_corners}
  - id: quantized/pad-then-maximum
    note: A runtime that folds the pad into the pool loses the zeros, which win here.
    calls: ["torch.nn.ZeroPad2d(1)(x)", "torch.nn.MaxPool2d(3, 2)(x)"]
    input: {fill: negative}
  - id: quantized/pad-then-average
    note: A runtime that folds the pad into the pool must count it.
    calls: ["torch.nn.ZeroPad2d(1)(x)", "torch.nn.AvgPool2d(3, 2)(x)"]
    quantized: *signed
