"""MindSpore: `nn`, `ops` (functions and primitives) and `mint`."""

from pathlib import Path

from conformance.adapters import Capturing, Dialect, Framework, Options
from conformance.frameworks.mindspore import convolution, idioms, padding, pooling, resizing
from conformance.frameworks.spellings import global_pools, without_tf32

# The call is refused before it reaches a device, so it starts no thread ahead of a fork and leaves `set_device` open.
_WARM_UP = """\
import contextlib

# Under NumPy 2, the first call that is given an integer raises SystemError. This one takes the blame.
with contextlib.suppress(TypeError), contextlib.redirect_stderr(None):
    mindspore.ops.transpose(mindspore.Tensor(0), (0, None))
"""
_GRADIENT = """
def gradient(function, x, dy):
    return mindspore.ops.GradOperation(sens_param=True)(function)(x, dy)
"""


def _dialect(options: Options) -> Dialect:
    kind, _, number = options.device.partition(":")
    return Dialect(
        "import mindspore",
        warm_up=_WARM_UP,
        # MindSpore otherwise runs an operator that has no GPU kernel on the CPU, and says nothing.
        environment={} if kind == "cpu" else {"MS_DISABLE_KERNEL_BACKOFF": "1", **without_tf32(options)},
        setup='mindspore.set_device("CPU")' if kind == "cpu" else f'mindspore.set_device("GPU", {int(number or 0)})',
        # `set_context(mode=GRAPH_MODE)` compiles layers only, and would leave functions running eagerly.
        decorator="@mindspore.jit" if options.mode == "graph" else "",
        to_tensor="mindspore.Tensor({x})",
        to_shared_tensor="mindspore.Tensor.from_numpy({x})",
        to_numpy="{x}.asnumpy()",
        to_bfloat16="{x}.astype(mindspore.bfloat16)",
        to_float32="{x}.astype(mindspore.float32)",
        gradient=_GRADIENT,
        idioms=idioms.IDIOMS,
    )


_CAPTURING = Capturing(
    ["mindspore"],
    methods=["construct", "__call__"],
    neighbours=["mindspore.ops.functional", "mindspore.ops.operations"],
    opaque=dict.fromkeys(
        ["mindspore.nn.Cell.compile", "mindspore.common.api._JitExecutor.compile"],
        "the calls inside a compiled graph. Run the model once in PyNative mode, and without mindspore.jit",
    ),
    reductions=global_pools(["mindspore.ops.mean"], ["mindspore.ops.amax"]),
    hooks=Path(__file__).with_name("capture_hooks.py"),
)

_FAMILIES = (pooling, padding, convolution, resizing)

FRAMEWORK = Framework(
    "mindspore",
    # Most of `mint` runs on Ascend only, so it comes last.
    [*(api for one in _FAMILIES for api in one.APIS), *(api for one in _FAMILIES for api in one.MINT)],
    _dialect,
    module="mindspore",
    conventions=(
        "crop_last",
        "cubic_from_table",
        "divisor_mirrors_begin_padding",
        "doubled_length_ignores_scale",
        "float32_product",
        "integer_max_starts_at_zero",
        "length_in_float32",
        "lone_output_at_start",
        "lp_scales_to_kernel",
        "lp_without_abs",
        "max_pads_with_zero",
        "max_starts_at_float32_lowest",
        "nearest_halves_to_even",
        "nearest_ignores_centres",
        "output_padding_is_zeros",
        "same_length_is_copied",
        "same_shape_is_copied",
        "valid_fills_stride",
    ),
    call_seconds=0.02,
    title="MindSpore",
    install="mindspore",
    modes=("pynative", "graph"),
    devices=("cpu", "cuda"),
    aliases={
        "ms": "mindspore",
        "mindspore.mint.conv2d": "mindspore.mint.nn.functional.conv2d",
        "mindspore.ops.conv_transpose2d": "mindspore.mint.nn.functional.conv_transpose2d",
    },
    shorthands={
        "nn": "mindspore.nn",
        "ops": "mindspore.ops",
        "P": "mindspore.ops",
        "mint": "mindspore.mint",
        "F": "mindspore.mint.nn.functional",
    },
    constants=("mindspore.int32", "mindspore.int64", "mindspore.float16", "mindspore.float32"),
    environment={"GLOG_v": "4"},
    driver=Path(__file__).with_name("driver.py"),
    model_hooks=Path(__file__).with_name("model_hooks.py"),
    capturing=_CAPTURING,
    no_kernel=r"The kernel \w+ unregistered|Not found op \w+ on device \w+|\w+ only supports Ascend",
)
