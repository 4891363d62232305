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
    op: avg_pool
    params: {kernel: [1, 2]}
    input: {shape: [1, 1, 1, 4], values: [10, 21, 30, 63]}
    quantized: {dtype: uint8, scale: 1, zero_point: 3}
    expect: {values: [16, 46]}
  - id: quantized/average-leaves-padding-out
    op: avg_pool
    params: {kernel: 3, stride: 2, padding: 1}
    input: {shape: [1, 1, 3, 3], fill: 90}
    quantized: {dtype: uint8, scale: 1, zero_point: 5}
    expect: {values: [90, 90, 90, 90]}
  - id: quantized/average-counts-the-zero-point
    op: avg_pool
    params: {kernel: 3, stride: 2, padding: 1, count_include_pad: true}
    input: {shape: [1, 1, 3, 3], fill: 90}
    quantized: {dtype: uint8, scale: 1, zero_point: 5}
    expect: {values: [40, 40, 40, 40]}
  - id: quantized/average
    op: avg_pool
    params: {kernel: 3, stride: 2, padding: same}
    matrix: {quantized: [*unsigned, *signed, *finer-output]}
  - id: quantized/average-with-ceil
    op: avg_pool
    params: {kernel: 3, stride: 2, padding: 1, ceil_mode: true}
    matrix: {params.count_include_pad: [false, true]}
  - id: quantized/average-3d
    op: avg_pool
    params: {kernel: 3, stride: 1}
    input: {shape: [1, 2, 3, 4, 5]}
  - id: quantized/global-average
    op: adaptive_avg_pool
    params: {output_size: 1}
    input: {shape: [1, 17, 7, 7]}
    matrix: {quantized: [*signed, *finer-output]}
  - id: quantized/adaptive-average
    op: adaptive_avg_pool
    params: {output_size: 3}
  - id: quantized/maximum
    op: max_pool
    params: {kernel: 3, stride: 2, padding: 1}
    input: {fill: negative}
    matrix: {quantized: [*unsigned, *signed, *finer-output]}
  - id: quantized/maximum-with-ceil
    op: max_pool
    params: {kernel: 2, ceil_mode: true}
    input: {fill: negative}
  - id: quantized/global-maximum
    op: adaptive_max_pool
    params: {output_size: 1}
  - id: quantized/norm
    op: lp_pool
    params: {kernel: 2}
  - id: quantized/pad-with-the-zero-point
    op: pad
    params: {pads: [[0, 0], [0, 0], [0, 0], [1, 2]]}
    input: {shape: [1, 1, 1, 2], values: [7, -2]}
    quantized: {dtype: uint8, scale: 1, zero_point: 3}
    expect: {values: [0, 7, -2, 0, 0]}
  - id: quantized/pad-with-a-fill
    op: pad
    params: {pads: [[0, 0], [0, 0], [1, 0], [0, 2]]}
    quantized: *signed
    matrix: {params.value: [1.5, 1000, -3.0e+38]}
  - id: quantized/pad
    op: pad
    params: {pads: [[0, 0], [0, 0], [1, 2], [2, 1]]}
    matrix: {params.mode: [reflect, edge]}
  - id: quantized/resize
    op: resize
    params: {size: [11, 13]}
    matrix: {params.mode: [linear, cubic], quantized: [*unsigned, *signed]}
  - id: quantized/resize-nearest
    op: resize
    params: {scale: 2, coordinates: asymmetric, rounding: floor}
  - id: quantized/resize-corners
    op: resize
    params: {size: [10, 15], mode: linear, coordinates: align_corners}
  - id: quantized/pad-then-maximum
    calls: ["torch.nn.ZeroPad2d(1)(x)", "torch.nn.MaxPool2d(3, 2)(x)"]
    input: {fill: negative}
  - id: quantized/pad-then-average
    calls: ["torch.nn.ZeroPad2d(1)(x)", "torch.nn.AvgPool2d(3, 2)(x)"]
    quantized: *signed
