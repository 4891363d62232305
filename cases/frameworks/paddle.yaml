# Every Paddle API with its optional arguments left out, so that its defaults are measured.
version: 1
defaults: {tags: [defaults, paddle]}
cases:
  - id: defaults-paddle-F-max_pool1d
    call: "paddle.nn.functional.max_pool1d(x, kernel_size=[2])"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-F-max_pool2d
    call: "paddle.nn.functional.max_pool2d(x, kernel_size=[2, 3])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-F-max_pool3d
    call: "paddle.nn.functional.max_pool3d(x, kernel_size=[2, 3, 2])"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-F-avg_pool1d
    call: "paddle.nn.functional.avg_pool1d(x, kernel_size=[2])"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-F-avg_pool2d
    call: "paddle.nn.functional.avg_pool2d(x, kernel_size=[2, 3])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-F-avg_pool3d
    call: "paddle.nn.functional.avg_pool3d(x, kernel_size=[2, 3, 2])"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-F-lp_pool1d
    call: "paddle.nn.functional.lp_pool1d(x, norm_type=2, kernel_size=[2])"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-F-lp_pool2d
    call: "paddle.nn.functional.lp_pool2d(x, norm_type=2, kernel_size=[2, 3])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-F-adaptive_max_pool1d
    call: "paddle.nn.functional.adaptive_max_pool1d(x, output_size=3)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-F-adaptive_max_pool2d
    call: "paddle.nn.functional.adaptive_max_pool2d(x, output_size=[3, 2])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-F-adaptive_max_pool3d
    call: "paddle.nn.functional.adaptive_max_pool3d(x, output_size=[3, 2, 4])"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-F-adaptive_avg_pool1d
    call: "paddle.nn.functional.adaptive_avg_pool1d(x, output_size=3)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-F-adaptive_avg_pool2d
    call: "paddle.nn.functional.adaptive_avg_pool2d(x, output_size=[3, 2])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-F-adaptive_avg_pool3d
    call: "paddle.nn.functional.adaptive_avg_pool3d(x, output_size=[3, 2, 4])"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-F-pad
    call: "paddle.nn.functional.pad(x, pad=[1, 2, 3, 0])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-MaxPool1D
    call: "paddle.nn.MaxPool1D(kernel_size=[2])(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-MaxPool2D
    call: "paddle.nn.MaxPool2D(kernel_size=[2, 3])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-MaxPool3D
    call: "paddle.nn.MaxPool3D(kernel_size=[2, 3, 2])(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-nn-AvgPool1D
    call: "paddle.nn.AvgPool1D(kernel_size=[2])(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-AvgPool2D
    call: "paddle.nn.AvgPool2D(kernel_size=[2, 3])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-AvgPool3D
    call: "paddle.nn.AvgPool3D(kernel_size=[2, 3, 2])(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-nn-LPPool1D
    call: "paddle.nn.LPPool1D(norm_type=2, kernel_size=[2])(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-LPPool2D
    call: "paddle.nn.LPPool2D(norm_type=2, kernel_size=[2, 3])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-AdaptiveMaxPool1D
    call: "paddle.nn.AdaptiveMaxPool1D(output_size=3)(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-AdaptiveMaxPool2D
    call: "paddle.nn.AdaptiveMaxPool2D(output_size=[3, 2])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-AdaptiveMaxPool3D
    call: "paddle.nn.AdaptiveMaxPool3D(output_size=[3, 2, 4])(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-nn-AdaptiveAvgPool1D
    call: "paddle.nn.AdaptiveAvgPool1D(output_size=3)(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-AdaptiveAvgPool2D
    call: "paddle.nn.AdaptiveAvgPool2D(output_size=[3, 2])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-AdaptiveAvgPool3D
    call: "paddle.nn.AdaptiveAvgPool3D(output_size=[3, 2, 4])(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-compat-nn-AvgPool1D
    call: "paddle.compat.nn.AvgPool1D(kernel_size=[2])(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-compat-nn-AvgPool2D
    call: "paddle.compat.nn.AvgPool2D(kernel_size=[2, 3])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-compat-nn-AvgPool3D
    call: "paddle.compat.nn.AvgPool3D(kernel_size=[2, 3, 2])(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-nn-Pad1D
    call: "paddle.nn.Pad1D(padding=[1, 2])(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-ZeroPad1D
    call: "paddle.nn.ZeroPad1D(padding=[1, 2])(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-ConstantPad1D
    call: "paddle.nn.ConstantPad1D(padding=[1, 2], value=1.5)(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-ReflectionPad1D
    call: "paddle.nn.ReflectionPad1D(padding=[1, 2])(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-ReplicationPad1D
    call: "paddle.nn.ReplicationPad1D(padding=[1, 2])(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-CircularPad1D
    call: "paddle.nn.CircularPad1D(padding=[1, 2])(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-paddle-nn-Pad2D
    call: "paddle.nn.Pad2D(padding=[1, 2, 3, 0])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-ZeroPad2D
    call: "paddle.nn.ZeroPad2D(padding=[1, 2, 3, 0])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-ConstantPad2D
    call: "paddle.nn.ConstantPad2D(padding=[1, 2, 3, 0], value=1.5)(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-ReflectionPad2D
    call: "paddle.nn.ReflectionPad2D(padding=[1, 2, 3, 0])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-ReplicationPad2D
    call: "paddle.nn.ReplicationPad2D(padding=[1, 2, 3, 0])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-CircularPad2D
    call: "paddle.nn.CircularPad2D(padding=[1, 2, 3, 0])(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-nn-Pad3D
    call: "paddle.nn.Pad3D(padding=[1, 2, 3, 0, 0, 1])(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-nn-ZeroPad3D
    call: "paddle.nn.ZeroPad3D(padding=[1, 2, 3, 0, 0, 1])(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-nn-ConstantPad3D
    call: "paddle.nn.ConstantPad3D(padding=[1, 2, 3, 0, 0, 1], value=1.5)(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-nn-ReflectionPad3D
    call: "paddle.nn.ReflectionPad3D(padding=[1, 2, 3, 0, 0, 1])(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-nn-ReplicationPad3D
    call: "paddle.nn.ReplicationPad3D(padding=[1, 2, 3, 0, 0, 1])(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-nn-CircularPad3D
    call: "paddle.nn.CircularPad3D(padding=[1, 2, 3, 0, 0, 1])(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-paddle-F-zeropad2d
    call: "paddle.nn.functional.zeropad2d(x, padding=[1, 2, 3, 0])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-compat-F-pad
    call: "paddle.compat.nn.functional.pad(x, pad=[1, 2, 3, 0])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-fluid-layers-adaptive_pool2d
    call: "paddle.fluid.layers.adaptive_pool2d(x, pool_size=[3, 2])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-paddle-F-interpolate
    call: "paddle.nn.functional.interpolate(x, size=[4, 7])"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-paddle-F-upsample
    call: "paddle.nn.functional.upsample(x, size=[4, 7])"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-paddle-nn-Upsample
    call: "paddle.nn.Upsample(size=[4, 7])(x)"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-paddle-nn-UpsamplingNearest2D
    call: "paddle.nn.UpsamplingNearest2D(size=[4, 7])(x)"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-paddle-nn-UpsamplingBilinear2D
    call: "paddle.nn.UpsamplingBilinear2D(size=[4, 7])(x)"
    input: {shape: [1, 2, 3, 5]}
