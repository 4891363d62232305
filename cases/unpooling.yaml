# Each cell is written at its index into zeros.
version: 1
defaults: {op: max_unpool, tags: [unpool]}
cases:
  - id: unpool-row
    note: What a max pool of 2 took from four cells goes back.
    input: {values: [[[5, 7]]]}
    indices: {values: [[[1, 2]]]}
    params: {output_size: 4}
    expect: {values: [[[0, 5, 7, 0]]]}
  - id: unpool-odd-size
    note: The pool dropped a last row and column, and indices count in the whole 3 x 5.
    input: {values: [[[[5, 7]]]]}
    indices: {values: [[[[6, 2]]]]}
    params: {output_size: [3, 5]}
    expect: {values: [[[[0, 0, 7, 0, 0], [0, 5, 0, 0, 0], [0, 0, 0, 0, 0]]]]}
  - id: unpool-plane
    note: Each channel counts from 0.
    input: {values: [[[5], [7]]]}
    indices: {values: [[[1], [0]]]}
    params: {output_size: 2}
    expect: {values: [[[0, 5], [7, 0]]]}
  - id: unpool-tensor
    note: As in ONNX, the second channel counts on from the first.
    input: {values: [[[5], [7]]]}
    indices: {values: [[[1], [2]]]}
    params: {output_size: 2, numbering: tensor}
    expect: {values: [[[0, 5], [7, 0]]]}
  - id: unpool-ranks
    note: Generated indices, in every rank and layout.
    params: {output_size: 6}
    matrix:
      input.shape: [[2, 3, 3], [2, 3, 2, 3], [1, 2, 3, 2, 3]]
      input.layout: [channels_first, channels_last]
      params.numbering: [plane, tensor]
  - id: unpool-dtypes
    note: Cells are copied, whatever they hold.
    input: {shape: [1, 1, 2, 3], fill: specials}
    params: {output_size: [4, 7]}
    matrix: {input.dtype: [float16, float32, float64, int32]}
  - id: unpool-index-outside
    note: An index must lie in the output.
    input: {values: [[[5, 7]]]}
    indices: {values: [[[1, 4]]]}
    params: {output_size: 4}
    expect: {error: true}
