# Every MindSpore API with its optional arguments left out, so that its defaults are measured.
# A default kernel of 1 hides the default stride, so those APIs have a second case that gives a kernel.
version: 1
defaults: {tags: [defaults, mindspore]}
cases:
  - id: defaults-mindspore-ops-max_pool2d
    call: "mindspore.ops.max_pool2d(x, kernel_size=(2, 3))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-max_pool3d
    call: "mindspore.ops.max_pool3d(x, kernel_size=(2, 3, 2))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-avg_pool1d
    call: "mindspore.ops.avg_pool1d(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-ops-avg_pool1d-kernel
    call: "mindspore.ops.avg_pool1d(x, kernel_size=2)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-ops-avg_pool2d
    call: "mindspore.ops.avg_pool2d(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-avg_pool2d-kernel
    call: "mindspore.ops.avg_pool2d(x, kernel_size=(2, 3))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-avg_pool3d
    call: "mindspore.ops.avg_pool3d(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-avg_pool3d-kernel
    call: "mindspore.ops.avg_pool3d(x, kernel_size=(2, 3, 2))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-nn-MaxPool1d
    call: "mindspore.nn.MaxPool1d()(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-nn-MaxPool1d-kernel
    call: "mindspore.nn.MaxPool1d(kernel_size=2)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-nn-AvgPool1d
    call: "mindspore.nn.AvgPool1d()(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-nn-AvgPool1d-kernel
    call: "mindspore.nn.AvgPool1d(kernel_size=2)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-ops-adaptive_avg_pool1d
    call: "mindspore.ops.adaptive_avg_pool1d(x, output_size=3)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-nn-AdaptiveAvgPool1d
    call: "mindspore.nn.AdaptiveAvgPool1d(output_size=3)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-ops-adaptive_max_pool1d
    call: "mindspore.ops.adaptive_max_pool1d(x, output_size=3)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-nn-AdaptiveMaxPool1d
    call: "mindspore.nn.AdaptiveMaxPool1d(output_size=3)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-nn-MaxPool2d
    call: "mindspore.nn.MaxPool2d()(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-MaxPool2d-kernel
    call: "mindspore.nn.MaxPool2d(kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-AvgPool2d
    call: "mindspore.nn.AvgPool2d()(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-AvgPool2d-kernel
    call: "mindspore.nn.AvgPool2d(kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-adaptive_avg_pool2d
    call: "mindspore.ops.adaptive_avg_pool2d(x, output_size=(3, 2))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-AdaptiveAvgPool2d
    call: "mindspore.nn.AdaptiveAvgPool2d(output_size=(3, 2))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-adaptive_max_pool2d
    call: "mindspore.ops.adaptive_max_pool2d(x, output_size=(3, 2))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-AdaptiveMaxPool2d
    call: "mindspore.nn.AdaptiveMaxPool2d(output_size=(3, 2))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-MaxPool3d
    call: "mindspore.nn.MaxPool3d()(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-nn-MaxPool3d-kernel
    call: "mindspore.nn.MaxPool3d(kernel_size=(2, 3, 2))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-nn-AvgPool3d
    call: "mindspore.nn.AvgPool3d()(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-nn-AvgPool3d-kernel
    call: "mindspore.nn.AvgPool3d(kernel_size=(2, 3, 2))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-adaptive_avg_pool3d
    call: "mindspore.ops.adaptive_avg_pool3d(x, output_size=(3, 2, 4))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-nn-AdaptiveAvgPool3d
    call: "mindspore.nn.AdaptiveAvgPool3d(output_size=(3, 2, 4))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-adaptive_max_pool3d
    call: "mindspore.ops.adaptive_max_pool3d(x, output_size=(3, 2, 4))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-nn-AdaptiveMaxPool3d
    call: "mindspore.nn.AdaptiveMaxPool3d(output_size=(3, 2, 4))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-lp_pool1d
    call: "mindspore.ops.lp_pool1d(x, norm_type=2, kernel_size=2)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-nn-LPPool1d
    call: "mindspore.nn.LPPool1d(norm_type=2, kernel_size=2)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-ops-lp_pool2d
    call: "mindspore.ops.lp_pool2d(x, norm_type=2, kernel_size=(2, 3))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-LPPool2d
    call: "mindspore.nn.LPPool2d(norm_type=2, kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-MaxPool
    call: "mindspore.ops.MaxPool()(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-MaxPool-kernel
    call: "mindspore.ops.MaxPool(kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-AvgPool
    call: "mindspore.ops.AvgPool()(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-AvgPool-kernel
    call: "mindspore.ops.AvgPool(kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-MaxPool3D
    call: "mindspore.ops.MaxPool3D()(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-MaxPool3D-kernel
    call: "mindspore.ops.MaxPool3D(kernel_size=(2, 3, 2))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-AvgPool3D
    call: "mindspore.ops.AvgPool3D()(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-AvgPool3D-kernel
    call: "mindspore.ops.AvgPool3D(kernel_size=(2, 3, 2))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-MaxPoolWithArgmaxV2
    call: "mindspore.ops.MaxPoolWithArgmaxV2(kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-MaxPool3DWithArgmax
    call: "mindspore.ops.MaxPool3DWithArgmax(ksize=(2, 3, 2), strides=(2, 1, 3), pads=(1, 0, 1))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-MaxPoolWithArgmax
    call: "mindspore.ops.MaxPoolWithArgmax()(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-MaxPoolWithArgmax-kernel
    call: "mindspore.ops.MaxPoolWithArgmax(kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-AdaptiveAvgPool2D
    call: "mindspore.ops.AdaptiveAvgPool2D(output_size=(3, 2))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-AdaptiveAvgPool3D
    call: "mindspore.ops.AdaptiveAvgPool3D(output_size=(3, 2, 4))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-AdaptiveMaxPool2D
    call: "mindspore.ops.AdaptiveMaxPool2D(output_size=(3, 2))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-AdaptiveMaxPool3D
    call: "mindspore.ops.AdaptiveMaxPool3D()(x, (3, 2, 4))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-pad
    call: "mindspore.ops.pad(x, padding=(1, 2, 3, 0))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-mirror_pad
    call: "mindspore.ops.mirror_pad(x, paddings=((0, 0), (0, 0), (3, 0), (1, 2)), mode='REFLECT')"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-numpy-pad
    call: "mindspore.numpy.pad(x, pad_width=((0, 0), (0, 0), (3, 0), (1, 2)))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-Pad
    call: "mindspore.nn.Pad(paddings=((0, 0), (0, 0), (3, 0), (1, 2)))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-ConstantPad1d
    call: "mindspore.nn.ConstantPad1d(padding=(1, 2), value=1.5)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-nn-ReflectionPad1d
    call: "mindspore.nn.ReflectionPad1d(padding=(1, 2))(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-nn-ReplicationPad1d
    call: "mindspore.nn.ReplicationPad1d(padding=(1, 2))(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-nn-ZeroPad2d
    call: "mindspore.nn.ZeroPad2d(padding=(1, 2, 3, 0))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-ConstantPad2d
    call: "mindspore.nn.ConstantPad2d(padding=(1, 2, 3, 0), value=1.5)(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-ReflectionPad2d
    call: "mindspore.nn.ReflectionPad2d(padding=(1, 2, 3, 0))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-ReplicationPad2d
    call: "mindspore.nn.ReplicationPad2d(padding=(1, 2, 3, 0))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-nn-ConstantPad3d
    call: "mindspore.nn.ConstantPad3d(padding=(1, 2, 3, 0, 0, 1), value=1.5)(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-nn-ReflectionPad3d
    call: "mindspore.nn.ReflectionPad3d(padding=(1, 2, 3, 0, 0, 1))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-nn-ReplicationPad3d
    call: "mindspore.nn.ReplicationPad3d(padding=(1, 2, 3, 0, 0, 1))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-Pad-primitive
    call: "mindspore.ops.Pad(paddings=((0, 0), (0, 0), (3, 0), (1, 2)))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-MirrorPad
    call: "mindspore.ops.MirrorPad()(x, ((0, 0), (0, 0), (3, 0), (1, 2)))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-ops-PadV3
    call: "mindspore.ops.PadV3()(x, (1, 2, 3, 0))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-F-max_pool2d
    call: "mindspore.mint.nn.functional.max_pool2d(x, kernel_size=(2, 3))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-nn-MaxPool2d
    call: "mindspore.mint.nn.MaxPool2d()(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-nn-MaxPool2d-kernel
    call: "mindspore.mint.nn.MaxPool2d(kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-F-avg_pool1d
    call: "mindspore.mint.nn.functional.avg_pool1d(x, kernel_size=2)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-mint-nn-AvgPool1d
    call: "mindspore.mint.nn.AvgPool1d(kernel_size=2)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-mint-F-adaptive_avg_pool1d
    call: "mindspore.mint.nn.functional.adaptive_avg_pool1d(x, output_size=3)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-mint-nn-AdaptiveAvgPool1d
    call: "mindspore.mint.nn.AdaptiveAvgPool1d(output_size=3)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-mint-F-adaptive_max_pool1d
    call: "mindspore.mint.nn.functional.adaptive_max_pool1d(x, output_size=3)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-mint-nn-AdaptiveMaxPool1d
    call: "mindspore.mint.nn.AdaptiveMaxPool1d(output_size=3)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-mint-F-avg_pool2d
    call: "mindspore.mint.nn.functional.avg_pool2d(x, kernel_size=(2, 3))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-nn-AvgPool2d
    call: "mindspore.mint.nn.AvgPool2d(kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-F-adaptive_avg_pool2d
    call: "mindspore.mint.nn.functional.adaptive_avg_pool2d(x, output_size=(3, 2))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-nn-AdaptiveAvgPool2d
    call: "mindspore.mint.nn.AdaptiveAvgPool2d(output_size=(3, 2))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-F-adaptive_max_pool2d
    call: "mindspore.mint.nn.functional.adaptive_max_pool2d(x, output_size=(3, 2))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-nn-AdaptiveMaxPool2d
    call: "mindspore.mint.nn.AdaptiveMaxPool2d(output_size=(3, 2))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-F-avg_pool3d
    call: "mindspore.mint.nn.functional.avg_pool3d(x, kernel_size=(2, 3, 2))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-mint-nn-AvgPool3d
    call: "mindspore.mint.nn.AvgPool3d(kernel_size=(2, 3, 2))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-mint-F-adaptive_avg_pool3d
    call: "mindspore.mint.nn.functional.adaptive_avg_pool3d(x, output_size=(3, 2, 4))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-mint-nn-AdaptiveAvgPool3d
    call: "mindspore.mint.nn.AdaptiveAvgPool3d(output_size=(3, 2, 4))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-mint-F-pad
    call: "mindspore.mint.nn.functional.pad(x, pad=(1, 2, 3, 0))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-nn-ZeroPad1d
    call: "mindspore.mint.nn.ZeroPad1d(padding=(1, 2))(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-mint-nn-ConstantPad1d
    call: "mindspore.mint.nn.ConstantPad1d(padding=(1, 2), value=1.5)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-mint-nn-ReflectionPad1d
    call: "mindspore.mint.nn.ReflectionPad1d(padding=(1, 2))(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-mint-nn-ReplicationPad1d
    call: "mindspore.mint.nn.ReplicationPad1d(padding=(1, 2))(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-mint-nn-ZeroPad2d
    call: "mindspore.mint.nn.ZeroPad2d(padding=(1, 2, 3, 0))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-nn-ConstantPad2d
    call: "mindspore.mint.nn.ConstantPad2d(padding=(1, 2, 3, 0), value=1.5)(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-nn-ReflectionPad2d
    call: "mindspore.mint.nn.ReflectionPad2d(padding=(1, 2, 3, 0))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-nn-ReplicationPad2d
    call: "mindspore.mint.nn.ReplicationPad2d(padding=(1, 2, 3, 0))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-mindspore-mint-nn-ZeroPad3d
    call: "mindspore.mint.nn.ZeroPad3d(padding=(1, 2, 3, 0, 0, 1))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-mint-nn-ConstantPad3d
    call: "mindspore.mint.nn.ConstantPad3d(padding=(1, 2, 3, 0, 0, 1), value=1.5)(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-mint-nn-ReflectionPad3d
    call: "mindspore.mint.nn.ReflectionPad3d(padding=(1, 2, 3, 0, 0, 1))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-mint-nn-ReplicationPad3d
    call: "mindspore.mint.nn.ReplicationPad3d(padding=(1, 2, 3, 0, 0, 1))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-mindspore-ops-interpolate
    call: "mindspore.ops.interpolate(x, size=(4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-ops-upsample
    call: "mindspore.ops.upsample(x, size=(4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-nn-Upsample
    call: "mindspore.nn.Upsample(size=(4, 7))(x)"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-ops-ResizeNearestNeighborV2
    call: "mindspore.ops.ResizeNearestNeighborV2()(x, (4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-ops-ResizeBilinearV2
    call: "mindspore.ops.ResizeBilinearV2()(x, (4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-ops-ResizeBicubic
    call: "mindspore.ops.ResizeBicubic()(x, (4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-ops-ResizeNearestNeighbor
    call: "mindspore.ops.ResizeNearestNeighbor(size=(4, 7))(x)"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-ops-ResizeLinear1D
    call: "mindspore.ops.ResizeLinear1D()(x, (7,))"
    input: {shape: [1, 2, 6]}
  - id: defaults-mindspore-ops-UpsampleNearest3D
    call: "mindspore.ops.UpsampleNearest3D()(x, (3, 4, 7))"
    input: {shape: [1, 2, 2, 3, 4]}
  - id: defaults-mindspore-ops-UpsampleTrilinear3D
    call: "mindspore.ops.UpsampleTrilinear3D()(x, (3, 4, 7))"
    input: {shape: [1, 2, 2, 3, 4]}
  - id: defaults-mindspore-mint-F-interpolate
    call: "mindspore.mint.nn.functional.interpolate(x, size=(4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-mint-nn-Upsample
    call: "mindspore.mint.nn.Upsample(size=(4, 7))(x)"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-mint-F-upsample
    call: "mindspore.mint.nn.functional.upsample(x, size=(4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-mint-nn-UpsamplingNearest2d
    call: "mindspore.mint.nn.UpsamplingNearest2d(size=(4, 7))(x)"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-mindspore-mint-nn-UpsamplingBilinear2d
    call: "mindspore.mint.nn.UpsamplingBilinear2d(size=(4, 7))(x)"
    input: {shape: [1, 2, 3, 5]}
