# From 16 channels on, frameworks switch to blocked and vectorised kernels. 19 leaves a remainder.
version: 1
defaults: {tags: [channels], params: {kernel: 3, stride: 2, padding: 1}}
x-inputs: &inputs
  - {shape: [1, 16, 5, 6]}
  - {shape: [1, 5, 6, 19], layout: NHWC}
cases:
  - id: channels-plain
    note: Full blocks, and a block with a tail.
    matrix: {op: [max_pool, avg_pool], input: *inputs}
  - id: channels-non-finite
    note: A vector max instruction treats NaN differently from a scalar comparison.
    op: max_pool
    input: {fill: specials}
    matrix: {input: *inputs}
  - id: channels-masked
    note: A blocked kernel has its own starting value.
    op: max_pool
    input: {fill: -.inf}
    matrix: {input: *inputs}
  - id: channels-ceil
    note: A blocked kernel has its own divisor for the overhang.
    op: avg_pool
    input: {shape: [1, 32, 6, 6]}
    params: {ceil_mode: true}
    matrix: {params.count_include_pad: [false, true]}
    expect: {shape: [1, 32, 4, 4]}
  - id: channels-dilated
    note: Dilation in a blocked kernel.
    input: {shape: [1, 16, 7, 8]}
    params: {dilation: 2}
    matrix: {op: [max_pool, avg_pool]}
    expect: {shape: [1, 16, 3, 3]}
  - id: channels-indices
    note: Ties broken lane by lane.
    op: max_pool
    input: {fill: ties}
    params: {indices: true}
    matrix: {input: *inputs}
  - id: channels-8-bit
    note: Quantised kernels work on 16 or more bytes at a time.
    op: max_pool
    input: {shape: [1, 5, 6, 35], layout: NHWC}
    matrix: {input.dtype: [int8, uint8]}
    expect: {shape: [1, 3, 3, 35]}
  - id: channels-3d
    note: Blocked kernels in three dimensions.
    input: {shape: [1, 16, 3, 4, 5]}
    matrix: {op: [max_pool, avg_pool]}
    expect: {shape: [1, 16, 2, 2, 3]}
  - id: long-rows
    note: Channels-first kernels vectorise along the row, once it is long enough.
    op: max_pool
    input: {shape: [1, 1, 4, 67], fill: specials}
    expect: {shape: [1, 1, 2, 34]}
