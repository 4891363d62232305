# The geometry of well-known models' layers, with fewer channels and cells.
version: 1
defaults: {tags: [conv, models]}
cases:
  - id: model-conv-resnet-stem
    note: ResNet's first layer. TensorFlow's SAME would start one cell later.
    call: "torch.nn.Conv2d(3, 8, 7, 2, 3, bias=False)(x)"
    input: {shape: [1, 3, 32, 32]}
    expect: {shape: [1, 8, 16, 16]}
  - id: model-conv-resnet-downsample
    note: Where ResNet halves its size.
    call: "torch.nn.Conv2d(8, 8, 3, 2, 1, bias=False)(x)"
    input: {shape: [1, 8, 14, 14]}
  - id: model-conv-resnet-shortcut
    note: ResNet's shortcut reads every other cell.
    call: "torch.nn.Conv2d(8, 16, 1, 2, bias=False)(x)"
    input: {shape: [1, 8, 14, 14]}
  - id: model-conv-alexnet-stem
    note: AlexNet's first layer.
    call: "torch.nn.Conv2d(3, 4, 11, 4, 2)(x)"
    input: {shape: [1, 3, 32, 32]}
  - id: model-conv-vgg
    note: VGG's layer, on which every framework's same agrees.
    call: "torch.nn.Conv2d(3, 8, 3, padding=1)(x)"
    input: {shape: [1, 3, 8, 8]}
  - id: model-conv-inception-factored
    note: Inception v3 pads one axis at a time.
    call: "torch.nn.Conv2d(4, 4, (1, 7), padding=(0, 3), bias=False)(x)"
    input: {shape: [1, 4, 9, 9]}
  - id: model-conv-vit-patches
    note: A vision transformer's patches. What is left over is dropped.
    call: "torch.nn.Conv2d(3, 8, 16, 16)(x)"
    input: {shape: [1, 3, 40, 32]}
  - id: model-conv-convnext-depthwise
    note: ConvNeXt's depthwise layer.
    call: "torch.nn.Conv2d(8, 8, 7, padding=3, groups=8)(x)"
    input: {shape: [1, 8, 7, 7]}
  - id: model-conv-deeplab-atrous
    note: DeepLab's dilation reaches almost only padding.
    call: "torch.nn.Conv2d(4, 4, 3, padding=12, dilation=12, bias=False)(x)"
    input: {shape: [1, 4, 14, 14]}
  - id: model-conv-cyclegan-reflect
    note: CycleGAN pads by reflection.
    call: "torch.nn.Conv2d(3, 4, 7, padding=3, padding_mode='reflect')(x)"
    input: {shape: [1, 3, 8, 8]}
  - id: model-conv-whisper-stride
    note: Whisper's encoder halves the time axis.
    call: "torch.nn.Conv1d(8, 8, 3, 2, 1)(x)"
    input: {shape: [1, 8, 30]}
  - id: model-conv-wav2vec-position
    note: "Like wav2vec 2.0's positions: an even kernel gives one cell too many."
    call: "torch.nn.Conv1d(8, 8, 16, padding=8, groups=2)(x)"
    input: {shape: [1, 8, 20]}
  - id: model-conv-r3d-stem
    note: A video ResNet's first layer.
    call: "torch.nn.Conv3d(3, 4, (3, 7, 7), (1, 2, 2), (1, 3, 3), bias=False)(x)"
    input: {shape: [1, 3, 4, 10, 10]}
  - id: model-conv-dcgan
    note: DCGAN's generator doubles the size.
    call: "torch.nn.ConvTranspose2d(8, 4, 4, 2, 1, bias=False)(x)"
    input: {shape: [1, 8, 4, 4]}
  - id: model-conv-cyclegan-up
    note: CycleGAN doubles with output padding.
    call: "torch.nn.ConvTranspose2d(8, 4, 3, 2, 1, output_padding=1)(x)"
    input: {shape: [1, 8, 4, 4]}
  - id: model-conv-unet-up
    note: U-Net's windows do not overlap.
    call: "torch.nn.ConvTranspose2d(8, 4, 2, 2)(x)"
    input: {shape: [1, 8, 5, 5]}
  - id: model-conv-hifigan-up
    note: HiFi-GAN lengthens audio eight times.
    call: "torch.nn.ConvTranspose1d(4, 2, 16, 8, 4)(x)"
    input: {shape: [1, 4, 6]}
  - id: model-conv-segnet-unpool
    note: SegNet's decoder.
    call: "torch.nn.MaxUnpool2d(2, 2)(x, indices)"
    input: {shape: [1, 4, 3, 4]}
  - id: model-conv-efficientnet-stem
    note: EfficientNetV2's first layer pads only the end of an even size.
    call: "tf.keras.layers.Conv2D(8, 3, strides=2, padding='same', use_bias=False)(x)"
    input: {shape: [1, 16, 16, 3]}
  - id: model-conv-efficientnet-depthwise
    note: Same pads an even and an odd axis differently.
    call: "tf.keras.layers.DepthwiseConv2D(5, strides=2, padding='same', use_bias=False)(x)"
    input: {shape: [1, 14, 15, 4]}
  - id: model-conv-wavenet-causal
    note: WaveNet's layer.
    call: "tf.keras.layers.Conv1D(4, 2, padding='causal', dilation_rate=4)(x)"
    input: {shape: [1, 12, 4]}
  - id: model-conv-pix2pix-up
    note: pix2pix's decoder.
    call: "tf.keras.layers.Conv2DTranspose(4, 4, strides=2, padding='same', use_bias=False)(x)"
    input: {shape: [1, 4, 4, 8]}
  - id: model-conv-keras-autoencoder-up
    note: "An odd kernel: this is not PyTorch's padding=1 with output_padding=1."
    call: "tf.keras.layers.Conv2DTranspose(4, 3, strides=2, padding='same')(x)"
    input: {shape: [1, 7, 7, 4]}
  - id: model-conv-flax-resnet
    note: Flax's layers default to SAME.
    call: "flax.linen.Conv(8, (3, 3), (2, 2), use_bias=False)(x)"
    input: {shape: [1, 14, 14, 4]}
  - id: model-conv-mindspore-resnet
    note: MindSpore's layers default to same.
    call: "mindspore.nn.Conv2d(4, 8, 3, 2)(x)"
    input: {shape: [1, 4, 14, 14]}
  - id: model-conv-paddle-mobilenet
    note: MobileNet's depthwise layer.
    call: "paddle.nn.Conv2D(8, 8, 3, 2, 1, groups=8, bias_attr=False)(x)"
    input: {shape: [1, 8, 14, 14]}
