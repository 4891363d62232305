"""`conformance.mapping`."""

from collections.abc import Sequence

from msgspec.structs import asdict

from conformance.api import arguments
from conformance.guides import builder, formats
from conformance.guides.records import Page
from conformance.report import text, web
from conformance.workers.supervisor import DEFAULT_TIMEOUT


class Mapping(Page, frozen=True, kw_only=True):
    """The page that `conformance map` prints, with the fields of its JSON form: `rows`, `summary`, `advice`, ..."""

    def __repr__(self) -> str:
        unverified = "" if self.verified else ", unverified"
        return f"<Mapping {self.source} to {self.target}: {text.counted(len(self.rows), 'row')}{unverified}>"

    def __str__(self) -> str:
        return formats.content(self, "terminal").rstrip()

    def _repr_html_(self) -> str:
        return web.for_notebook(formats.blocks_of(self))


def mapping(
    source: str, target: str, *, targets: str | Sequence[str] = (), timeout: float = DEFAULT_TIMEOUT
) -> Mapping:
    """Measures how two APIs differ, such as `torch.nn.AvgPool2d` and `paddle.nn.AvgPool2D`, and says what to write.

    `targets` choose the two frameworks' interpreters and modes, and are spelt as for `-t`.
    """
    names = str(source), str(target)
    with arguments.as_a_library(timeout) as seconds:
        return Mapping(**asdict(builder.mapping(*names, targets=arguments.words(targets), timeout=seconds)))
