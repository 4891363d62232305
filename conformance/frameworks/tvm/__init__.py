"""Apache TVM: each call is compiled for its input, and run on NumPy arrays."""

from pathlib import Path

from conformance.adapters import Framework
from conformance.frameworks.tvm import convolution, relax, resizing, topi
from conformance.frameworks.tvm.dialect import MODES, dialect

FRAMEWORK = Framework(
    "tvm",
    [*relax.APIS, *topi.APIS, *convolution.APIS, *resizing.APIS],
    dialect,
    module="tvm",
    conventions=(
        "crop_last",
        "fill_through_double",
        "float32_product",
        "integers_truncated",
        "length_rounds_to_nearest",
        "nearest_halves_to_even",
        "same_crops_as_forward",
        "same_ignores_stride",
        "same_stops_short",
    ),
    call_seconds=0.1,
    title="TVM",
    install="apache-tvm",
    install_gpu="'apache-tvm[cuda]'",
    modes=MODES,
    devices=("cpu", "cuda"),
    shorthands={"relax": "tvm.relax", "R.nn": "tvm.relax.op.nn", "R.image": "tvm.relax.op.image", "topi": "tvm.topi"},
    driver=Path(__file__).with_name("driver.py"),
)
