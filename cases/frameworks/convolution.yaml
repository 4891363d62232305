# Spellings of convolution and unpooling that only one framework has.
version: 1
defaults: {tags: [conv]}
cases:
  - id: conv-torch-same-even
    note: The odd cell goes at the end.
    call: "torch.nn.functional.conv1d(x, w, padding='same')"
    input: {values: [[[1, 2, 3]]]}
    weights: {values: [[[1, 10]]]}
    expect: {values: [[[21, 32, 3]]]}
  - id: conv-torch-same-stride
    note: PyTorch takes same only without a stride.
    call: "torch.nn.functional.conv1d(x, w, stride=2, padding='same')"
    input: {values: [[[1, 2, 3]]]}
    weights: {values: [[[1, 10]]]}
    expect: {values: [[[21, 3]]]}
  - id: conv-torch-output-size
    note: The size stands for an output padding.
    call: "torch.nn.ConvTranspose1d(1, 1, 3, 2, 1)(x, output_size=[4])"
    input: {values: [[[1, 10]]]}
    weights: {values: [[[1, 2, 3]]]}
    expect: {values: [[[2, 13, 20, 30]]]}
  - id: conv-torch-unbatched
    note: An input without its batch axis.
    call: "torch.nn.functional.conv1d(x, w, padding=1)"
    input: {values: [[1, 2]]}
    weights: {values: [[[1, 10]]]}
    expect: {values: [[10, 21, 2]]}
  - id: conv-paddle-same-dilation
    note: Same with a dilation.
    call: "paddle.nn.functional.conv1d(x, w, padding='SAME', dilation=3)"
    input: {values: [[[1, 2, 3, 4, 5]]]}
    weights: {values: [[[1, 10]]]}
    expect: {values: [[[30, 41, 52, 3, 4]]]}
  - id: conv-paddle-output-size
    note: The size stands for an output padding.
    call: "paddle.nn.functional.conv1d_transpose(x, w, stride=2, padding=1, output_size=4)"
    input: {values: [[[1, 10]]]}
    weights: {values: [[[1, 2, 3]]]}
    expect: {values: [[[2, 13, 20, 30]]]}
  - id: conv-onnx-transposed-same-short
    note: The standard asks for the input's size times the stride.
    call: "onnx.ConvTranspose(x, w, kernel_shape=[1, 2], strides=[1, 3], auto_pad='SAME_UPPER')"
    input: {values: [[[[1, 2, 3]]]]}
    weights: {values: [[[[1, 10]]]]}
    expect: {values: [[[[1, 10, 0, 2, 20, 0, 3, 30, 0]]]]}
  - id: conv-onnx-output-shape
    note: Without auto_pad, the odd cell is cropped at the start.
    call: "onnx.ConvTranspose(x, w, strides=[2], output_shape=[4])"
    input: {values: [[[1, 10]]]}
    weights: {values: [[[1, 2, 3]]]}
    expect: {values: [[[2, 13, 20, 30]]]}
  - id: conv-onnx-same-output-padding
    note: Same fixes the length, so output padding moves the crop.
    call: "onnx.ConvTranspose(x, w, strides=[2], auto_pad='SAME_UPPER', output_padding=[1])"
    input: {values: [[[1, 10]]]}
    weights: {values: [[[1, 2, 3]]]}
    expect: {values: [[[2, 13, 20, 30]]]}
  - id: conv-onnx-unpool-output-shape
    note: The index counts in the shape that is given, as MaxPool's did.
    call: "onnx.MaxUnpool(x, indices, kernel_shape=[2, 2], strides=[2, 2], output_shape=[1, 1, 3, 3])"
    input: {values: [[[[7]]]]}
    indices: {values: [[[[3]]]]}
    expect: {values: [[[[0, 0, 0], [7, 0, 0], [0, 0, 0]]]]}
  - id: conv-tf-transposed-odd-length
    note: SAME takes any length that a forward convolution maps back.
    call: "tf.nn.conv1d_transpose(x, w, [1, 3, 1], 2)"
    input: {values: [[[1], [10]]]}
    weights: {values: [[[1]], [[2]], [[3]]]}
    expect: {values: [[[2], [13], [20]]]}
  - id: conv-keras-transposed-short-kernel
    note: Valid, with a kernel below the stride.
    call: "tf.keras.layers.Conv1DTranspose(1, 1, strides=2)(x)"
    input: {values: [[[1], [10]]]}
    weights: {values: [[[3]]]}
    expect: {values: [[[3], [0], [30]]]}
  - id: conv-keras-same-output-padding
    note: An output padding of 0 is not the same as none.
    call: "tf.keras.layers.Conv1DTranspose(1, 3, strides=2, padding='same', output_padding=0)(x)"
    input: {values: [[[1], [10]]]}
    weights: {values: [[[1]], [[2]], [[3]]]}
    expect: {values: [[[2], [13], [20]]]}
  - id: conv-mindspore-transposed-short-kernel
    note: Valid, with a kernel below the stride.
    call: "mindspore.nn.Conv1dTranspose(1, 1, 1, 2, pad_mode='valid')(x)"
    input: {values: [[[1, 10]]]}
    weights: {values: [[[3]]]}
    expect: {values: [[[3, 0, 30]]]}
  - id: conv-jax-transposed-mirrors
    note: Unless transpose_kernel is set, the kernel is mirrored.
    call: "jax.lax.conv_transpose(x, w, (2,), 'VALID')"
    input: {values: [[[1], [10]]]}
    weights: {values: [[[1]], [[2]], [[3]]]}
    expect: {values: [[[3], [2], [31], [20], [10]]]}
  - id: conv-jax-transposed-widths
    note: "Widths pad the spread-out input: 1 crops one cell, and 2 none."
    call: "jax.lax.conv_transpose(x, w, (2,), ((1, 2),), transpose_kernel=True)"
    input: {values: [[[1], [10]]]}
    weights: {values: [[[1]], [[2]], [[3]]]}
    expect: {values: [[[2], [13], [20], [30]]]}
  - id: conv-jax-consistent-widths
    note: Here the widths crop, as elsewhere.
    call: "jax.lax.conv_transpose(x, w, (2,), ((1, 0),), transpose_kernel=True, use_consistent_padding=True)"
    input: {values: [[[1], [10]]]}
    weights: {values: [[[1]], [[2]], [[3]]]}
    expect: {values: [[[2], [13], [20], [30]]]}
  - id: conv-flax-circular-stride
    note: It pads as for a stride of 1.
    call: "flax.nnx.Conv(1, 1, 3, 2, padding='CIRCULAR', rngs=rngs)(x)"
    input: {values: [[[1], [2], [3], [4]]]}
    weights: {values: [[[100]], [[10]], [[1]]]}
    expect: {values: [[[412], [234]]]}
