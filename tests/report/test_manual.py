"""The manual's pages on reports and on the results file, typed in from top to bottom."""

import re
import shlex

from fakes.harness import ROOT, conformance

REPORTS, RESULTS = ((ROOT / "docs" / name).read_text() for name in ("reports.md", "results.md"))


def block(language, page):
    return re.search(rf"```{language}\n(.*?)```", page, re.S)[1]


def test_the_commands_and_the_script_print_what_the_pages_show(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "layers.yaml").write_text(block("yaml", REPORTS))
    for commands, shown in re.findall(r"```sh\n(.*?)```\n\n(?:```text\n(.*?)```)?", REPORTS, re.S):
        for command in commands.splitlines():
            done = conformance(*shlex.split(command)[1:], cwd=tmp_path)
            assert done.returncode == 0, done.stderr
        for piece in shown.split("..."):
            assert " ".join(piece.split()) in " ".join(done.stdout.split())
    assert (tmp_path / "report.html").read_text().lower().startswith("<!doctype html>")
    assert "differs from torch" in (tmp_path / "summary.md").read_text()
    assert "<testsuite" in (tmp_path / "junit.xml").read_text()

    exec(block("python", RESULTS), {})
    assert capsys.readouterr().out == block("text", RESULTS)
