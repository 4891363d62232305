# Calls as users write them. `expect` is the right answer, and `note` is what that version did on an x86-64 CPU.
version: 1
cases:
  - id: paddle-ceil-window
    call: "paddle.nn.functional.max_pool1d(x, 2, 2, 1, ceil_mode=True)"
    input: {values: [[[1, 2, 3, 4, 5]]]}
    expect: {values: [[[1, 3, 5]]]}
    note: "paddle 3.3.1 gives [[[1, 3, 5, -3.4028234663852886e+38]]]; causes: ceil_keeps_empty_window, max_starts_finite"
  - id: paddle-end-pad-divisor
    call: "paddle.nn.functional.avg_pool1d(x, 2, 1, [0, 1], exclusive=False)"
    input: {values: [[[2, 4]]]}
    expect: {values: [[[3, 2]]]}
    note: "paddle 3.3.1 gives [[[3, 4]]]"
  - id: paddle-default-divisor
    call: "paddle.nn.functional.avg_pool1d(x, 3, 1, 1)"
    input: {values: [[[3, 6, 9]]]}
    expect: {values: [[[4.5, 6, 7.5]]]}
    note: "paddle 3.3.1 agrees"
  - id: torch-default-divisor
    call: "torch.nn.functional.avg_pool1d(x, 3, 1, 1)"
    input: {values: [[[3, 6, 9]]]}
    expect: {values: [[[3, 6, 5]]]}
    note: "torch 2.13.0+cpu agrees"
  - id: paddle-nan
    call: "paddle.nn.functional.max_pool1d(x, 3)"
    input: {values: [[[.nan, 1, 2, 5, .nan, 1, 1, 2, .nan]]]}
    expect: {values: [[[.nan, .nan, .nan]]]}
    note: "paddle 3.3.1 gives [[[2, 1, nan]]]; causes: nan_restarts_max"
  - id: paddle-oversized-kernel
    call: "paddle.nn.functional.max_pool1d(x, 3, 2)"
    input: {values: [[[1, 2]]]}
    expect: {values: [[[]]]}
    note: "paddle 3.3.1 gives [[[2]]]; causes: oversized_kernel_pools"
  - id: paddle-full-pad-list
    call: "paddle.nn.functional.pad(x, [1, 0, 0, 0])"
    input: {values: [[1, 2]]}
    expect: {values: [[0, 0], [1, 2]]}
    note: "paddle 3.3.1 agrees"
  - id: torch-full-pad-list
    call: "torch.nn.functional.pad(x, [1, 0, 0, 0])"
    input: {values: [[1, 2]]}
    expect: {values: [[0, 1, 2]]}
    note: "torch 2.13.0+cpu agrees"
  - id: paddle-over-crop
    call: "paddle.nn.functional.pad(x, [-2, -2, -2, -2])"
    input: {values: [[[[1, 2, 3], [4, 5, 6], [7, 8, 9]]]]}
    expect: {error: true}
    note: "paddle 3.3.1 kills the process"
  - id: tf-neg-inf
    call: "tf.nn.max_pool2d(x, [1, 2], 1, 'VALID')"
    input: {values: [[[[-.inf], [-.inf]]]]}
    expect: {values: [[[[-.inf]]]]}
    note: "tensorflow 2.22.0 gives [[[[-3.4028234663852886e+38]]]]; causes: max_starts_finite"
  - id: tf-half-average
    call: "tf.nn.avg_pool2d(x, [1, 2], 1, 'VALID')"
    input: {dtype: float16, values: [[[[40000], [40000]]]]}
    expect: {values: [[[[40000]]]]}
    note: "tensorflow 2.22.0 gives [[[[inf]]]]; causes: narrow_accumulator"
  - id: tf-pool-over-channels
    call: "tf.raw_ops.MaxPool(input=x, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding='VALID')"
    input: {values: [[[[1, 4, 3, 2]]]]}
    expect: {values: [[[[4, 3]]]]}
    note: "tensorflow 2.22.0 agrees"
  - id: tf-negative-pad
    call: "tf.pad(x, [[-1, 1]])"
    input: {values: [1, 2, 3]}
    expect: {values: [2, 3, 0]}
    note: "tensorflow 2.22.0 raises"
  - id: mindspore-default-stride
    call: "mindspore.nn.MaxPool2d(kernel_size=(1, 2))(x)"
    input: {values: [[[[1, 2, 3, 4]]]]}
    expect: {values: [[[[2, 3, 4]]]]}
    note: "mindspore 2.10.0 agrees"
  - id: mindspore-first-call
    call: "mindspore.ops.avg_pool2d(x, (1, 2), (1, 2))"
    input: {values: [[[[1, 2, 3, 4]]]]}
    expect: {values: [[[[1.5, 3.5]]]]}
    note: "mindspore 2.10.0 agrees"
  - id: mindspore-repeated-crop
    call: "mindspore.ops.pad(x, (-1, 0))"
    input: {values: [[[1, 2, 3, 4]]]}
    expect: {values: [[[2, 3, 4]]]}
    note: "mindspore 2.10.0 gives another answer each time the call is repeated"
  - id: mindspore-wide-wrap
    call: "mindspore.ops.pad(x, (4, 0), 'circular')"
    input: {values: [[[1, 2]]]}
    expect: {values: [[[1, 2, 1, 2, 1, 2]]]}
    note: "mindspore 2.10.0 returns values that are not in the input"
  - id: onnx-same-dilation
    call: "onnx.MaxPool(x, kernel_shape=[2], dilations=[2], auto_pad='SAME_UPPER')"
    input: {values: [[[1, 2, 3, 4]]]}
    expect: {values: [[[2, 3, 4, 3]]]}
    note: "onnxruntime 1.32.0 gives [[[3, 4, 3]]]; causes: same_ignores_dilation"
  - id: onnx-ceil-divisor
    call: "onnx.AveragePool(x, kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1, count_include_pad=1)"
    input: {values: [[[3, 6, 9, 12]]]}
    expect: {values: [[[3, 9, 6]]]}
    note: "onnxruntime 1.32.0 agrees"
  - id: onnx-crop-and-wrap
    call: "onnx.Pad(x, pads=[-1, 1], mode='wrap')"
    input: {values: [1, 2, 3]}
    expect: {values: [2, 3, 2]}
    note: "onnxruntime 1.32.0 agrees"
  - id: paddle-crop-and-wrap
    call: "paddle.nn.functional.pad(x, [-1, 1], 'circular')"
    input: {values: [[[1, 2, 3]]]}
    expect: {values: [[[2, 3, 2]]]}
    note: "paddle 3.3.1 gives [[[2, 3, 1]]]; causes: crop_last"
  - id: torch-lp-sign
    call: "torch.nn.functional.lp_pool1d(x, 1, 2)"
    input: {values: [[[-3, 4]]]}
    expect: {values: [[[7]]]}
    note: "torch 2.13.0+cpu gives [[[1]]]; causes: lp_without_abs"
  - id: torch-int64-fill
    call: "torch.nn.functional.pad(x, (0, 1), value=9007199254740995)"
    input: {dtype: int64, values: [1]}
    expect: {values: [1, 9007199254740995]}
    note: "torch 2.13.0+cpu gives [1, 9007199254740996]; causes: fill_through_double"
  - id: tvm-int8-average
    call: "tvm.relax.op.nn.avg_pool1d(x, pool_size=2)"
    input: {dtype: int8, values: [[[100, 100]]]}
    expect: {values: [[[100]]]}
    note: "tvm 0.27.0.post1 gives [[[-28]]]; causes: narrow_accumulator, other_dtype"
  - id: tvm-default-divisor-2d
    call: "tvm.relax.op.nn.avg_pool2d(x, pool_size=[1, 2], padding=[0, 1])"
    input: {values: [[[[2, 4]]]]}
    expect: {values: [[[[2, 3, 4]]]]}
    note: "tvm 0.27.0.post1 agrees"
  - id: tvm-default-divisor-1d
    call: "tvm.relax.op.nn.avg_pool1d(x, pool_size=2, padding=1)"
    input: {values: [[[2, 4]]]}
    expect: {values: [[[1, 3, 2]]]}
    note: "tvm 0.27.0.post1 agrees"
  - id: tvm-unknown-mode
    call: "tvm.relax.op.nn.pad(x, pad_width=[2, 1], pad_mode='edge')"
    input: {values: [1, 2, 3]}
    expect: {error: true}
    note: "tvm 0.27.0.post1 gives [0, 0, 1, 2, 3, 0]; causes: accepts_invalid"
  - id: tvm-wide-reflect
    call: "tvm.relax.op.nn.pad(x, pad_width=[5, 5], pad_mode='reflect')"
    input: {values: [1, 2, 3]}
    expect: {values: [2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3, 2]}
    note: "tvm 0.27.0.post1 returns values that are not in the input"
