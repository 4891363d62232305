# Right without the route `onnx+onnxruntime`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-tf2onnx-integer-max
    call: "tf.nn.max_pool2d(x, 1, 1, 'VALID')"
    input: {dtype: int32, values: [[[[16777217]]]]}
    tags: [route]
    note: "tf2onnx 1.17.0 pools integers as float32, which rounds large ones."
  - id: found-tf2onnx-negative-pads
    call: "tf.nn.conv2d_transpose(x, w, [1, 1, 5, 1], [1, 1, 2, 1], 'VALID')"
    input: {values: [[[[1], [2]]]]}
    weights: {values: [[[[1]], [[10]]]]}
    tags: [route]
    note: "tf2onnx 1.17.0 writes negative pads, and so an invalid model, where a transposed convolution needs output padding."
  - id: found-tf2onnx-int8-fill
    call: "tf.pad(x, [[0, 1]], constant_values=5)"
    input: {dtype: int8, values: [1]}
    tags: [route]
    note: "tf2onnx 1.17.0 casts an int8 input to float32 and not its fill value, and so writes an invalid model."
  - id: found-tf2onnx-pool-over-channels
    call: "tf.nn.max_pool2d(x, [1, 1, 1, 2], [1, 1, 1, 2], 'VALID')"
    input: {values: [[[[1, 2]]]]}
    tags: [route]
    note: "tf2onnx 1.17.0 drops the window of a max pool over channels, and so writes a model that cannot run."
  - id: found-tf2onnx-open-transposed-same
    call: "tf.keras.layers.Conv2DTranspose(1, 3, 2, padding='same', data_format='channels_first', use_bias=False)(x)"
    input: {shape: [1, 1, 2, 3], fill: arange}
    tags: [route]
    note: "tf2onnx 1.17.0 exports a transposed `same` convolution in NCHW with a column too many when the sizes are open."
  - id: found-tf2onnx-nearest-by-rounded-scale
    call: "tf.compat.v1.image.resize_nearest_neighbor(x, (1, 2))"
    input: {shape: [1, 1, 14, 1], fill: arange}
    tags: [route]
    note: "tf2onnx 1.17.0 writes a nearest resize's size as a float32 scale, whose rounding picks the cell before the right one."
