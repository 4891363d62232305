# Every JAX API with its optional arguments left out, so that its defaults are measured.
version: 1
defaults: {tags: [defaults, jax]}
cases:
  - id: defaults-jax-reduce_window
    call: "jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 1, 2, 3))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-jax-numpy-pad
    call: "jax.numpy.pad(x, ((0, 0), (0, 0), (1, 2), (3, 0)))"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-jax-lax-pad
    call: "jax.lax.pad(x, 1.5, ((0, 0, 0), (0, 0, 0), (1, 2, 0), (3, 0, 0)))"
    input: {shape: [1, 2, 5, 7]}
