"""PaddlePaddle, in dynamic mode."""

from pathlib import Path

from conformance.adapters import Capturing, Dialect, Framework, Options
from conformance.frameworks.paddle import convolution, idioms, padding, pooling, resizing
from conformance.frameworks.spellings import global_pools, without_tf32

_APIS = [*pooling.FUNCTIONS, padding.PAD, *pooling.LAYERS, *padding.OTHERS, *convolution.APIS]
_APIS += [*resizing.APIS, pooling.REMOVED]
_GRADIENT = """
def gradient(function, x, dy):
    x = x.detach()
    x.stop_gradient = False
    y = function(x)
    return paddle.grad(y, x, dy.astype(y.dtype))[0]
"""


def _dialect(options: Options) -> Dialect:
    return Dialect(
        "import paddle",
        # Paddle otherwise runs an operator that has no GPU kernel on the CPU, and copies the result back.
        environment={}
        if options.device == "cpu"
        else {"FLAGS_enable_api_kernel_fallback": "0", **without_tf32(options)},
        setup=f"paddle.set_device({options.device.replace('cuda', 'gpu')!r})",
        to_tensor="paddle.to_tensor({x})",
        to_shared_tensor="paddle.from_dlpack({x})",
        to_numpy="{x}.numpy()",
        gradient=_GRADIENT,
        idioms=idioms.IDIOMS,
    )


_CAPTURING = Capturing(
    ["paddle"],
    methods=["forward"],
    other_settings=["ksize"],
    neighbours=["paddle.vision.ops"],
    opaque={"paddle.jit.load": "the calls inside a saved program, which runs outside Python"},
    reductions=global_pools(["paddle.mean", "paddle.Tensor.mean"], ["paddle.max", "paddle.amax", "paddle.Tensor.max"]),
    hooks=Path(__file__).with_name("capture_hooks.py"),
)

FRAMEWORK = Framework(
    "paddle",
    _APIS,
    _dialect,
    module="paddle",
    conventions=(
        "antialias_shifts_corners",
        "ceil_divides_by_kernel",
        "ceil_keeps_empty_window",
        "crop_last",
        "divisor_mirrors_begin_padding",
        "divisor_rescales_average",
        "fill_through_double",
        "float32_product",
        "integer_halves_round_up",
        "integer_weights",
        "integers_truncated",
        "lone_output_at_start",
        "lone_output_before_start",
        "lp_without_abs",
        "max_starts_at_float32_lowest",
        "oversized_kernel_pools",
        "recomputes_as_channels_first",
        "same_crops_as_forward",
        "same_drops_dilation",
        "same_rounds_up",
        "same_shape_is_copied",
        "same_stops_short",
    ),
    title="Paddle",
    install="paddlepaddle",
    install_gpu="paddlepaddle-gpu",
    devices=("cpu", "cuda"),
    aliases={
        "paddle.adaptive_avg_pool1d": "paddle.nn.functional.adaptive_avg_pool1d",
        **{f"paddle.conv{n}d": f"paddle.nn.functional.conv{n}d" for n in (1, 2, 3)},
        **{f"paddle.nn.MaxUnpool{n}d": f"paddle.nn.MaxUnPool{n}D" for n in (1, 2, 3)},
        "paddle.fluid.layers.nn": "paddle.fluid.layers",
        **{f"{api.name[:-1]}d": api.name for api in _APIS if api.name.endswith("D")},
    },
    shorthands={
        "F": "paddle.nn.functional",
        "functional": "paddle.nn.functional",
        "nn": "paddle.nn",
        "fluid": "paddle.fluid",
        "layers": "paddle.fluid.layers",
    },
    environment={"GLOG_minloglevel": "2", "FLAGS_allocator_strategy": "auto_growth", "PYTHONWARNINGS": "ignore"},
    driver=Path(__file__).with_name("driver.py"),
    model_hooks=Path(__file__).with_name("model_hooks.py"),
    capturing=_CAPTURING,
)
