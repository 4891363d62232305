# The rows of reports/routes.md. Each note names its row.
version: 1
cases:
  - id: max_pool-kernel-3-stride-2
    op: max_pool
    note: kernel 3, stride 2
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 3, stride: 2}
  - id: max_pool-padding-1
    op: max_pool
    note: padding 1
    input: {shape: [1, 2, 7, 8], fill: negative}
    params: {kernel: 3, stride: 2, padding: 1}
  - id: max_pool-same
    op: max_pool
    note: same
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 3, stride: 2, padding: same}
  - id: max_pool-same_lower
    op: max_pool
    note: same_lower
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 3, stride: 2, padding: same_lower}
  - id: max_pool-ceil_mode
    op: max_pool
    note: ceil_mode
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 3, stride: 2, ceil_mode: true}
  - id: max_pool-ceil_mode-last-window-in-the-padding
    op: max_pool
    note: ceil_mode, last window in the padding
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 2, stride: 2, padding: 1, ceil_mode: true}
  - id: max_pool-dilation
    op: max_pool
    note: dilation
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 2, stride: 1, dilation: 2}
  - id: max_pool-indices
    op: max_pool
    note: indices
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 2, indices: true}
  - id: avg_pool-kernel-3-stride-2
    op: avg_pool
    note: kernel 3, stride 2
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 3, stride: 2}
  - id: avg_pool-padding-not-counted
    op: avg_pool
    note: padding not counted
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 3, stride: 2, padding: 1}
  - id: avg_pool-padding-counted
    op: avg_pool
    note: padding counted
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 3, stride: 2, padding: 1, count_include_pad: true}
  - id: avg_pool-same
    op: avg_pool
    note: same
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 3, stride: 2, padding: same}
  - id: avg_pool-ceil_mode
    op: avg_pool
    note: ceil_mode
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 3, stride: 2, ceil_mode: true}
  - id: avg_pool-ceil_mode-padding-counted
    op: avg_pool
    note: ceil_mode, padding counted
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 3, stride: 2, padding: 1, ceil_mode: true, count_include_pad: true}
  - id: avg_pool-divisor
    op: avg_pool
    note: divisor
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 2, divisor: 3}
  - id: lp_pool-p-2
    op: lp_pool
    note: p = 2
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 2}
  - id: lp_pool-ceil_mode
    op: lp_pool
    note: ceil_mode
    input: {shape: [1, 2, 7, 8]}
    params: {kernel: 2, ceil_mode: true}
  - id: adaptive_max_pool-global
    op: adaptive_max_pool
    note: global
    input: {shape: [1, 2, 7, 8]}
    params: {output_size: 1}
  - id: adaptive_max_pool-uneven-windows
    op: adaptive_max_pool
    note: uneven windows
    input: {shape: [1, 2, 7, 8]}
    params: {output_size: 3}
  - id: adaptive_avg_pool-global
    op: adaptive_avg_pool
    note: global
    input: {shape: [1, 2, 7, 8]}
    params: {output_size: 1}
  - id: adaptive_avg_pool-even-windows
    op: adaptive_avg_pool
    note: even windows
    input: {shape: [1, 2, 7, 8]}
    params: {output_size: [7, 4]}
  - id: adaptive_avg_pool-uneven-windows
    op: adaptive_avg_pool
    note: uneven windows
    input: {shape: [1, 2, 7, 8]}
    params: {output_size: 3}
  - id: pad-constant
    op: pad
    note: constant
    input: {shape: [1, 2, 7, 8]}
    params: {pads: [[0, 0], [0, 0], [1, 2], [2, 0]], value: 5}
  - id: pad-negative-width
    op: pad
    note: negative width
    input: {shape: [1, 2, 7, 8]}
    params: {pads: [[0, 0], [0, 0], [-1, 2], [1, -2]]}
  - id: pad-reflect
    op: pad
    note: reflect
    input: {shape: [1, 2, 7, 8]}
    params: {pads: [[0, 0], [0, 0], [1, 2], [2, 0]], mode: reflect}
  - id: pad-symmetric
    op: pad
    note: symmetric
    input: {shape: [1, 2, 7, 8]}
    params: {pads: [[0, 0], [0, 0], [1, 2], [2, 0]], mode: symmetric}
  - id: pad-edge
    op: pad
    note: edge
    input: {shape: [1, 2, 7, 8]}
    params: {pads: [[0, 0], [0, 0], [1, 2], [2, 0]], mode: edge}
  - id: pad-wrap
    op: pad
    note: wrap
    input: {shape: [1, 2, 7, 8]}
    params: {pads: [[0, 0], [0, 0], [1, 2], [2, 0]], mode: wrap}
  - id: conv-stride-2-padding-1
    op: conv
    note: stride 2, padding 1
    input: {shape: [1, 2, 7, 8]}
    weights: {shape: [4, 2, 3, 3]}
    params: {stride: 2, padding: 1}
  - id: conv-same-even-kernel
    op: conv
    note: same, even kernel
    input: {shape: [1, 2, 7, 8]}
    weights: {shape: [4, 2, 2, 2]}
    params: {padding: same}
  - id: conv-same-stride-2
    op: conv
    note: same, stride 2
    input: {shape: [1, 2, 7, 8]}
    weights: {shape: [4, 2, 3, 3]}
    params: {stride: 2, padding: same}
  - id: conv-same-dilation
    op: conv
    note: same, dilation
    input: {shape: [1, 2, 7, 8]}
    weights: {shape: [4, 2, 3, 3]}
    params: {dilation: 2, padding: same}
  - id: conv-groups
    op: conv
    note: groups
    input: {shape: [1, 2, 7, 8]}
    weights: {shape: [4, 1, 3, 3]}
    params: {groups: 2}
  - id: conv-reflected-padding
    op: conv
    note: reflected padding
    input: {shape: [1, 2, 7, 8]}
    weights: {shape: [4, 2, 3, 3]}
    params: {padding: 1, padding_mode: reflect}
  - id: conv_transpose-stride-2
    op: conv_transpose
    note: stride 2
    input: {shape: [1, 2, 7, 8]}
    weights: {shape: [2, 3, 3, 3]}
    params: {stride: 2}
  - id: conv_transpose-output_padding
    op: conv_transpose
    note: output_padding
    input: {shape: [1, 2, 7, 8]}
    weights: {shape: [2, 3, 3, 3]}
    params: {stride: 2, padding: 1, output_padding: 1}
  - id: conv_transpose-same
    op: conv_transpose
    note: same
    input: {shape: [1, 2, 7, 8]}
    weights: {shape: [2, 3, 3, 3]}
    params: {stride: 2, padding: same}
  - id: conv_transpose-dilation
    op: conv_transpose
    note: dilation
    input: {shape: [1, 2, 7, 8]}
    weights: {shape: [2, 3, 3, 3]}
    params: {dilation: 2}
  - id: max_unpool-two-channels
    op: max_unpool
    note: two channels
    input: {shape: [1, 2, 2, 2]}
    params: {output_size: [4, 4]}
  - id: resize-nearest
    op: resize
    note: nearest, scale 2
    input: {shape: [1, 2, 7, 8]}
    params: {scale: 2, coordinates: asymmetric, rounding: floor}
  - id: resize-linear
    op: resize
    note: linear
    input: {shape: [1, 2, 7, 8]}
    params: {size: [11, 13], mode: linear}
  - id: resize-aligned-corners
    op: resize
    note: linear, aligned corners
    input: {shape: [1, 2, 7, 8]}
    params: {size: [11, 13], mode: linear, coordinates: align_corners}
  - id: resize-cubic
    op: resize
    note: cubic
    input: {shape: [1, 2, 7, 8]}
    params: {size: [11, 13], mode: cubic}
