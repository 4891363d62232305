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
    call_seconds=0.1,
    title="TVM",
    install="apache-tvm",
    install_gpu="'apache-tvm[cuda]'",
    modes=MODES,
    devices=("cpu", "cuda"),
    shorthands={"relax": "tvm.relax", "R.nn": "tvm.relax.op.nn", "R.image": "tvm.relax.op.image", "topi": "tvm.topi"},
    driver=Path(__file__).with_name("driver.py"),
)
