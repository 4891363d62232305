# Found by `conformance sweep -t tvm`. The notes and tags are model-labelled; `make findings` lists them.
version: 1
cases:
  - id: found-tvm-wide-reflect
    call: "tvm.relax.op.nn.pad(x, pad_width=[0, 0, 2, 0], pad_mode='reflect')"
    input: {values: [[1]]}
    tags: [fault]
    note: "tvm 0.27.0.post1 reads outside the input when a reflection is as wide as the axis."
  - id: found-tvm-wide-symmetric
    call: "tvm.topi.nn.mirror_pad(x, pad_before=[0, 0, 0, 0], pad_after=[0, 0, 0, 2])"
    input: {values: [[[[1]]]]}
    tags: [fault]
    note: "tvm 0.27.0.post1 reads outside the input when the padding is wider than the axis."
  - id: found-tvm-window-of-padding
    call: "tvm.relax.op.nn.max_pool1d(x, pool_size=(1,), strides=(1,), padding=(0, 1))"
    input: {values: [[[1]]]}
    tags: [convention]
    note: "tvm 0.27.0.post1 gives the lowest finite number for a window of padding."
  - id: found-tvm-integer-average-widens
    call: "tvm.relax.op.nn.avg_pool1d(x, pool_size=(1,), strides=(1,), padding=(0,), count_include_pad=False)"
    input: {dtype: int8, values: [[[1]]]}
    tags: [convention]
    note: "tvm 0.27.0.post1 returns int64 for an average of int8."
  - id: found-tvm-sum-wraps
    call: "tvm.relax.op.nn.adaptive_avg_pool1d(x, output_size=(1,))"
    input: {dtype: int64, values: [[[-9223372036854775808, -9223372036854775808]]]}
    tags: [convention]
    note: "tvm 0.27.0.post1 wraps round in the sum, although the average fits the dtype."
  - id: found-tvm-nan-restarts-max
    call: "tvm.topi.nn.pool1d(x, kernel=(2,), stride=(1,), dilation=(1,), padding=(0, 0), pool_type='max')"
    input: {values: [[[.nan, 2]]]}
    tags: [convention]
    note: "tvm 0.27.0.post1 lets the cell after a NaN replace it."
  - id: found-tvm-padding-clears-nan
    call: "tvm.topi.nn.pool1d(x, kernel=(2,), stride=(1,), dilation=(1,), padding=(0, 1), pool_type='max')"
    input: {values: [[[.nan, 2, 3, .nan]]]}
    tags: [convention]
    note: "tvm 0.27.0.post1 gives the lowest finite number for a window in which padding follows a NaN."
  - id: found-tvm-wrap-before-crop
    call: "tvm.relax.op.nn.pad(x, pad_width=[-1, 1], pad_mode='circular')"
    input: {values: [1, 2]}
    tags: [convention]
    note: "tvm 0.27.0.post1 pads before it crops."
  - id: found-tvm-dilation-zero
    call: "tvm.relax.op.nn.max_pool2d(x, pool_size=(1, 1), strides=(1, 1), dilation=(1, 0))"
    input: {values: [[[[1]]]]}
    expect: {error: true}
    tags: [convention]
    note: "tvm 0.27.0.post1 takes a dilation of 0."
  - id: found-tvm-unknown-mode
    call: "tvm.relax.op.nn.pad(x, pad_width=[1, 1], pad_mode='unknown')"
    input: {values: [1, 2]}
    expect: {error: true}
    tags: [contradicts-docs]
    note: "tvm 0.27.0.post1 pads with a constant when it is given a mode that it does not know. The docstring allows four modes."
  - id: found-tvm-max-of-empty-axis
    call: "tvm.topi.nn.global_pool(x, pool_type='max')"
    input: {shape: [1, 1, 0, 1]}
    tags: [fault]
    note: "tvm 0.27.0.post1 returns stray memory for the maximum of an empty axis."
  - id: found-tvm-int64-fill
    call: "tvm.relax.op.nn.pad(x, pad_width=[0, 1], pad_value=9007199254740995)"
    input: {dtype: int64, values: [1]}
    tags: [convention]
    note: "tvm 0.27.0.post1 rounds the fill to float64."
  - id: found-tvm-ceil-average-gradient
    call: "tvm.relax.op.nn.avg_pool2d(x, (1, 2), (1, 2), (0, 0, 0, 0), ceil_mode=True, count_include_pad=True)"
    input: {values: [[[[1, 2, 3]]]]}
    dy: true
    tags: [fault]
    note: "tvm 0.27.0.post1 divides a last ceil window by one number going forward, and by another going back."
  - id: found-tvm-same-ignores-stride
    call: "tvm.topi.nn.conv2d_nchw(x, w, (1, 2), 'SAME', (1, 1))"
    input: {values: [[[[1, 2, 3, 4]]]]}
    weights: {values: [[[[1, 2, 3]]]]}
    tags: [convention]
    note: "tvm 0.27.0.post1 pads `same` as for a stride of 1."
  - id: found-tvm-nearest-halves-to-even
    call: "tvm.relax.op.image.resize2d(x, size=(1, 2), method='nearest_neighbor')"
    input: {values: [[[[1, 2, 3, 4]]]]}
    tags: [convention]
    note: "tvm 0.27.0.post1 takes the even cell where its default rounding meets a half."
