"""The JUnit and Markdown files that CI systems read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from conformance.core.errors import RunError
from conformance.report import junit, text
from conformance.report.document import Block, Heading, quoted
from conformance.report.junit import JunitTest
from conformance.report.markdown import as_markdown
from conformance.report.web import as_html
from conformance.results.files import replace_atomically
from conformance.results.ownership import require_our_folder
from conformance.results.store import Results


def write_for_ci(out: Path, junit_xml: str, summary: Sequence[Block]) -> None:
    markdown = as_markdown(summary)
    replace_atomically(out / "junit.xml", junit_xml)
    replace_atomically(out / "summary.md", markdown)
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(step_summary).open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"\n{markdown}")


@contextmanager
def failure_reported(out: Path, what: str = "gate") -> Iterator[None]:
    """If the block fails, each report that it has not written says why. The earlier ones must be withdrawn by then."""
    require_our_folder(out, ["junit.xml", "summary.md"])
    try:
        yield
    except BaseException as error:
        why = text.line(str(error), 1000) or ("interrupted" if isinstance(error, KeyboardInterrupt) else "it failed")
        notice: list[Block] = [Heading(f"The {what} did not finish", 1), quoted(f"Nothing was shown to pass: {why}")]
        test = JunitTest("conformance", f"the {what} has run", "error", kind="unfinished", message=why)
        reports = {"junit.xml": junit.document(Results(), [test]), "summary.md": as_markdown(notice)}
        for name, content in (reports | {"index.html": as_html(notice)}).items():
            with suppress(RunError, OSError):
                if out.is_dir() and not (out / name).exists():
                    replace_atomically(out / name, content)
        raise
