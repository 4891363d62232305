# Found by `conformance sweep -t tensorflow`. The notes and tags are model-labelled; `make findings` lists them.
version: 1
cases:
  - id: found-tensorflow-same-skips-cells
    call: "tf.nn.max_pool(x, ksize=[1, 1, 1], strides=[1, 1, 3], padding='SAME')"
    input: {values: [[[[[1], [2], [3]]]]]}
    tags: [contradicts-docs, mode=eager]
    note: "tensorflow 2.22.0 starts a 3-D window at the second cell. The notes on padding in tf.nn never let `SAME` pad by less than 0."
  - id: found-tensorflow-average-drops-nan
    call: "tf.keras.layers.AveragePooling3D(pool_size=(1, 1, 2), strides=(1, 1, 1))(x)"
    input: {values: [[[[[1, 2, 3, 4, 5, 6, 7, 8], [.nan, 2, 3, 4, 5, 6, 7, 8]]]]]}
    tags: [contradicts-docs, mode=eager]
    note: "tensorflow 2.22.0 leaves NaN out of a 3-D average of eight channels. The docstring promises the average of the window."
  - id: found-tensorflow-max-of-minus-infinity
    call: "tf.nn.max_pool(x, ksize=[1], strides=[1], padding='VALID')"
    input: {values: [[[-.inf]]]}
    tags: [contradicts-docs, convention]
    note: "tensorflow 2.22.0 gives the lowest finite number for a window of -inf. The docstring promises the largest value in the window."
  - id: found-tensorflow-nan-ignored
    call: "tf.nn.max_pool1d(x, ksize=[2], strides=[1], padding='SAME')"
    input: {values: [[[.nan], [2]]]}
    tags: [convention]
    note: "tensorflow 2.22.0 passes over NaN."
  - id: found-tensorflow-nan-in-first-cell-only
    call: "tf.nn.max_pool_with_argmax(x, ksize=[1, 2], strides=[1, 1], padding='SAME')"
    input: {values: [[[[1], [.nan]]]]}
    tags: [convention]
    note: "tensorflow 2.22.0 loses a NaN that is not the first cell of its window."
  - id: found-tensorflow-nan-restarts-max
    call: "tf.keras.layers.MaxPooling3D(pool_size=(1, 1, 2), strides=(1, 1, 1), data_format='channels_first')(x)"
    input: {values: [[[[[.nan, 2]]]]]}
    tags: [convention, mode=eager]
    note: "tensorflow 2.22.0 lets the cell after a NaN replace it."
  - id: found-tensorflow-padding-clears-nan
    call: "tf.keras.layers.MaxPooling3D(pool_size=(1, 1, 2), strides=(1, 1, 1), padding='same', data_format='channels_first')(x)"
    input: {values: [[[[[.nan, 2, 3, .nan]]]]]}
    tags: [convention, mode=eager]
    note: "tensorflow 2.22.0 gives the lowest finite number for a window in which padding follows a NaN."
  - id: found-tensorflow-nan-depends-on-channel
    call: "tf.keras.layers.MaxPooling3D(pool_size=(1, 3, 2), strides=(2, 2, 2), padding='same', data_format='channels_first')(x)"
    input: {shape: [1, 9, 1, 1, 2], values: [1, 2, 3, 4, 5, 6, 7, 8, 9, .nan, 11, 12, 13, 14, 15, 16, 17, .nan]}
    tags: [convention, mode=eager]
    note: "tensorflow 2.22.0 treats NaN in one way in the fifth channel, and in another in the ninth."
  - id: found-tensorflow-sum-overflow
    call: "tf.nn.avg_pool1d(x, ksize=[2], strides=[1], padding='VALID')"
    input: {values: [[[3.0e+38], [3.0e+38]]]}
    tags: [convention]
    note: "tensorflow 2.22.0 overflows in the sum, although the average fits float32."
  - id: found-tensorflow-empty-average
    call: "tf.keras.layers.GlobalAveragePooling3D(data_format='channels_first')(x)"
    input: {shape: [1, 1, 1, 1, 0]}
    tags: [convention]
    note: "tensorflow 2.22.0 averages an empty axis to NaN."
  - id: found-tensorflow-keras-casts-float64
    call: "tf.keras.layers.MaxPooling1D(strides=(4,))(x)"
    input: {dtype: float64, values: [[[1], [2]]]}
    tags: [convention]
    note: "tensorflow 2.22.0 computes in the layer's dtype, which is float32 by default."
  - id: found-tensorflow-keras-casts-float16
    call: "tf.keras.layers.AdaptiveMaxPooling1D(output_size=1)(x)"
    input: {dtype: float16, values: [[[-.inf]]]}
    tags: [contradicts-docs, repeat]
    note: "tensorflow 2.22.0 casts to float32, and then gives that dtype's lowest finite number for -inf."
  - id: found-tensorflow-keras-averages-integers
    call: "tf.keras.layers.GlobalAveragePooling1D(data_format='channels_first', keepdims=True)(x)"
    input: {dtype: int32, values: [[[-1, 2, 3]]]}
    tags: [convention]
    note: "tensorflow 2.22.0 averages integers in float32."
  - id: found-tensorflow-near-tie-is-paid
    call: "tf.nn.max_pool3d(x, (1, 1, 2), 1, 'VALID')"
    input: {values: [[[[[1], [1.0000001]]]]]}
    dy: true
    tags: [fault]
    note: "tensorflow 2.22.0 gives the gradient of a 3-D max to a cell that is just below the maximum too."
  - id: found-tensorflow-adaptive-max-gradient-varies
    call: "tf.keras.layers.AdaptiveMaxPooling2D(1)(x)"
    input: {shape: [2, 5, 7, 4]}
    dy: true
    tags: [fault, repeat]
    note: "tensorflow 2.22.0 leaves cells of the gradient unwritten in an adaptive max pool."
  - id: found-tensorflow-gradient-of-no-window
    call: "tf.nn.max_pool1d(x, 2, 2, 'VALID')"
    input: {values: [[[1]]]}
    dy: true
    tags: [fault, mode=eager]
    note: "tensorflow 2.22.0 returns stray memory as the gradient of a max pool that has no output. Keras's adaptive max pool to one cell makes such a call."
  - id: found-tensorflow-convolution-of-no-window
    call: "tf.nn.conv1d(x, w, 2, 'VALID')"
    input: {values: [[[1], [2]]]}
    weights: {values: [[[1]], [[10]], [[100]]]}
    tags: [fault]
    note: "tensorflow 2.22.0 returns stray memory, and not an empty output, when a convolution's kernel is longer than its input."
