# y[o] = sum of w[k] * padded(x)[o * stride + k * dilation]. Weights of 1, 10 and 100 show each window as digits.
version: 1
defaults: {op: conv, tags: [conv]}
x-five: &five {values: [[[1, 2, 3, 4, 5]]]}
x-two: &two {values: [[[10, 1]]]}
x-three: &three {values: [[[100, 10, 1]]]}
x-layouts: &layouts [channels_first, channels_last]
cases:
  - id: conv-valid
    note: The kernel is not mirrored.
    input: *five
    weights: *three
    expect: {values: [[[123, 234, 345]]]}
  - id: conv-same-even-kernel
    note: The odd cell of padding goes at the end.
    input: *five
    weights: *two
    params: {padding: same}
    expect: {values: [[[12, 23, 34, 45, 50]]]}
  - id: conv-same-lower
    note: The odd cell of padding goes at the start.
    input: *five
    weights: *two
    params: {padding: same_lower}
    expect: {values: [[[1, 12, 23, 34, 45]]]}
  - id: conv-same-stride-even-size
    note: On an even size, same pads only the end. PyTorch's padding=1 starts a cell earlier.
    input: {values: [[[1, 2, 3, 4]]]}
    weights: *three
    params: {stride: 2, padding: same}
    expect: {values: [[[123, 340]]]}
  - id: conv-padded-stride-even-size
    note: The same output shape as same, from other windows.
    input: {values: [[[1, 2, 3, 4]]]}
    weights: *three
    params: {stride: 2, padding: 1}
    expect: {values: [[[12, 234]]]}
  - id: conv-same-stride-odd-size
    note: On an odd size, same and a padding of 1 agree.
    input: *five
    weights: *three
    params: {stride: 2, padding: same}
    expect: {values: [[[12, 234, 450]]]}
  - id: conv-same-dilation
    note: Same pads for the dilated kernel.
    input: *five
    weights: *two
    params: {dilation: 3, padding: same}
    expect: {values: [[[3, 14, 25, 30, 40]]]}
  - id: conv-same-needs-less
    note: The windows need less than the whole input, and still start at its first cell.
    input: {values: [[[1, 2, 3, 4, 5, 6, 7, 8]]]}
    weights: {values: [[[1]]]}
    params: {stride: 4, padding: same}
    expect: {values: [[[1, 5]]]}
  - id: conv-causal
    note: No output sees a later cell.
    input: *five
    weights: *two
    params: {dilation: 2, padding: causal}
    expect: {values: [[[1, 2, 13, 24, 35]]]}
  - id: conv-crop
    note: A negative width crops.
    input: *five
    weights: *two
    params: {padding: [[-1, 1]]}
    expect: {values: [[[23, 34, 45, 50]]]}
  - id: conv-reflect
    note: The padding mirrors the input without its edge.
    input: *five
    weights: *three
    params: {padding: 1, padding_mode: reflect}
    expect: {values: [[[212, 123, 234, 345, 454]]]}
  - id: conv-edge
    note: The padding repeats the edge.
    input: *five
    weights: *three
    params: {padding: 1, padding_mode: edge}
    expect: {values: [[[112, 123, 234, 345, 455]]]}
  - id: conv-wrap
    note: The padding comes from the other end.
    input: *five
    weights: *three
    params: {padding: 1, padding_mode: wrap}
    expect: {values: [[[512, 123, 234, 345, 451]]]}
  - id: conv-symmetric
    note: The padding mirrors the input with its edge.
    input: *five
    weights: *three
    params: {padding: [[2, 0]], padding_mode: symmetric}
    expect: {values: [[[211, 112, 123, 234, 345]]]}
  - id: conv-groups
    note: Each output channel sees only its own group.
    input: {values: [[[1, 2], [3, 4]]]}
    weights: {values: [[[10, 1]], [[1, 10]]]}
    params: {groups: 2}
    expect: {values: [[[12], [43]]]}
  - id: conv-only-padding
    note: A window that lies wholly in the padding gives 0.
    input: {values: [[[7]]]}
    weights: *two
    params: {padding: 2}
    expect: {values: [[[0, 7, 70, 0]]]}
  - id: conv-kernel-too-long
    note: No window fits, so the output is empty.
    input: {values: [[[1, 2]]]}
    weights: *three
    params: {stride: 2}
    expect: {shape: [1, 1, 0]}
  - id: conv-1d
    note: Several channels, with each kind of padding.
    input: {shape: [2, 6, 6]}
    weights: {shape: [4, 6, 4]}
    params: {stride: 2}
    matrix: {params.padding: [valid, same, causal, 1], input.layout: *layouts}
  - id: conv-2d
    note: Axes that differ in everything, so that a swap shows.
    input: {shape: [1, 4, 7, 4]}
    weights: {shape: [3, 4, 3, 2]}
    matrix:
      params.stride: [1, [2, 1]]
      params.padding: [valid, same, same_lower, [1, 0], [[0, 1], [2, 0]]]
      input.layout: *layouts
  - id: conv-3d
    note: Three axes that differ.
    input: {shape: [1, 4, 5, 6, 4]}
    weights: {shape: [2, 4, 2, 3, 1]}
    params: {stride: [1, 2, 2]}
    matrix: {params.padding: [valid, same, [1, 2, 0]], input.layout: *layouts}
  - id: conv-dilated
    note: Dilation alone, with padding and with a stride.
    input: {shape: [1, 2, 8, 9]}
    weights: {shape: [2, 2, 2, 3]}
    params: {dilation: [3, 2]}
    matrix: {params.padding: [valid, same, 2], params.stride: [1, 2]}
  - id: conv-grouped
    note: Two groups of two channels.
    input: {shape: [1, 4, 5, 4]}
    weights: {shape: [6, 2, 3, 2]}
    params: {groups: 2, padding: same}
    matrix: {input.layout: *layouts}
  - id: conv-depthwise
    note: One and two outputs for each channel, which Keras and tf.nn store in another order.
    input: {shape: [1, 6, 7, 3], layout: channels_last}
    params: {groups: 3, padding: same}
    matrix: {weights.shape: [[3, 1, 3, 3], [6, 1, 2, 3]], params.stride: [1, 2]}
  - id: conv-depthwise-1d
    note: Two outputs for each channel.
    input: {shape: [1, 3, 8]}
    weights: {shape: [6, 1, 4]}
    params: {groups: 3, stride: 2, padding: same}
  - id: conv-modes
    note: Padding that repeats the input, on two axes.
    input: {shape: [1, 2, 5, 6]}
    weights: {shape: [2, 2, 3, 3]}
    params: {padding: 1}
    matrix: {params.padding_mode: [reflect, edge, wrap], params.stride: [1, 2]}
  - id: conv-mode-same
    note: Same decides the widths, and the mode what they hold.
    input: {shape: [1, 2, 5, 6]}
    weights: {shape: [1, 2, 2, 4]}
    params: {padding: same}
    matrix: {params.padding_mode: [reflect, wrap]}
  - id: conv-dtypes
    note: Weights have the input's dtype. Whole numbers keep the sums exact.
    input: {shape: [1, 2, 5, 6], fill: ties}
    weights: {shape: [2, 2, 2, 3]}
    params: {stride: 2, padding: same}
    matrix: {input.dtype: [float16, bfloat16, float64, int32]}
  - id: conv-512-channels
    note: One cell of padding must show among 4,608 products.
    input: {shape: [1, 512, 4, 4]}
    weights: {shape: [2, 512, 3, 3]}
    params: {stride: 2}
    matrix: {params.padding: [same, 1]}
  - id: conv-non-finite
    note: NaN and infinity reach just the windows that hold them.
    input: {values: [[[1, .nan, 2, 3, .inf, 4, 5]]]}
    weights: *two
    params: {padding: 1}
    expect: {values: [[[1, .nan, .nan, 23, .inf, .inf, 45, 50]]]}
  - id: conv-symbolic
    note: Same gives the size over the stride, rounded up.
    input: {shape: [1, 2, h, 5]}
    weights: {shape: [3, 2, 3, 3]}
    params: {stride: 2, padding: same}
    expect: {shape: [1, 3, (h + 1) // 2, 3]}
  - id: conv-stride-zero
    note: A stride must be at least 1.
    input: *five
    weights: *two
    params: {stride: 0}
    expect: {error: true}
  - id: conv-groups-do-not-divide
    note: Three outputs cannot be parted into two groups.
    input: {shape: [1, 4, 5]}
    weights: {shape: [3, 2, 2]}
    params: {groups: 2}
    expect: {error: true}
