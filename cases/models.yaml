# Layers of well-known networks at their real height and width, with few channels.
# Expected shapes are the feature-map sizes of those architectures.
version: 1
defaults: {tags: [models]}
cases:
  - id: resnet-stem
    note: ResNet and DenseNet after the first convolution. SAME would shift every window by one cell here.
    op: max_pool
    input: {shape: [1, 2, 112, 112]}
    params: {kernel: 3, stride: 2, padding: 1}
    expect: {shape: [1, 2, 56, 56]}
  - id: resnet-stem-tensorflow
    note: The stem as TensorFlow models spell it, with the odd padding cell at the end.
    op: max_pool
    input: {shape: [1, 112, 112, 2], layout: NHWC}
    params: {kernel: 3, stride: 2, padding: same}
    expect: {shape: [1, 56, 56, 2]}
  - id: resnet-stem-keras-pad
    note: Keras pads with zeros in a layer of its own, and then pools without padding.
    op: pad
    input: {shape: [1, 112, 112, 2], layout: NHWC}
    params: {pads: [[0, 0], [1, 1], [1, 1], [0, 0]]}
    expect: {shape: [1, 114, 114, 2]}
  - id: resnet-head
    note: The global average before the classifier.
    op: adaptive_avg_pool
    input: {shape: [2, 8, 7, 7]}
    params: {output_size: 1}
    expect: {shape: [2, 8, 1, 1]}
  - id: resnet-d-shortcut
    note: ResNet-D's shortcut on an odd size, where the last window holds one row.
    op: avg_pool
    input: {shape: [1, 2, 15, 15]}
    params: {kernel: 2, stride: 2, ceil_mode: true}
    expect: {shape: [1, 2, 8, 8]}
  - id: resnet-v2-subsample
    note: A window of one cell used as a strided shortcut.
    op: max_pool
    input: {shape: [1, 56, 56, 2], layout: NHWC}
    params: {kernel: 1, stride: 2, padding: same}
    expect: {shape: [1, 28, 28, 2]}
  - id: alexnet-pool
    note: Overlapping windows without padding.
    op: max_pool
    input: {shape: [1, 2, 55, 55]}
    params: {kernel: 3, stride: 2}
    expect: {shape: [1, 2, 27, 27]}
  - id: vgg-pool
    note: The most common pooling layer, for which frameworks keep a special kernel.
    op: max_pool
    input: {shape: [1, 4, 28, 28]}
    params: {kernel: 2}
    expect: {shape: [1, 4, 14, 14]}
  - id: vgg-head-large-image
    note: VGG's 7 x 7 head on a 320-pixel image, so that adaptive windows overlap.
    op: adaptive_avg_pool
    input: {shape: [1, 2, 10, 10]}
    params: {output_size: 7}
    expect: {shape: [1, 2, 7, 7]}
  - id: googlenet-stem
    note: Caffe rounds up, so the last window overhangs by one cell.
    op: max_pool
    input: {shape: [1, 2, 112, 112]}
    params: {kernel: 3, stride: 2, ceil_mode: true}
    expect: {shape: [1, 2, 56, 56]}
  - id: googlenet-branch
    note: The pooling branch of an Inception block keeps the size.
    op: max_pool
    input: {shape: [1, 2, 28, 28]}
    params: {kernel: 3, stride: 1, padding: 1, ceil_mode: true}
    expect: {shape: [1, 2, 28, 28]}
  - id: googlenet-auxiliary
    note: The auxiliary classifier's average.
    op: avg_pool
    input: {shape: [1, 2, 14, 14]}
    params: {kernel: 5, stride: 3}
    expect: {shape: [1, 2, 4, 4]}
  - id: inception-v3-branch
    note: PyTorch's port counts the padding and TensorFlow's original does not, so their borders differ.
    op: avg_pool
    input: {shape: [1, 2, 35, 35]}
    params: {kernel: 3, stride: 1, padding: 1}
    matrix: {params.count_include_pad: [false, true]}
    expect: {shape: [1, 2, 35, 35]}
  - id: inception-v3-reduction
    note: The reduction from the 35 grid to the 17 grid.
    op: max_pool
    input: {shape: [1, 35, 35, 2], layout: NHWC}
    params: {kernel: 3, stride: 2}
    expect: {shape: [1, 17, 17, 2]}
  - id: inception-v3-head
    note: A window as large as the input, which frameworks may turn into a reduction.
    op: avg_pool
    input: {shape: [1, 4, 8, 8]}
    params: {kernel: 8}
    expect: {shape: [1, 4, 1, 1]}
  - id: squeezenet-pool1
    note: ceil_mode is set but has nothing to round.
    op: max_pool
    input: {shape: [1, 2, 111, 111]}
    params: {kernel: 3, stride: 2, ceil_mode: true}
    expect: {shape: [1, 2, 55, 55]}
  - id: squeezenet-pool4
    note: Without ceil_mode this would give 26.
    op: max_pool
    input: {shape: [1, 2, 54, 54]}
    params: {kernel: 3, stride: 2, ceil_mode: true}
    expect: {shape: [1, 2, 27, 27]}
  - id: densenet-transition
    note: The stride is left to its default, which is 1 in some frameworks.
    op: avg_pool
    input: {shape: [1, 2, 56, 56]}
    params: {kernel: 2}
    expect: {shape: [1, 2, 28, 28]}
  - id: mobilenet-stride-pad
    note: Keras pads only the bottom and the right before a strided convolution.
    op: pad
    input: {shape: [1, 28, 28, 2], layout: NHWC}
    params: {pads: [[0, 0], [0, 1], [0, 1], [0, 0]]}
    expect: {shape: [1, 29, 29, 2]}
  - id: yolo-spp
    note: Spatial pyramid pooling; the largest window is as wide as the grid.
    op: max_pool
    input: {shape: [1, 2, 13, 13]}
    params: {stride: 1, padding: same}
    matrix: {params.kernel: [5, 9, 13]}
    expect: {shape: [1, 2, 13, 13]}
  - id: yolo-sppf
    note: YOLOv5 applies this three times in a row.
    op: max_pool
    input: {shape: [1, 2, 20, 20]}
    params: {kernel: 5, stride: 1, padding: 2}
    expect: {shape: [1, 2, 20, 20]}
  - id: yolo-tiny-last-pool
    note: Padding on one side only. Ports that pad with zeros go wrong on negative activations.
    op: max_pool
    input: {shape: [1, 2, 13, 13]}
    params: {kernel: 2, stride: 1, padding: same}
    expect: {shape: [1, 2, 13, 13]}
  - id: ssd-pool3
    note: SSD300 needs ceil_mode to reach its 38 grid.
    op: max_pool
    input: {shape: [1, 2, 75, 75]}
    params: {kernel: 2, ceil_mode: true}
    expect: {shape: [1, 2, 38, 38]}
  - id: pspnet-pyramid
    note: The pyramid's bins on a 65 grid, which none of them divides.
    op: adaptive_avg_pool
    input: {shape: [1, 2, 65, 65]}
    matrix: {params.output_size: [2, 3, 6]}
  - id: pspnet-finest-bin
    note: On the 60 grid every bin divides the input.
    op: adaptive_avg_pool
    input: {shape: [1, 2, 60, 60]}
    params: {output_size: 6}
    expect: {shape: [1, 2, 6, 6]}
  - id: cyclegan-first-pad
    note: Reflection before the 7 x 7 convolution.
    op: pad
    input: {shape: [1, 1, 256, 256]}
    params: {pads: [[0, 0], [0, 0], [3, 3], [3, 3]], mode: reflect}
    expect: {shape: [1, 1, 262, 262]}
  - id: cyclegan-residual-pad
    note: Reflection inside each residual block.
    op: pad
    input: {shape: [1, 64, 64, 2], layout: NHWC}
    params: {pads: [[0, 0], [1, 1], [1, 1], [0, 0]], mode: reflect}
    expect: {shape: [1, 66, 66, 2]}
  - id: pix2pixhd-downsample
    note: The multi-scale discriminator's average, which leaves padding out.
    op: avg_pool
    input: {shape: [1, 3, 32, 64]}
    params: {kernel: 3, stride: 2, padding: 1}
    expect: {shape: [1, 3, 16, 32]}
  - id: unet-crop
    note: U-Net crops its deepest skip connection.
    op: pad
    input: {shape: [1, 2, 64, 64]}
    params: {pads: [[0, 0], [0, 0], [-4, -4], [-4, -4]]}
    expect: {shape: [1, 2, 56, 56]}
  - id: segnet-encoder
    note: The decoder unpools with these indices. Values tie, as they do after a ReLU.
    op: max_pool
    input: {shape: [1, 2, 45, 60], fill: ties}
    params: {kernel: 2, indices: true}
    expect: {shape: [1, 2, 22, 30]}
  - id: crnn-pool
    note: Text recognition halves the height and keeps the width.
    op: max_pool
    input: {shape: [1, 2, 8, 25]}
    params: {kernel: 2, stride: [2, 1], padding: [0, 1]}
    expect: {shape: [1, 2, 4, 26]}
  - id: c3d-pool1
    note: The first pool of a video model keeps every frame.
    op: max_pool
    input: {shape: [1, 2, 16, 14, 14]}
    params: {kernel: [1, 2, 2]}
    expect: {shape: [1, 2, 16, 7, 7]}
  - id: i3d-pool
    note: SAME in three dimensions.
    op: max_pool
    input: {shape: [1, 8, 28, 28, 2], layout: NDHWC}
    params: {kernel: 3, stride: 2, padding: same}
    expect: {shape: [1, 4, 14, 14, 2]}
  - id: wavenet-causal-pad
    note: A causal convolution pads the past only, here by more than the signal's length.
    op: pad
    input: {shape: [1, 2, 100]}
    params: {pads: [[0, 0], [0, 0], [512, 0]]}
    expect: {shape: [1, 2, 612]}
  - id: textcnn-max-over-time
    note: One maximum per filter over the whole sentence.
    op: adaptive_max_pool
    input: {shape: [2, 56, 4], layout: NLC}
    params: {output_size: 1}
    expect: {shape: [2, 1, 4]}
