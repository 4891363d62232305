# Right without the route `onnx+onnxruntime`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-mindspore-export-drops-padding
    call: "mindspore.nn.MaxPool3d((1, 1, 2), 1, pad_mode='pad', padding=(0, 0, 1))(x)"
    input: {values: [[[[[1, 2]]]]]}
    tags: [route]
    note: "mindspore 2.10.0 exports a 3-D max pool with other padding than it has."
  - id: found-mindspore-export-adds-ceil
    call: "mindspore.nn.MaxPool3d((1, 1, 2), (1, 1, 2), pad_mode='pad')(x)"
    input: {values: [[[[[1, 2, 3]]]]]}
    tags: [route, repeat]
    note: "mindspore 2.10.0 exports a 3-D max pool with pad_mode='pad' as if that were `same`."
