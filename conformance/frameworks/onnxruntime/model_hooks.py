"""Hooks for `conformance compare`: a session as the target asks for it, and otherwise as users get it."""

from __future__ import annotations

from typing import Any

import onnxruntime

OPTIONS: dict[str, Any] = globals()["OPTIONS"]  # Given by the worker.


def load(model: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Its threads would otherwise spin while the other side runs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if OPTIONS["mode"] == "unoptimized":
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    on_gpu = {"device_id": int(OPTIONS["device"].partition(":")[2] or 0)}
    on_gpu.update({"use_tf32": 0} if OPTIONS["precision"] == "float32" else {})
    providers: list[Any] = [] if OPTIONS["device"] == "cpu" else [("CUDAExecutionProvider", on_gpu)]
    session = onnxruntime.InferenceSession(model, options, [*providers, "CPUExecutionProvider"])
    return lambda *arrays: session.run(None, {one.name: x for one, x in zip(session.get_inputs(), arrays)})
