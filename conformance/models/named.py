"""A model as the user names it: a file, code, or a live object. None of it is run here."""

import ast
import importlib.machinery
import os
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from conformance.core.errors import BadInput, suggestion
from conformance.models.inside.building import framework_of
from conformance.programs import catalog
from conformance.workers.pickling import pickled

ONNX = "onnxruntime"
"""The framework that ONNX's calls are declared under."""
_FILES = {".onnx": ONNX, ".keras": "tensorflow", ".pt2": "torch", ".tflite": "tensorflow", ".xml": ONNX}
_FORMS = f"A model is a file ({', '.join(_FILES)}), FILE.py:NAME or MODULE:NAME"
_CODE = re.compile(r"(?P<location>.+\.py|[^\W\d][\w.]*):(?P<name>[^\W\d][\w.]*)(\(\))?")
_BUILT_ON = {"torchvision": "torch", "timm": "torch", "transformers": "torch"}


@dataclass(frozen=True)
class NamedModel:
    label: str
    form: Literal["file", "code", "live"]
    location: str
    """A path, or a module's name."""
    name: str = ""
    framework: str = ""
    """For code it is a guess, which the worker corrects. Empty where there is none."""
    is_certain: bool = True
    """The code names no other framework."""

    @property
    def suffix(self) -> str:
        return Path(self.location).suffix.lower() if self.form == "file" else ""


def packages() -> dict[str, list[str]]:
    """The top-level packages of each framework whose models are code."""
    known = catalog.frameworks().values()
    return {one.name: list(one.capturing.packages) for one in known if one.capturing and one.model_hooks}


def named_model(given: object, folder: Path) -> NamedModel:
    """A live one is written to the folder."""
    if not isinstance(given, str | os.PathLike):
        return _live(given, folder)
    words = os.fsdecode(given).strip()
    path = Path(words).expanduser()
    if path.suffix.lower() in _FILES and (path.exists() or ":" not in path.name):
        return NamedModel(words, "file", _existing(path), framework=_FILES[path.suffix.lower()])
    if code := _CODE.fullmatch(words):
        location = code["location"]
        location = _existing(Path(location).expanduser()) if location.endswith(".py") else location
        return NamedModel(words, "code", location, code["name"], *_guessed(location, code["name"]))
    if path.suffix == ".py":
        raise BadInput(f"{words}: name the model in it, or the function that builds it, as in {words}:build")
    if path.suffix in (".yaml", ".yml"):
        raise BadInput(f"{words} is a case file, and not a model. Give it to `conformance run`")
    if path.suffix in (".pt", ".pth", ".safetensors", ".h5", ".ckpt", ".pdparams"):
        raise BadInput(f"{words}: write a function that builds the model and loads this file, and give FILE.py:NAME")
    raise BadInput(f'"{words}" names no model. {_FORMS}')


def _existing(path: Path) -> str:
    if not path.is_file():
        beside = [one.name for one in path.parent.glob(f"*{path.suffix}")]
        raise BadInput(f"there is no file {path}.{suggestion(path.name, beside)}")
    return str(path.absolute())


def _live(model: object, folder: Path) -> NamedModel:
    label, is_onnx = getattr(model, "__name__", type(model).__name__), type(model).__name__ == "ModelProto"
    if not (is_onnx or callable(model[0] if isinstance(model, tuple) and model else model)):
        raise BadInput(f"a {type(model).__name__} is no model. {_FORMS}, or a live one")
    try:
        content = model.SerializeToString() if is_onnx else pickled(model)  # type: ignore[attr-defined]
    except Exception as error:
        raise BadInput(f"{label} cannot be handed to a worker ({error}). Give FILE.py:NAME instead") from None
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".onnx" if is_onnx else ".pickle", delete=False) as file:
        file.write(content)
    if is_onnx:
        return NamedModel(label, "file", file.name, framework=ONNX)
    return NamedModel(label, "live", file.name, label, framework_of(model, packages()) or "")


def _guessed(location: str, name: str) -> tuple[str, bool]:
    """By the imports that the definition uses, else by the file's first. A right guess saves starting twice."""
    owners = {package: framework for framework, own in packages().items() for package in own} | _BUILT_ON
    if not location.endswith(".py"):
        spec = importlib.machinery.PathFinder.find_spec(location, [str(Path.cwd())])
        if spec is None or spec.origin is None:
            return owners.get(location.partition(".")[0], ""), True
        location = spec.origin
    with suppress(SyntaxError, ValueError, OSError, RecursionError):
        tree = ast.parse(Path(location).read_bytes())
        homes = _imported(tree)
        own = [node for node in tree.body if getattr(node, "name", None) == name]
        used = [homes.get(one.id) for node in own for one in ast.walk(node) if isinstance(one, ast.Name)]
        named = [owners[home] for home in (*used, *homes.values()) if home in owners]
        return next(iter(named), ""), len(set(named)) == 1
    return "", False


def _imported(tree: ast.Module) -> dict[str, str]:
    """The top-level package behind each name that an import binds."""
    return {
        (alias.asname or alias.name).partition(".")[0]: (getattr(node, "module", None) or alias.name).partition(".")[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
