# Every PyTorch API with its optional arguments left out, so that its defaults are measured.
version: 1
defaults: {tags: [defaults, torch]}
cases:
  - id: defaults-torch-F-max_pool1d
    call: "torch.nn.functional.max_pool1d(x, kernel_size=2)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-nn-MaxPool1d
    call: "torch.nn.MaxPool1d(kernel_size=2)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-F-max_pool1d_with_indices
    call: "torch.nn.functional.max_pool1d_with_indices(x, kernel_size=2)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-F-max_pool2d
    call: "torch.nn.functional.max_pool2d(x, kernel_size=(2, 3))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-MaxPool2d
    call: "torch.nn.MaxPool2d(kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-F-max_pool2d_with_indices
    call: "torch.nn.functional.max_pool2d_with_indices(x, kernel_size=(2, 3))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-F-max_pool3d
    call: "torch.nn.functional.max_pool3d(x, kernel_size=(2, 3, 2))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-nn-MaxPool3d
    call: "torch.nn.MaxPool3d(kernel_size=(2, 3, 2))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-F-max_pool3d_with_indices
    call: "torch.nn.functional.max_pool3d_with_indices(x, kernel_size=(2, 3, 2))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-F-avg_pool1d
    call: "torch.nn.functional.avg_pool1d(x, kernel_size=2)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-nn-AvgPool1d
    call: "torch.nn.AvgPool1d(kernel_size=2)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-F-avg_pool2d
    call: "torch.nn.functional.avg_pool2d(x, kernel_size=(2, 3))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-AvgPool2d
    call: "torch.nn.AvgPool2d(kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-F-avg_pool3d
    call: "torch.nn.functional.avg_pool3d(x, kernel_size=(2, 3, 2))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-nn-AvgPool3d
    call: "torch.nn.AvgPool3d(kernel_size=(2, 3, 2))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-F-lp_pool1d
    call: "torch.nn.functional.lp_pool1d(x, norm_type=2, kernel_size=2)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-nn-LPPool1d
    call: "torch.nn.LPPool1d(norm_type=2, kernel_size=2)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-F-lp_pool2d
    call: "torch.nn.functional.lp_pool2d(x, norm_type=2, kernel_size=(2, 3))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-LPPool2d
    call: "torch.nn.LPPool2d(norm_type=2, kernel_size=(2, 3))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-F-lp_pool3d
    call: "torch.nn.functional.lp_pool3d(x, norm_type=2, kernel_size=(2, 3, 2))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-nn-LPPool3d
    call: "torch.nn.LPPool3d(norm_type=2, kernel_size=(2, 3, 2))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-F-adaptive_avg_pool1d
    call: "torch.nn.functional.adaptive_avg_pool1d(x, output_size=3)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-nn-AdaptiveAvgPool1d
    call: "torch.nn.AdaptiveAvgPool1d(output_size=3)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-F-adaptive_max_pool1d
    call: "torch.nn.functional.adaptive_max_pool1d(x, output_size=3)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-nn-AdaptiveMaxPool1d
    call: "torch.nn.AdaptiveMaxPool1d(output_size=3)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-F-adaptive_max_pool1d_with_indices
    call: "torch.nn.functional.adaptive_max_pool1d_with_indices(x, output_size=3)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-F-adaptive_avg_pool2d
    call: "torch.nn.functional.adaptive_avg_pool2d(x, output_size=(3, 2))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-AdaptiveAvgPool2d
    call: "torch.nn.AdaptiveAvgPool2d(output_size=(3, 2))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-F-adaptive_max_pool2d
    call: "torch.nn.functional.adaptive_max_pool2d(x, output_size=(3, 2))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-AdaptiveMaxPool2d
    call: "torch.nn.AdaptiveMaxPool2d(output_size=(3, 2))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-F-adaptive_max_pool2d_with_indices
    call: "torch.nn.functional.adaptive_max_pool2d_with_indices(x, output_size=(3, 2))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-F-adaptive_avg_pool3d
    call: "torch.nn.functional.adaptive_avg_pool3d(x, output_size=(3, 2, 4))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-nn-AdaptiveAvgPool3d
    call: "torch.nn.AdaptiveAvgPool3d(output_size=(3, 2, 4))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-F-adaptive_max_pool3d
    call: "torch.nn.functional.adaptive_max_pool3d(x, output_size=(3, 2, 4))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-nn-AdaptiveMaxPool3d
    call: "torch.nn.AdaptiveMaxPool3d(output_size=(3, 2, 4))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-F-adaptive_max_pool3d_with_indices
    call: "torch.nn.functional.adaptive_max_pool3d_with_indices(x, output_size=(3, 2, 4))"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-F-pad
    call: "torch.nn.functional.pad(x, pad=(1, 2, 3, 0))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-ZeroPad1d
    call: "torch.nn.ZeroPad1d(padding=(1, 2))(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-nn-ConstantPad1d
    call: "torch.nn.ConstantPad1d(padding=(1, 2), value=1.5)(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-nn-ReflectionPad1d
    call: "torch.nn.ReflectionPad1d(padding=(1, 2))(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-nn-ReplicationPad1d
    call: "torch.nn.ReplicationPad1d(padding=(1, 2))(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-nn-CircularPad1d
    call: "torch.nn.CircularPad1d(padding=(1, 2))(x)"
    input: {shape: [1, 2, 6]}
  - id: defaults-torch-nn-ZeroPad2d
    call: "torch.nn.ZeroPad2d(padding=(1, 2, 3, 0))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-ConstantPad2d
    call: "torch.nn.ConstantPad2d(padding=(1, 2, 3, 0), value=1.5)(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-ReflectionPad2d
    call: "torch.nn.ReflectionPad2d(padding=(1, 2, 3, 0))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-ReplicationPad2d
    call: "torch.nn.ReplicationPad2d(padding=(1, 2, 3, 0))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-CircularPad2d
    call: "torch.nn.CircularPad2d(padding=(1, 2, 3, 0))(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-torch-nn-ZeroPad3d
    call: "torch.nn.ZeroPad3d(padding=(1, 2, 3, 0, 0, 1))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-nn-ConstantPad3d
    call: "torch.nn.ConstantPad3d(padding=(1, 2, 3, 0, 0, 1), value=1.5)(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-nn-ReflectionPad3d
    call: "torch.nn.ReflectionPad3d(padding=(1, 2, 3, 0, 0, 1))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-nn-ReplicationPad3d
    call: "torch.nn.ReplicationPad3d(padding=(1, 2, 3, 0, 0, 1))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-nn-CircularPad3d
    call: "torch.nn.CircularPad3d(padding=(1, 2, 3, 0, 0, 1))(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-torch-constant_pad_nd
    call: "torch.constant_pad_nd(x, pad=(1, 2))"
    input: {shape: [1, 2, 7]}
  - id: defaults-torch-F-interpolate
    call: "torch.nn.functional.interpolate(x, size=(4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-torch-F-upsample
    call: "torch.nn.functional.upsample(x, size=(4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-torch-F-upsample_nearest
    call: "torch.nn.functional.upsample_nearest(x, size=(4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-torch-F-upsample_bilinear
    call: "torch.nn.functional.upsample_bilinear(x, size=(4, 7))"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-torch-nn-Upsample
    call: "torch.nn.Upsample(size=(4, 7))(x)"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-torch-nn-UpsamplingNearest2d
    call: "torch.nn.UpsamplingNearest2d(size=(4, 7))(x)"
    input: {shape: [1, 2, 3, 5]}
  - id: defaults-torch-nn-UpsamplingBilinear2d
    call: "torch.nn.UpsamplingBilinear2d(size=(4, 7))(x)"
    input: {shape: [1, 2, 3, 5]}
