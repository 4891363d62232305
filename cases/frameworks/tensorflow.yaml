# Every TensorFlow API with its optional arguments left out, so that its defaults are measured.
version: 1
defaults: {tags: [defaults, tensorflow]}
cases:
  - id: defaults-tf-nn-max_pool1d
    call: "tf.nn.max_pool1d(x, ksize=[2], strides=[2], padding='SAME')"
    input: {shape: [1, 7, 2]}
  - id: defaults-tf-nn-avg_pool1d
    call: "tf.nn.avg_pool1d(x, ksize=[2], strides=[2], padding='SAME')"
    input: {shape: [1, 7, 2]}
  - id: defaults-tf-nn-max_pool2d
    call: "tf.nn.max_pool2d(x, ksize=[2, 3], strides=[2, 1], padding='SAME')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-nn-avg_pool2d
    call: "tf.nn.avg_pool2d(x, ksize=[2, 3], strides=[2, 1], padding='SAME')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-nn-max_pool3d
    call: "tf.nn.max_pool3d(x, ksize=[2, 3, 2], strides=[2, 1, 3], padding='SAME')"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-nn-avg_pool3d
    call: "tf.nn.avg_pool3d(x, ksize=[2, 3, 2], strides=[2, 1, 3], padding='SAME')"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-nn-max_pool
    call: "tf.nn.max_pool(x, ksize=[2, 3], strides=[2, 1], padding='SAME')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-nn-avg_pool
    call: "tf.nn.avg_pool(x, ksize=[2, 3], strides=[2, 1], padding='SAME')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-nn-pool
    call: "tf.nn.pool(x, window_shape=[2, 3], pooling_type='AVG')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-nn-max_pool_with_argmax
    call: "tf.nn.max_pool_with_argmax(x, ksize=[2, 3], strides=[2, 1], padding='SAME')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-pad
    call: "tf.pad(x, paddings=[[0, 0], [1, 2], [3, 0], [0, 1]])"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-MaxPooling1D
    call: "tf.keras.layers.MaxPooling1D()(x)"
    input: {shape: [1, 7, 2]}
  - id: defaults-tf-keras-GlobalMaxPooling1D
    call: "tf.keras.layers.GlobalMaxPooling1D()(x)"
    input: {shape: [1, 7, 2]}
  - id: defaults-tf-keras-AdaptiveMaxPooling1D
    call: "tf.keras.layers.AdaptiveMaxPooling1D(output_size=3)(x)"
    input: {shape: [1, 7, 2]}
  - id: defaults-tf-keras-AveragePooling1D
    call: "tf.keras.layers.AveragePooling1D(pool_size=[2])(x)"
    input: {shape: [1, 7, 2]}
  - id: defaults-tf-keras-GlobalAveragePooling1D
    call: "tf.keras.layers.GlobalAveragePooling1D()(x)"
    input: {shape: [1, 7, 2]}
  - id: defaults-tf-keras-AdaptiveAveragePooling1D
    call: "tf.keras.layers.AdaptiveAveragePooling1D(output_size=3)(x)"
    input: {shape: [1, 7, 2]}
  - id: defaults-tf-keras-MaxPooling2D
    call: "tf.keras.layers.MaxPooling2D()(x)"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-GlobalMaxPooling2D
    call: "tf.keras.layers.GlobalMaxPooling2D()(x)"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-AdaptiveMaxPooling2D
    call: "tf.keras.layers.AdaptiveMaxPooling2D(output_size=[3, 2])(x)"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-AveragePooling2D
    call: "tf.keras.layers.AveragePooling2D(pool_size=[2, 3])(x)"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-GlobalAveragePooling2D
    call: "tf.keras.layers.GlobalAveragePooling2D()(x)"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-AdaptiveAveragePooling2D
    call: "tf.keras.layers.AdaptiveAveragePooling2D(output_size=[3, 2])(x)"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-MaxPooling3D
    call: "tf.keras.layers.MaxPooling3D()(x)"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-keras-GlobalMaxPooling3D
    call: "tf.keras.layers.GlobalMaxPooling3D()(x)"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-keras-AdaptiveMaxPooling3D
    call: "tf.keras.layers.AdaptiveMaxPooling3D(output_size=[3, 2, 4])(x)"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-keras-AveragePooling3D
    call: "tf.keras.layers.AveragePooling3D(pool_size=[2, 3, 2])(x)"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-keras-GlobalAveragePooling3D
    call: "tf.keras.layers.GlobalAveragePooling3D()(x)"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-keras-AdaptiveAveragePooling3D
    call: "tf.keras.layers.AdaptiveAveragePooling3D(output_size=[3, 2, 4])(x)"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-keras-ZeroPadding1D
    call: "tf.keras.layers.ZeroPadding1D()(x)"
    input: {shape: [1, 7, 2]}
  - id: defaults-tf-keras-Cropping1D
    call: "tf.keras.layers.Cropping1D()(x)"
    input: {shape: [1, 7, 2]}
  - id: defaults-tf-keras-ZeroPadding2D
    call: "tf.keras.layers.ZeroPadding2D()(x)"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-Cropping2D
    call: "tf.keras.layers.Cropping2D()(x)"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-ZeroPadding3D
    call: "tf.keras.layers.ZeroPadding3D()(x)"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-keras-Cropping3D
    call: "tf.keras.layers.Cropping3D()(x)"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-keras-ops-max_pool
    call: "tf.keras.ops.max_pool(x, pool_size=[2, 3])"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-ops-adaptive_max_pool
    call: "tf.keras.ops.adaptive_max_pool(x, output_size=[3, 2])"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-ops-average_pool
    call: "tf.keras.ops.average_pool(x, pool_size=[2, 3])"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-ops-adaptive_average_pool
    call: "tf.keras.ops.adaptive_average_pool(x, output_size=[3, 2])"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-keras-ops-pad
    call: "tf.keras.ops.pad(x, pad_width=[[0, 0], [1, 2], [3, 0], [0, 1]])"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-raw_ops-MaxPool
    call: "tf.raw_ops.MaxPool(input=x, ksize=[1, 2, 3, 1], strides=[1, 2, 1, 1], padding='SAME')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-raw_ops-MaxPoolV2
    call: "tf.raw_ops.MaxPoolV2(input=x, ksize=[1, 2, 3, 1], strides=[1, 2, 1, 1], padding='SAME')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-raw_ops-MaxPool3D
    call: "tf.raw_ops.MaxPool3D(input=x, ksize=[1, 2, 3, 2, 1], strides=[1, 2, 1, 3, 1], padding='SAME')"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-raw_ops-MaxPoolWithArgmax
    call: "tf.raw_ops.MaxPoolWithArgmax(input=x, ksize=[1, 2, 3, 1], strides=[1, 2, 1, 1], padding='SAME')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-raw_ops-AvgPool
    call: "tf.raw_ops.AvgPool(value=x, ksize=[1, 2, 3, 1], strides=[1, 2, 1, 1], padding='SAME')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-raw_ops-AvgPool3D
    call: "tf.raw_ops.AvgPool3D(input=x, ksize=[1, 2, 3, 2, 1], strides=[1, 2, 1, 3, 1], padding='SAME')"
    input: {shape: [1, 4, 5, 7, 2]}
  - id: defaults-tf-raw_ops-Pad
    call: "tf.raw_ops.Pad(input=x, paddings=[[0, 0], [1, 2], [3, 0], [0, 1]])"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-raw_ops-PadV2
    call: "tf.raw_ops.PadV2(input=x, paddings=[[0, 0], [1, 2], [3, 0], [0, 1]], constant_values=1.5)"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-raw_ops-MirrorPad
    call: "tf.raw_ops.MirrorPad(input=x, paddings=[[0, 0], [1, 2], [3, 0], [0, 1]], mode='REFLECT')"
    input: {shape: [1, 5, 7, 2]}
  - id: defaults-tf-experimental-numpy-pad
    call: "tf.experimental.numpy.pad(x, pad_width=[[0, 0], [1, 2], [3, 0], [0, 1]], mode='reflect')"
    input: {shape: [1, 5, 7, 2]}
  - id: keras-average-without-a-size
    call: "tf.keras.layers.AveragePooling2D()(x)"
    input: {shape: [1, 5, 7, 2]}
    note: Keras 2 pools 2 x 2 by default, and Keras 3 has no default.
  - id: keras-float64-by-default
    call: "tf.keras.layers.MaxPooling2D()(x)"
    input: {shape: [1, 5, 7, 2], dtype: float64}
    note: A layer that is not given a dtype computes in float32.
  - id: defaults-tf-image-resize
    call: "tf.image.resize(x, size=[4, 7])"
    input: {shape: [1, 3, 5, 2]}
  - id: defaults-tf-keras-layers-UpSampling1D
    call: "tf.keras.layers.UpSampling1D()(x)"
    input: {shape: [1, 6, 2]}
  - id: defaults-tf-keras-layers-UpSampling2D
    call: "tf.keras.layers.UpSampling2D()(x)"
    input: {shape: [1, 3, 5, 2]}
  - id: defaults-tf-keras-layers-UpSampling3D
    call: "tf.keras.layers.UpSampling3D()(x)"
    input: {shape: [1, 2, 3, 4, 2]}
  - id: defaults-tf-keras-layers-Resizing
    call: "tf.keras.layers.Resizing(height=4, width=7)(x)"
    input: {shape: [1, 3, 5, 2]}
  - id: defaults-tf-keras-ops-image-resize
    call: "tf.keras.ops.image.resize(x, size=[4, 7])"
    input: {shape: [1, 3, 5, 2]}
  - id: defaults-tf-raw_ops-ResizeNearestNeighbor
    call: "tf.raw_ops.ResizeNearestNeighbor(images=x, size=[4, 7])"
    input: {shape: [1, 3, 5, 2]}
  - id: defaults-tf-raw_ops-ResizeBilinear
    call: "tf.raw_ops.ResizeBilinear(images=x, size=[4, 7])"
    input: {shape: [1, 3, 5, 2]}
  - id: defaults-tf-raw_ops-ResizeBicubic
    call: "tf.raw_ops.ResizeBicubic(images=x, size=[4, 7])"
    input: {shape: [1, 3, 5, 2]}
  - id: defaults-tf-v1-image-resize
    call: "tf.compat.v1.image.resize(x, size=[4, 7])"
    input: {shape: [1, 3, 5, 2]}
  - id: defaults-tf-v1-image-resize_nearest_neighbor
    call: "tf.compat.v1.image.resize_nearest_neighbor(x, size=[4, 7])"
    input: {shape: [1, 3, 5, 2]}
  - id: defaults-tf-v1-image-resize_bilinear
    call: "tf.compat.v1.image.resize_bilinear(x, size=[4, 7])"
    input: {shape: [1, 3, 5, 2]}
  - id: defaults-tf-v1-image-resize_bicubic
    call: "tf.compat.v1.image.resize_bicubic(x, size=[4, 7])"
    input: {shape: [1, 3, 5, 2]}
