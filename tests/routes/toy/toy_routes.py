"""A plug-in with an exporter for the fake framework, and a runtime. Environment variables give them faults."""

from pathlib import Path

from conformance.adapters import Exporter, Runtime

HERE = Path(__file__).parent
EXPORTER = Exporter(
    "toy",
    HERE / "toy_exporter.py",
    framework="fake",
    title="the toy exporter",
    packages={"toy_exporter": "toy-exporter"},
    writes_onnx=True,
    batch=8,
)
RUNTIME = Runtime(
    "toyrun",
    HERE / "toy_runtime.py",
    title="the toy runtime",
    packages={"toy_runtime": "toy-runtime"},
    environment={"ORT_DISABLE_TELEMETRY": "1"},
)
ABSENT = Runtime("absent", HERE / "toy_absent.py", title="an absent runtime", packages={"absent_lib": "absent-lib"})
