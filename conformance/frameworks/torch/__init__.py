"""PyTorch: `torch.nn.functional` and `torch.nn`."""

from pathlib import Path

from conformance.adapters import Dialect, Framework, Options
from conformance.frameworks.torch import idioms, padding, pooling


def _dialect(options: Options) -> Dialect:
    on_cpu = options.device == "cpu"
    return Dialect(
        "import torch",
        to_tensor="torch.from_numpy({x})" + ("" if on_cpu else f".to({options.device!r})"),
        to_numpy="{x}.numpy()" if on_cpu else "{x}.cpu().numpy()",
        to_bfloat16="{x}.bfloat16()",
        to_float32="{x}.float()",
        idioms=idioms.IDIOMS,
    )


FRAMEWORK = Framework(
    "torch",
    [*pooling.APIS, *padding.APIS],
    _dialect,
    module="torch",
    title="PyTorch",
    install="torch",
    devices=("cpu", "cuda"),
    shorthands={"F": "torch.nn.functional", "functional": "torch.nn.functional", "nn": "torch.nn"},
    driver=Path(__file__).with_name("driver.py"),
)
