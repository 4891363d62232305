"""JAX, which has no pooling functions: models pool with `jax.lax.reduce_window`."""

from pathlib import Path

from conformance.adapters import Capturing, Dialect, Framework, Options
from conformance.frameworks.jax import convolution, flax, idioms, padding, pooling, resizing
from conformance.frameworks.spellings import global_pools, without_tf32

_GRADIENT = """
def gradient(function, x, dy):
    y, backward = jax.vjp(function, x)
    return backward(dy.astype(y.dtype))[0]
"""


def _dialect(options: Options) -> Dialect:
    platform, _, number = options.device.partition(":")
    return Dialect(
        "import jax",
        environment=without_tf32(options) and {**without_tf32(options), "JAX_DEFAULT_MATMUL_PRECISION": "highest"},
        setup=f'jax.config.update("jax_default_device", jax.devices("{platform}")[{int(number or 0)}])',
        decorator="@jax.jit" if options.mode == "jit" else "",
        to_tensor="jax.device_put({x})",
        # NumPy does these casts, as JAX would compile each for every shape.
        to_bfloat16="jax.device_put(np.asarray({x}).astype(jax.numpy.bfloat16))",
        to_float32="jax.device_put(np.asarray({x}).astype('float32'))",
        gradient=_GRADIENT,
        idioms=idioms.IDIOMS,
    )


_CAPTURING = Capturing(
    ["jax", "jaxlib", "flax"],
    reads_attributes=True,
    opaque={"jax.export.deserialize": "the calls inside an exported function, which runs outside Python"},
    reductions=global_pools(["jax.numpy.mean"], ["jax.numpy.max"]),
    hooks=Path(__file__).with_name("capture_hooks.py"),
)

FRAMEWORK = Framework(
    "jax",
    [*pooling.APIS, *padding.APIS, *convolution.APIS, *flax.APIS, *resizing.APIS],
    _dialect,
    module="jax",
    conventions=("float32_product", "float32_reciprocal", "valid_fills_stride"),
    call_seconds=0.1,
    title="JAX",
    install="jax",
    install_gpu="'jax[cuda13]'",
    modes=("eager", "jit"),
    devices=("cpu", "cuda"),
    aliases={
        "lax": "jax.lax",
        "jnp": "jax.numpy",
        "linen": "flax.linen",
        "nnx": "flax.nnx",
        # These are the very functions of `linen`.
        **{
            f"{start}.{pool}": f"flax.linen.{pool}"
            for start in ("nnx", "flax.nnx")
            for pool in ("max_pool", "avg_pool")
        },
    },
    shorthands={"nn": "flax.linen"},
    constants=[
        symbol.name for symbol in (*pooling.COMPUTATIONS, *pooling.OTHER_COMPUTATIONS, flax.RNGS, *resizing.PRECISIONS)
    ],
    named_literals=resizing.NAMED_METHODS,
    environment={"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "JAX_TRACEBACK_FILTERING": "off"},
    driver=Path(__file__).with_name("driver.py"),
    model_hooks=Path(__file__).with_name("model_hooks.py"),
    capturing=_CAPTURING,
)
