# y[i * stride + k * dilation - begin] += x[i] * w[k]. Inputs of 1, 10 and 100 show who wrote each cell.
version: 1
defaults: {op: conv_transpose, tags: [conv, transposed]}
x-input: &input {values: [[[1, 10, 100]]]}
x-three: &three {values: [[[1, 2, 3]]]}
x-layouts: &layouts [channels_first, channels_last]
cases:
  - id: transposed-valid
    note: Windows overlap by one cell. The kernel is not mirrored.
    input: *input
    weights: *three
    params: {stride: 2}
    expect: {values: [[[1, 2, 13, 20, 130, 200, 300]]]}
  - id: transposed-same
    note: Same crops the odd cell at the end.
    input: *input
    weights: *three
    params: {stride: 2, padding: same}
    expect: {values: [[[1, 2, 13, 20, 130, 200]]]}
  - id: transposed-same-lower
    note: It crops the odd cell at the start.
    input: *input
    weights: *three
    params: {stride: 2, padding: same_lower}
    expect: {values: [[[2, 13, 20, 130, 200, 300]]]}
  - id: transposed-output-padding-uncovers
    note: PyTorch's usual doubling. The last cell is one that the padding cropped, and the result is not that of same.
    input: *input
    weights: *three
    params: {stride: 2, padding: 1, output_padding: 1}
    expect: {values: [[[2, 13, 20, 130, 200, 300]]]}
  - id: transposed-output-padding-adds-zeros
    note: With nothing cropped, it adds a zero.
    input: *input
    weights: *three
    params: {stride: 2, output_padding: 1}
    expect: {values: [[[1, 2, 13, 20, 130, 200, 300, 0]]]}
  - id: transposed-short-kernel
    note: The output ends with the last window.
    input: *input
    weights: {values: [[[1, 2]]]}
    params: {stride: 3}
    expect: {values: [[[1, 2, 0, 10, 20, 0, 100, 200]]]}
  - id: transposed-short-kernel-same
    note: Same adds zeros up to the input's size times the stride.
    input: *input
    weights: {values: [[[1, 2]]]}
    params: {stride: 3, padding: same}
    expect: {values: [[[1, 2, 0, 10, 20, 0, 100, 200, 0]]]}
  - id: transposed-dilated-same
    note: Same crops for the dilated kernel.
    input: *input
    weights: {values: [[[1, 2]]]}
    params: {dilation: 2, padding: same}
    expect: {values: [[[10, 102, 20]]]}
  - id: transposed-negative-width
    note: A negative width adds zeros.
    input: *input
    weights: {values: [[[1, 2]]]}
    params: {padding: [[-1, 1]]}
    expect: {values: [[[0, 1, 12, 120]]]}
  - id: transposed-groups
    note: Each input channel writes only to its own group.
    input: {values: [[[1], [10]]]}
    weights: {values: [[[1, 2]], [[3, 4]]]}
    params: {groups: 2}
    expect: {values: [[[1, 2], [30, 40]]]}
  - id: transposed-1d
    note: Several channels, with each kind of padding.
    input: {shape: [2, 3, 3]}
    weights: {shape: [3, 2, 4]}
    params: {stride: 2}
    matrix: {params.padding: [valid, same, 1], input.layout: *layouts}
  - id: transposed-2d
    note: Axes that differ in everything, so that a swap shows.
    input: {shape: [1, 3, 4, 3]}
    weights: {shape: [3, 2, 3, 4]}
    params: {stride: [2, 3]}
    matrix:
      params.padding: [valid, same, [1, 0], [[0, 1], [2, 0]]]
      params.output_padding: [0, [1, 2]]
      input.layout: *layouts
  - id: transposed-3d
    note: Three axes that differ.
    input: {shape: [1, 2, 3, 4, 2]}
    weights: {shape: [2, 3, 2, 3, 4]}
    params: {stride: [1, 2, 2]}
    matrix: {params.padding: [valid, same, [0, 1, 1]], input.layout: *layouts}
  - id: transposed-3d-output-padding
    note: It uncovers cropped cells on three axes.
    input: {shape: [1, 2, 2, 3, 2]}
    weights: {shape: [2, 1, 3, 3, 3]}
    params: {stride: 2, padding: 1, output_padding: 1}
  - id: transposed-dilated
    note: Dilation alone, and with a stride that shares no factor with it.
    input: {shape: [1, 2, 4, 5]}
    weights: {shape: [2, 2, 2, 3]}
    params: {dilation: [3, 2]}
    matrix: {params.padding: [valid, same], params.stride: [1, [2, 3]]}
  - id: transposed-grouped
    note: Two groups, and then one for each channel.
    input: {shape: [1, 4, 3, 4]}
    weights: {shape: [4, 1, 4, 4]}
    params: {stride: 2, padding: 1}
    matrix: {params.groups: [2, 4]}
  - id: transposed-dtypes
    note: Weights have the input's dtype. Whole numbers keep the sums exact.
    input: {shape: [1, 2, 3, 4], fill: ties}
    weights: {shape: [2, 2, 4, 2]}
    params: {stride: 2}
    matrix: {input.dtype: [float16, float64]}
  - id: transposed-crops-too-much
    note: The padding crops more cells than there are.
    input: {values: [[[1]]]}
    weights: *three
    params: {padding: 2}
    expect: {error: true}
