# Right without the route `litert`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-litert-nan-spreads
    call: "tf.nn.conv2d(x, w, 1, 'VALID')"
    input: {values: [[[[1], [.inf]]]]}
    weights: {values: [[[[1]]]]}
    tags: [route]
    note: "ai-edge-litert 2.4.1 turns an infinity into NaN in a convolution of one channel, and the cell before it too, which no window shares with it."
