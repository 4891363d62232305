"""PyTorch: `torch.nn.functional` and `torch.nn`."""

import re
from pathlib import Path

from conformance.adapters import Capturing, Dialect, Framework, Options, Quantizing
from conformance.frameworks.spellings import global_pools, without_tf32
from conformance.frameworks.torch import convolution, idioms, padding, pooling, resizing

_IN_TORCH = (
    *("max_pool1d", "max_pool2d", "max_pool3d", "max_pool1d_with_indices"),
    *("avg_pool1d", "adaptive_avg_pool1d", "adaptive_max_pool1d"),
    *(f"{name}{n}d" for name in ("conv", "conv_transpose") for n in (1, 2, 3)),
)
"""The functions that the top-level module has too."""
_GRADIENT = """
def gradient(function, x, dy):
    x = x.detach().requires_grad_()
    y = function(x)
    return torch.autograd.grad((y * dy).sum(), x)[0]
"""
"""Given `dy` as an argument, `grad` imports SymPy, which would cost every fresh child 0.4 s."""


# Only tensors of four and five axes have such a format.
_CHANNELS_LAST = (
    ".to(memory_format={{4: torch.channels_last, 5: torch.channels_last_3d}}.get({x}.ndim, torch.contiguous_format))"
)


_QUANTIZING = Quantizing(
    "torch.quantize_per_tensor({x}, {scale}, {zero_point}, torch.q{dtype})",
    dequantize="{x}.dequantize()",
    no_kernel=(
        r"Could not run '\S+' with arguments from the 'Quantized\w+' backend|cannot call qscheme on \w+"
        r"|promoteTypes with quantized numbers is not handled"
    ),
)


def _dialect(options: Options) -> Dialect:
    on_cpu = options.device == "cpu"
    moves = ["" if on_cpu else f".to({options.device!r})", _CHANNELS_LAST if options.mode == "channels_last" else ""]
    return Dialect(
        "import torch",
        to_tensor="torch.from_numpy({x})" + "".join(moves),
        to_numpy="{x}.numpy(force=True)",
        environment=without_tf32(options),
        to_bfloat16="{x}.bfloat16()",
        to_float32="{x}.float()",
        gradient=_GRADIENT,
        setup=options.engine and f"torch.backends.quantized.engine = {options.engine!r}",
        quantizing=_QUANTIZING,
        idioms={**idioms.IDIOMS, "channels_last": "{x}" + _CHANNELS_LAST.replace("{x}.ndim", "x.ndim")},
    )


_APIS = [*pooling.APIS, *padding.APIS, *convolution.APIS, *resizing.APIS]


def _aliases() -> dict[str, str]:
    """The operators that `torch.nn.functional` hands its arguments to, and the modules that define the layers."""
    aliases = {
        f"torch.nn.modules{module}": "torch.nn" for module in ("", ".pooling", ".padding", ".conv", ".upsampling")
    }
    functions = (api.name for api in _APIS if api.name.startswith("torch.nn.functional."))
    for function in functions:
        name = function.rpartition(".")[2]
        # The operator of an adaptive max always gives the indices too.
        same = f"{function}_with_indices" if re.fullmatch(r"adaptive_max_pool\dd", name) else function
        if name in _IN_TORCH:
            aliases[f"torch.{name}"] = same
        if not re.fullmatch(
            r"lp_pool\dd|max_unpool\dd|interpolate|upsample\w*|adaptive_max_pool\dd_with_indices", name
        ):
            aliases |= {f"torch.ops.aten.{name}{overload}": same for overload in ("", ".default")}
    return aliases


_QUANTIZED_LAYERS = ("quantized", "quantized.dynamic", "intrinsic.quantized")
_CAPTURING = Capturing(
    ["torch"],
    methods=["forward"],
    reads_attributes=True,
    neighbours=[*(f"torch.ao.nn.{part}" for part in _QUANTIZED_LAYERS), "torchvision.ops"],
    opaque={
        "torch._C.ScriptMethod.__call__": "the calls inside TorchScript, which runs outside Python",
        "torch._C.ScriptFunction.__call__": "the calls inside TorchScript, which runs outside Python",
        "torch.export.load": "the calls inside an exported program that is loaded from a file",
        **{f"torch.ao.nn.quantized.functional.conv{n}d": "a quantised convolution" for n in (1, 2, 3)},
    },
    compilers=["torch._dynamo"],
    untouched=["torch.ops."],
    reductions=global_pools(["torch.mean", "torch.Tensor.mean"], ["torch.amax", "torch.Tensor.amax"]),
    hooks=Path(__file__).with_name("capture_hooks.py"),
)

FRAMEWORK = Framework(
    "torch",
    _APIS,
    _dialect,
    module="torch",
    conventions=(
        "antialias_repeats_first_row",
        "antialias_shifts_corners",
        "crop_last",
        "doubled_length_ignores_scale",
        "fill_through_double",
        "float32_product",
        "integer_halves_round_up",
        "lp_scales_to_kernel",
        "lp_without_abs",
        "same_length_is_copied",
        "same_shape_is_copied",
    ),
    title="PyTorch",
    install="torch",
    modes=("eager", "channels_last"),
    devices=("cpu", "cuda"),
    engines=("x86", "fbgemm", "onednn", "qnnpack"),
    aliases=_aliases(),
    shorthands={"F": "torch.nn.functional", "functional": "torch.nn.functional", "nn": "torch.nn"},
    driver=Path(__file__).with_name("driver.py"),
    model_hooks=Path(__file__).with_name("model_hooks.py"),
    capturing=_CAPTURING,
)
