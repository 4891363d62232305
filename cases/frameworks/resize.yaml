# Spellings that no neutral case is given.
version: 1
defaults: {tags: [resize], input: {shape: [1, 2, 5, 7]}}
cases:
  - id: torch-recomputes-the-scale
    call: torch.nn.functional.interpolate(x, scale_factor=1.5, mode='bilinear', recompute_scale_factor=True)
  - id: torch-area-is-an-adaptive-average
    call: torch.nn.functional.interpolate(x, size=(2, 3), mode='area')
  - id: paddle-area-is-an-adaptive-average
    call: paddle.nn.functional.interpolate(x, size=[2, 3], mode='area')
  - id: tensorflow-area-of-whole-cells
    call: tf.image.resize(x, (2, 3), method=tf.image.ResizeMethod.AREA)
    input: {shape: [1, 4, 9, 2]}
  - id: tensorflow-keeps-the-aspect-of-one-image
    call: tf.image.resize(x, (5, 5), preserve_aspect_ratio=True)
    input: {shape: [4, 7, 3]}
  - id: jax-resizes-one-image
    call: jax.image.resize(x, (3, 9, 3), 'bicubic')
    input: {shape: [7, 5, 3]}
  - id: onnx-resize-with-every-size
    call: onnx.Resize(x, sizes=[1, 2, 8, 4], mode='linear', coordinate_transformation_mode='pytorch_half_pixel')
    opset: 11
  - id: onnx-resize-as-tensorflow-exports-it
    call: onnx.Resize(x, scales=[1, 1, 1.4, 2], coordinate_transformation_mode='tf_half_pixel_for_nn', nearest_mode='floor')
    opset: 11
  - id: onnx-resize-10-is-asymmetric
    call: onnx.Resize(x, scales=[1, 1, 1, 2], mode='linear')
    opset: 10
    input: {shape: [1, 1, 1, 2], values: [0, 8]}
    expect: {values: [0, 4, 8, 8]}
  - id: onnx-upsample
    call: onnx.Upsample(x, scales=[1, 1, 2, 3], mode='linear')
    opset: 7
  - id: tvm-upsampling-rounds-the-length
    call: tvm.topi.nn.upsampling(x, 1.5, 1.25)
