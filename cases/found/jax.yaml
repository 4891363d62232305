# Found by `conformance sweep -t jax`. The notes and tags are model-labelled; `make findings` lists them.
version: 1
cases:
  - id: found-jax-negative-length
    call: "jax.lax.reduce_window(x, init_value=float(\"-inf\"), computation=jax.lax.max, window_dimensions=(1, 1, 3), window_strides=(1, 1, 1))"
    input: {values: [[[1]]]}
    expect: {error: true}
    tags: [convention]
    note: "jax 0.10.2 gives an empty output where the formula gives a length of -1."
  - id: found-jax-negative-pool-padding
    call: "jax.lax.reduce_window(x, init_value=0, computation=jax.lax.add, window_dimensions=(1, 1, 1), window_strides=(1, 1, 1), padding=((0, 0), (0, 0), (0, -1)))"
    input: {values: [[[1]]]}
    expect: {error: true}
    tags: [convention]
    note: "jax 0.10.2 takes negative padding, and crops."
