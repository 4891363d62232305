# Right without the route `onnx+onnxruntime`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-paddle2onnx-adaptive-average
    call: "paddle.nn.functional.adaptive_avg_pool2d(x, (1, 3))"
    input: {values: [[[[1, 2, 3, 4, 5]]]]}
    tags: [route]
    note: "paddle2onnx 2.1.0 turns an adaptive pool into an ordinary one with other windows."
  - id: found-paddle2onnx-stray-fill
    call: "paddle.nn.functional.pad(x, [1, 0, 0, 0], value=5)"
    input: {values: [[[[1, 2]]]]}
    tags: [route]
    note: "paddle2onnx 2.1.0 writes stray memory as the fill of a constant pad."
  - id: found-paddle2onnx-ceil-window
    call: "paddle.nn.functional.max_pool2d(x, (1, 2), (1, 2), (0, 1), ceil_mode=True)"
    input: {values: [[[[1, 2, 3]]]]}
    tags: [route]
    note: "paddle2onnx 2.1.0 loses the last ceil window that Paddle keeps in the padding."
  - id: found-paddle2onnx-lp-dies
    call: "paddle.nn.functional.lp_pool2d(x, 2, (1, 2))"
    input: {values: [[[[3, 4]]]]}
    tags: [route, refusal]
    note: "paddle2onnx 2.1.0 kills the process, and raises no error, on an operator that it cannot export."
  - id: found-paddle2onnx-dilated-same-dies
    call: "paddle.nn.functional.conv2d(x, w, padding='SAME', dilation=(1, 2))"
    input: {values: [[[[1, 2, 3]]]]}
    weights: {values: [[[[1, 10]]]]}
    tags: [route, repeat]
    note: "paddle2onnx 2.1.0 kills the process on a dilated `same` convolution."
  - id: found-paddle2onnx-transposed-same
    call: "paddle.nn.functional.conv2d_transpose(x, w, stride=(1, 2), padding='SAME')"
    input: {values: [[[[1, 2, 3]]]]}
    weights: {values: [[[[1, 10, 100]]]]}
    tags: [route]
    note: "paddle2onnx 2.1.0 exports a transposed `same` with other padding than it has."
  - id: found-paddle2onnx-unpool-dies
    call: "paddle.nn.functional.max_unpool2d(x, indices, (1, 2))"
    input: {values: [[[[1]]]]}
    indices: {values: [[[[1]]]]}
    tags: [route, repeat]
    note: "paddle2onnx 2.1.0 kills the process on an unpooling."
  - id: found-paddle2onnx-wide-padding
    call: "paddle.nn.functional.max_pool2d(x, (1, 2), 1, (0, 2))"
    input: {values: [[[[-1, -2]]]]}
    tags: [route]
    note: "paddle2onnx 2.1.0 pads a max pool with zeros, which can win, when the padding is as wide as the kernel."
  - id: found-paddle2onnx-output-size
    call: "paddle.nn.functional.conv2d_transpose(x, w, stride=(1, 2), output_size=[1, 4])"
    input: {values: [[[[1, 2]]]]}
    weights: {values: [[[[1]]]]}
    tags: [route]
    note: "paddle2onnx 2.1.0 ignores the output_size of a transposed convolution."
  - id: found-paddle2onnx-no-mask
    call: "paddle.nn.functional.max_pool2d(x, (1, 2), return_mask=True)"
    input: {values: [[[[1, 2]]]]}
    tags: [route]
    note: "paddle2onnx 2.1.0 writes an invalid model, in which no node gives the indices of a max pool."
  - id: found-paddle2onnx-float64
    call: "paddle.nn.functional.max_pool2d(x, 1)"
    input: {dtype: float64, values: [[[[0.1]]]]}
    tags: [route]
    note: "paddle2onnx 2.1.0 pools float64 as float32, and still returns float64."
