"""A step that is one of our operators, as a case."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from conformance.capture.cases import logged_calls
from conformance.casefile.build import native_case
from conformance.casefile.case import Case, CaseInput
from conformance.core.dtypes import dtype_name
from conformance.core.errors import BadInput, InvalidCase
from conformance.importers.layer import Layer
from conformance.importers.listing import case_of
from conformance.judge.blame import UnreadableNode, node_call


class Calls:
    """Of one side. Each is read once."""

    def __init__(self, log: Path | None, opset: int | None) -> None:
        self._log, self._opset = log, opset
        self._logged: dict[str, Layer | None] = {}
        self._cases: dict[object, Case | None] = {}

    def case(self, step: Mapping[str, Any]) -> Case | None:
        """None for any other step, and for a call that no operator expresses."""
        if node := step.get("node"):
            key = repr([node[part] for part in ("op_type", "outputs", "attributes", "inputs")])
            if key not in self._cases:
                self._cases[key] = self._of_node(node)
            return self._cases[key]
        if not (name := step.get("logged")) or self._log is None:
            return None
        if name not in self._logged:
            self._logged |= logged_calls(self._log, self._logged)
        if (layer := self._logged.get(name)) and layer not in self._cases:
            self._cases[layer] = _valid(case_of(layer))
        return self._cases.get(layer)

    def _of_node(self, node: Mapping[str, Any]) -> Case | None:
        with suppress(UnreadableNode, BadInput, InvalidCase, KeyError, TypeError):
            inputs = {
                name: np.broadcast_to(np.zeros((), one["dtype"]), one["shape"]) if isinstance(one, dict) else one
                for name, one in node["inputs"].items()
            }
            call, operands = node_call({**node, "inputs": inputs})
            given = {name: CaseInput(array.shape, dtype_name(array)) for name, array in operands.items()}
            return _valid(native_case("layer", call, given.pop("x"), given, opset=self._opset))
        return None


def _valid(case: Case | None) -> Case | None:
    return case if case and case.operation and not case.invalid else None
