# Shapes as formulas. Each case runs at odd, even and mixed sizes, and frameworks that infer shapes are held to them.
version: 1
defaults: {tags: [symbolic], input: {shape: [1, 2, h, w]}}
cases:
  - id: shape-of-floor
    note: A last odd row is left out.
    op: max_pool
    params: {kernel: 2}
    expect: {shape: [1, 2, h // 2, w // 2]}
  - id: shape-of-ceil
    note: A last odd row gets a window of its own.
    op: avg_pool
    params: {kernel: 2, ceil_mode: true}
    expect: {shape: [1, 2, ceil(h / 2), ceil(w / 2)]}
  - id: shape-of-dropped-window
    note: On odd sizes, inference that forgets to drop the last window declares one output too many.
    op: max_pool
    params: {kernel: 2, stride: 2, padding: 1, ceil_mode: true}
    expect: {shape: [1, 2, h // 2 + 1, w // 2 + 1]}
  - id: shape-of-same
    note: The padding itself depends on the size.
    op: max_pool
    input: {shape: [n, h, w, 2], layout: NHWC}
    params: {kernel: 3, stride: 2, padding: same}
    expect: {shape: [n, ceil(h / 2), ceil(w / 2), 2]}
  - id: shape-of-adaptive
    note: The output does not depend on the input's size.
    op: adaptive_avg_pool
    params: {output_size: [2, 3]}
    expect: {shape: [1, 2, 2, 3]}
  - id: shape-of-reflect
    note: Widths add to a symbol in any mode.
    op: pad
    params: {pads: [[0, 0], [0, 0], [1, 2], [2, 0]], mode: reflect}
    expect: {shape: [1, 2, h + 3, w + 2]}
