"""A program that is written out as a layer or a graph, in parts, so that a module can share and rename them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from textwrap import TextWrapper

from conformance.operators.recipes.pieces import Glue
from conformance.programs.printer import block
from conformance.programs.program import LAYER, Program
from conformance.programs.scripts import paragraphs
from conformance.report import text

BUILDER, LOADER = "ported_layer", "load_weights"
_COMMENT = TextWrapper(114, "# ", "#   ", break_long_words=False, break_on_hyphens=False)
_WITHIN_NUMBERS = re.compile(r"(?<=[\d\]],) (?=[\d\[])")


@dataclass(frozen=True, kw_only=True)
class Written:
    header: str
    """What comes before any definition. It replaces the dialect's imports."""
    imports: tuple[str, ...] = ()
    """Of further packages."""
    shared: tuple[str, ...] = ()
    """Definitions that several layers can use."""
    subclass: str = ""
    """A class statement from its opening bracket on. The builder then returns an instance."""
    parameters: str = ""
    body: tuple[str, ...] = ()
    """Of the builder."""
    loader: str = ""
    """The function that gives the layer its weights, from its opening bracket on."""
    building: str
    """The expression with which `ported` gets its `layer`. An exporter's route evaluates it before it traces."""
    use: str
    """The expression that `ported` returns."""
    steps: tuple[str, ...]
    """The statements that matter, for a table's cell."""
    notes: tuple[str, ...] = ()

    def builder(self, name: str, comments: Sequence[str] = ()) -> list[str]:
        """The function of that name that builds the layer, after its class if it has one."""
        made = class_name(name)
        body = [*commented(comments), *([f"return {made}()"] if self.subclass else self.body)]
        function = f"def {name}({self.parameters}):\n{block(body)}"
        return [f"class {made}{self.subclass}", function] if self.subclass else [function]

    def definitions(self, comments: Sequence[str] = ()) -> str:
        """All but the header, under the standard names."""
        loader = [f"def {LOADER}{self.loader}"] if self.loader else []
        return paragraphs(["\n".join(self.imports), *self.shared, *self.builder(BUILDER, comments), *loader])

    def runnable(self, program: Program, comments: Sequence[str] = ()) -> Program:
        """A program that computes what `program` does by using these definitions."""
        steps = (
            Glue("source", {"source": self.building}, into=LAYER),
            Glue("source", {"source": self.use}, into=", ".join(program.outputs)),
        )
        indexed = 1 if program.has_indices else None
        return Program(
            program.api,
            steps,
            program.meaning,
            indexed_step=indexed,
            preamble=self.definitions(comments),
            stands_for=program,
        )


def class_name(builder: str) -> str:
    return "".join(word.capitalize() for word in builder.split("_"))


def commented(sentences: Iterable[str]) -> list[str]:
    """They may quote a user: nothing in them can end the comment."""
    unbroken = (_WITHIN_NUMBERS.sub("\N{NO-BREAK SPACE}", text.line(sentence)) for sentence in sentences)
    return [line.replace("\N{NO-BREAK SPACE}", " ") for sentence in unbroken for line in _COMMENT.wrap(sentence)]
