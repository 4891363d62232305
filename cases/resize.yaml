# One name means several things: each framework has its own "nearest", "bilinear" and "bicubic".
version: 1
defaults: {op: resize, tags: [resize]}
cases:
  - id: resize-nearest-doubles
    note: At a whole scale every framework repeats each cell.
    input: {values: [[[[1, 2], [3, 4]]]]}
    params: {scale: 2}
    expect: {values: [[[[1, 1, 2, 2], [1, 1, 2, 2], [3, 3, 4, 4], [3, 3, 4, 4]]]]}
  - id: resize-nearest-floor
    note: PyTorch's nearest. Its outputs lie at 0, 1.67 and 3.33.
    input: {values: [[[[1, 2, 3, 4, 5]]]]}
    params: {size: [1, 3], coordinates: asymmetric, rounding: floor}
    expect: {values: [1, 2, 4]}
  - id: resize-nearest-centres
    note: TensorFlow's nearest. Its outputs lie at 0.33, 2 and 3.67.
    input: {values: [[[[1, 2, 3, 4, 5]]]]}
    params: {size: [1, 3], rounding: round_prefer_ceil}
    expect: {values: [1, 3, 5]}
  - id: resize-nearest-halves
    note: Every output lies halfway between two cells.
    input: {shape: [1, 2, 4, 8]}
    params: {size: [2, 4]}
    matrix: {params.rounding: [round_prefer_floor, round_prefer_ceil, ceil]}
  - id: resize-nearest-corners
    note: The first and the last output lie on the first and the last cell.
    input: {shape: [1, 2, 3, 4]}
    params: {size: [5, 7], coordinates: align_corners, rounding: round_prefer_ceil}
  - id: resize-nearest-on-an-edge
    note: Some outputs lie just where one cell ends, and float32 can put them on the other side.
    input: {shape: [1, 1, 14, 26]}
    params: {coordinates: asymmetric, rounding: floor, size: [2, 22]}
  - id: resize-nearest-centre-on-an-edge
    note: The centre of an output lies just where one cell ends.
    input: {shape: [1, 1, 14, 14]}
    params: {rounding: round_prefer_ceil, size: [1, 23]}
  - id: resize-linear-doubles
    note: The outputs lie at -0.25, 0.25, 0.75 and 1.25, and the border is repeated.
    input: {values: [[[[0, 8]]]]}
    params: {scale: [1, 2], mode: linear}
    expect: {values: [0, 2, 6, 8]}
  - id: resize-linear-corners
    note: The outputs lie at 0, 1/3, 2/3 and 1.
    input: {values: [[[[0, 9]]]]}
    params: {size: [1, 4], mode: linear, coordinates: align_corners}
    expect: {values: [0, 3, 6, 9]}
  - id: resize-linear-asymmetric
    note: TensorFlow 1, and ONNX before opset 11.
    input: {values: [[[[0, 8]]]]}
    params: {scale: [1, 2], mode: linear, coordinates: asymmetric}
    expect: {values: [0, 4, 8, 8]}
  - id: resize-cubic-impulse
    note: PyTorch's bicubic.
    input: {values: [[[[0, 0, 8, 0, 0]]]]}
    params: {scale: [1, 2], mode: cubic}
    expect: {values: [0, -0.28125, -0.84375, 2.09375, 7.03125, 7.03125, 2.09375, -0.84375, -0.28125, 0]}
  - id: resize-cubic-keys
    note: The bicubic of TensorFlow, JAX and MindSpore.
    input: {shape: [1, 2, 5, 6]}
    params: {mode: cubic, cubic_a: -0.5, exclude_outside: true}
    matrix: {params.size: [[10, 12], [7, 11]]}
  - id: resize-cubic-coordinates
    note: One axis grows and the other shrinks.
    input: {shape: [1, 2, 5, 6]}
    params: {size: [8, 5], mode: cubic}
    matrix: {params.coordinates: [half_pixel, align_corners, asymmetric]}
  - id: resize-antialias
    note: Each output draws on twice as many cells, and those beyond the border are left out.
    input: {values: [[[[0, 7, 14, 0]]]]}
    params: {size: [1, 2], mode: linear, antialias: true, exclude_outside: true}
    expect: {values: [5, 7]}
  - id: resize-antialias-cubic
    note: Only the axis that shrinks gets a wider filter.
    input: {shape: [1, 2, 11, 5]}
    params: {size: [4, 7], mode: cubic, cubic_a: -0.5, antialias: true, exclude_outside: true}
  - id: resize-antialias-repeats-the-border
    note: ONNX's default, which no other framework has.
    input: {shape: [1, 2, 11, 8]}
    params: {size: [4, 3], mode: linear, antialias: true}
  - id: resize-antialias-corners
    note: PyTorch and Paddle take the scale of aligned corners here, and do not align them.
    input: {shape: [1, 2, 11, 5]}
    params: {size: [4, 7], mode: linear, antialias: true, exclude_outside: true, coordinates: align_corners}
  - id: resize-scale-as-given
    note: 5 cells by 0.5 are 2, which lie at 0.5 and 2.5. By the ratio of the sizes they would lie at 0.75 and 3.25.
    input: {values: [[[[0, 4, 8, 12, 16]]]]}
    params: {scale: [1, 0.5], mode: linear}
    expect: {values: [2, 10]}
  - id: resize-scale-with-a-rest
    note: The scale is not the ratio of the two sizes, so it matters which of them places the outputs.
    input: {shape: [1, 2, 5, 7]}
    params: {scale: [1.5, 1.7]}
    matrix: {params.mode: [linear, cubic]}
  - id: resize-scale-keeps-the-length
    note: The output is as long as the input, and yet is no copy of it.
    input: {shape: [1, 2, 4, 5]}
    params: {scale: [1.2, 1.1], mode: linear}
  - id: resize-scale-nearest
    note: Scales that give no whole length.
    input: {shape: [1, 2, 5, 7]}
    params: {coordinates: asymmetric, rounding: floor}
    matrix: {params.scale: [[1.1, 2.1], [0.7, 1.5]]}
  - id: resize-scale-rounds-down
    note: In float64, 50 times 0.58 is just below 29.
    input: {shape: [1, 1, 2, 50]}
    params: {scale: [1, 0.58], mode: linear}
    expect: {shape: [1, 1, 2, 28]}
  - id: resize-symmetric
    note: What the rounded length cuts off is shared between both ends.
    input: {shape: [1, 2, 5, 7]}
    params: {scale: [1.5, 0.6], mode: linear, coordinates: half_pixel_symmetric}
  - id: resize-to-one-cell
    note: The middle of the axis, or its first cell.
    input: {shape: [1, 2, 4, 5]}
    params: {size: [1, 3], mode: linear}
    matrix: {params.coordinates: [half_pixel, pytorch_half_pixel, align_corners]}
  - id: resize-from-one-cell
    note: As a pyramid pooling head does.
    input: {shape: [2, 3, 1, 1]}
    params: {size: [4, 5], mode: linear}
  - id: resize-keeps-aspect
    note: Both axes get the smaller of the two scales, 5/7.
    input: {shape: [1, 1, 4, 7]}
    params: {size: [5, 5], mode: linear, aspect: not_larger}
    expect: {shape: [1, 1, 3, 5]}
  - id: resize-sequence
    note: One spatial axis.
    input: {shape: [2, 3, 5]}
    params: {size: 8}
    matrix: {params.mode: [nearest, linear, cubic]}
  - id: resize-volume
    note: Three spatial axes.
    input: {shape: [1, 2, 2, 3, 4]}
    params: {scale: 2}
    matrix: {params.mode: [nearest, linear]}
  - id: resize-channels-last
    note: The layout of TensorFlow and Keras.
    input: {shape: [2, 4, 5, 3], layout: channels_last}
    params: {size: [7, 3], mode: linear}
  - id: resize-channels-last-sequence
    note: As Keras's UpSampling1D.
    input: {shape: [2, 5, 3], layout: channels_last}
    params: {scale: 2}
  - id: resize-channels-last-volume
    note: As Keras's UpSampling3D.
    input: {shape: [1, 2, 3, 4, 2], layout: channels_last}
    params: {scale: 2}
  - id: resize-dtypes
    note: Frameworks differ in the precision of the weights, and in the dtype that they return.
    input: {shape: [1, 2, 4, 5]}
    params: {size: [7, 3], mode: linear}
    matrix: {input.dtype: [float16, float64, uint8]}
  - id: resize-integers-round-to-even
    note: 0.5, 1.5, 2.5 and 3.5 go to the even neighbour.
    input: {values: [[[[0, 2, 4, 255]]]], dtype: uint8}
    params: {scale: [1, 2], mode: linear}
    expect: {values: [0, 0, 2, 2, 4, 67, 192, 255]}
  - id: resize-integers-saturate
    note: A cubic overshoots both ends of the range.
    input: {values: [[[[0, 0, 255, 255]]]], dtype: uint8}
    params: {scale: [1, 2], mode: cubic}
    expect: {values: [0, 0, 0, 58, 197, 255, 255, 255]}
  - id: resize-labels
    note: A mask of classes, which must not be blended.
    input: {shape: [1, 1, 3, 4], dtype: uint8}
    params: {scale: 2}
  - id: resize-nan
    note: Only the outputs that give it some weight are NaN.
    input: {values: [[[[1, 2, nan, 4, 5, 6]]]]}
    params: {size: [1, 11], mode: linear, coordinates: align_corners}
    expect: {values: [1, 1.5, 2, nan, nan, nan, 4, 4.5, 5, 5.5, 6]}
  - id: resize-infinity
    note: A weight of 0 must not turn it into NaN.
    input: {values: [[[[1, 2, 3, 4, inf]]]]}
    params: {scale: [1, 2], mode: linear}
  - id: resize-negative-size
    note: No output has a negative size.
    input: {shape: [1, 1, 3, 3]}
    params: {size: [2, -1]}
    expect: {error: true}
  - id: resize-decoder
    note: A step of a U-Net's decoder.
    input: {shape: [1, 32, 28, 28]}
    params: {scale: 2, mode: linear}
