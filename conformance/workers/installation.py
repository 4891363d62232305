"""What is known of a target's installed version. That is enough to plan and print its programs, without running any."""

from functools import cached_property
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.framework import Dialect
from conformance.programs import exported
from conformance.programs.printer import Printer
from conformance.workers.replies import Request
from conformance.workers.targets import Target


class Installation:
    """A `Session` fills it in as it starts, and `recorded.installation_of` from a stored run."""

    dialect: Dialect
    signatures: dict[str, dict[str, Any] | None]
    """An entry for each API that the installed version has; None where its signature cannot be read."""

    def __init__(self, target: Target) -> None:
        self.target, self.framework = target, target.framework
        self.options = target.options
        """With the opset filled in, once that is known."""

    @cached_property
    def printer(self) -> Printer:
        return Printer(self.framework, self.dialect)

    @property
    def apis(self) -> list[Api]:
        """The declared APIs that the installed version has."""
        return [api for api in self.framework.apis if api.name in self.signatures]

    @property
    def controls_memory(self) -> bool:
        """Whether a request's `guard` and `litter` can reach the kernel."""
        return self.target.exporter is None

    def open_axes(self, request: Request) -> list[list[int]] | None:
        """For each input of the request's exported model. None for a model of fixed sizes."""
        if request.program.meaning is None or not (request.exported_at or self.target.exports == "open"):
            return None
        axes = exported.open_axes(request.program, request.operands["x"].shape)
        return [axes for _ in exported.input_names(request.program)]
