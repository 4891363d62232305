"""Answers the main process's requests about the one model that this worker holds."""

from __future__ import annotations

import faulthandler
import importlib.metadata
import os
import sys
import types
import warnings
from pathlib import Path
from typing import Any

from conformance.capture.inside.places import Places
from conformance.models.inside import code
from conformance.models.inside.converted import ConvertedModel, decorating
from conformance.models.inside.hooks import Hooks
from conformance.models.inside.runtime_files import LiteRtModel, OpenVinoModel
from conformance.models.inside.tracebacks import told

_TOOLS = ("numpy", "onnx", "onnxruntime", "onnxscript", "onnx_ir", "openvino", "tf2onnx", "paddle2onnx", "tvm")
_TOOLS += ("ai_edge_litert", "google", "h5py", "jaxlib", "route")  # type: ignore[assignment]
"""Their frames are no more the user's than a framework's are."""


class Server:
    def __init__(self, scope: dict[str, Any]) -> None:
        self._scope = scope
        self._model: Any = None
        self._places = Places(_TOOLS)

    def answer(self, request: str, stack_file: str, seconds: float, arguments: dict[str, Any]) -> dict[str, Any]:
        """A reply has `error` if the model failed. If the process dies or hangs, the `stack_file` says where."""
        with Path(stack_file).open("w") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            faulthandler.enable(file, all_threads=False)
            faulthandler.dump_traceback_later(seconds * 0.9, file=file)
            try:
                return dict((self._open if request == "open" else getattr(self._model, request))(**arguments))
            except code.OtherFramework as owner:
                return {"framework": str(owner)}
            except (Exception, SystemExit) as error:
                return {"error": told(error, self._places)}
            finally:
                faulthandler.cancel_dump_traceback_later()
                faulthandler.disable()

    def _open(self, **given: Any) -> dict[str, Any]:
        self._places = Places([*_TOOLS, *(package for own in given["packages"].values() for package in own)])
        os.chdir(given["directory"])
        sys.path[:0] = given["search_path"]
        sys.argv[1:] = []
        self._model = self._opened(given, _route(given["route"], given["config"]) if given["route"] else None)
        versions = {name: _version(name) for name in given["distributions"]}
        return {**self._model.describe(), "versions": versions}

    def _opened(self, given: dict[str, Any], route: Any) -> Any:
        kind, location = given["kind"], given["location"]
        if kind == "unknown":
            return code.build(given)
        if kind == "code":
            return code.CodeModel(given, self._places, self._scope)
        if kind == "converted":
            export = route.export if route else decorating(given["decorator"], self._scope)
            return ConvertedModel(given, self._places, self._scope, export)
        if kind == "litert":
            return LiteRtModel(location)
        if kind == "openvino":
            return OpenVinoModel(location, route)
        if kind == "definition":
            return importlib.import_module(given["defined_by"]).DefinedModel(location)
        load = route.load if route else Hooks(given["hooks"], given["options"]).load
        onnx_file = importlib.import_module("conformance.models.inside.onnx_file")
        return onnx_file.OnnxModel(location, load, given["declared"])


def _version(distribution: str) -> str:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return ""


def _route(path: str, config: dict[str, str]) -> Any:
    """A step's file, as a module: some exporters read a function's source back, and its globals from its module."""
    module = sys.modules["route"] = types.ModuleType("route")
    module.__file__ = path
    exec(compile(Path(path).read_text("utf-8"), path, "exec"), vars(module))
    getattr(module, "CONFIG", {}).update(config)
    return module
