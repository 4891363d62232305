# Adaptive window i of m runs from floor(i * n / m) up to ceil((i + 1) * n / m).
version: 1
defaults: {tags: [adaptive]}
x-both: &both [adaptive_max_pool, adaptive_avg_pool]
cases:
  - id: adaptive-overlap-average
    note: Windows of 2, 3 and 2 cells, which no fixed kernel and stride can give.
    op: adaptive_avg_pool
    input: {values: [[[1, 2, 6, 4, 8]]]}
    params: {output_size: 3}
    expect: {values: [[[1.5, 4, 6]]]}
  - id: adaptive-overlap-max
    note: The second and fourth cells each belong to two windows.
    op: adaptive_max_pool
    input: {values: [[[1, 7, 2, 9, 3]]]}
    params: {output_size: 3}
    expect: {values: [[[7, 9, 9]]]}
  - id: adaptive-upsample
    note: More outputs than cells.
    op: adaptive_avg_pool
    input: {values: [[[2, 4]]]}
    params: {output_size: 3}
    expect: {values: [[[2, 3, 4]]]}
  - id: adaptive-uneven
    note: No axis divides, in every rank and layout.
    params: {output_size: 3}
    matrix:
      op: *both
      input.shape: [[2, 5, 7], [2, 4, 5, 7], [1, 4, 5, 7, 8]]
      input.layout: [channels_first, channels_last]
  - id: adaptive-even
    note: Every axis divides, which some frameworks require.
    params: {output_size: 2}
    matrix: {op: *both, input.shape: [[2, 3, 8], [2, 3, 4, 6], [1, 3, 4, 6, 8]]}
  - id: adaptive-per-axis
    note: One axis shrinks while the other grows.
    input: {shape: [1, 2, 7, 3]}
    params: {output_size: [2, 5]}
    matrix: {op: *both}
    expect: {shape: [1, 2, 2, 5]}
  - id: adaptive-keeps-an-axis
    note: Strip pooling, where null leaves the height alone.
    input: {shape: [1, 2, 5, 7]}
    params: {output_size: [null, 1]}
    matrix: {op: *both}
    expect: {shape: [1, 2, 5, 1]}
  - id: adaptive-keeps-an-axis-3d
    note: A kept axis between two pooled ones.
    input: {shape: [1, 2, 5, 3, 7]}
    params: {output_size: [2, null, 4]}
    matrix: {op: *both}
    expect: {shape: [1, 2, 2, 3, 4]}
  - id: adaptive-rounded-bounds
    note: The middle bound is exactly 61, which 7 * (122 / 14) misses by a hair in float64.
    input: {shape: [1, 1, 1, 122], fill: arange}
    params: {output_size: [1, 14]}
    matrix: {op: *both}
    expect: {shape: [1, 1, 1, 14]}
