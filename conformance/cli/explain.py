"""`conformance explain`."""

from pathlib import Path

import click

from conformance.cli import options


def _only_one(context: click.Context, parameter: click.Parameter, keywords: tuple[str, ...]) -> str:
    """Click would silently keep the last."""
    if len(keywords) > 1:
        raise click.UsageError("explain shows one case. Give -k once.")
    return keywords[0]


@click.command("explain", short_help="Show one case in full, with a script for each fault.")
@options.paths
@click.option(
    "-k",
    "keyword",
    required=True,
    multiple=True,
    callback=_only_one,
    metavar="TEXT",
    help="The case's id, or a part of it or of a tag.",
)
@options.targets
@options.timeout
@options.jobs
def command(paths: tuple[Path, ...], keyword: str, targets: tuple[str, ...], timeout: float, jobs: int | None) -> None:
    """Run one case from PATH, or a built-in one, and show its input, every answer, and the cause of each difference.

    \b
    Example:
      conformance explain cases.yaml -k resnet-stem -t torch -t paddle
    """
    from conformance.casefile.fills import operands_of
    from conformance.casefile.load import load_files
    from conformance.casefile.spelling import case_record
    from conformance.core.problem import Output
    from conformance.judge.expectations import reference_result
    from conformance.judge.explain import explain
    from conformance.operators import OPERANDS
    from conformance.report import coverage, explanation, text
    from conformance.report.screen import show
    from conformance.results.tensors import tensor
    from conformance.workers.targets import choose_targets

    chosen, (cases, left_out) = choose_targets(targets), load_files(paths, keyword)
    for line in coverage.left_out_lines(left_out):
        click.echo(text.line(line), err=True)
    case = next((case for case in cases if case.id == keyword), cases[0])
    if case.id != keyword and len(cases) > 1:
        others = text.listed(text.line(other.id) for other in cases[1:])
        click.echo(f"{len(cases):,} cases match; this is the first. The others: {others}", err=True)
    reference, explained = reference_result(case), explain(case, chosen, timeout, jobs)
    operands = {
        OPERANDS[name].key if name in OPERANDS else "input": tensor(Output(array))
        for name, array in operands_of(case).items()
    }
    show(explanation.document(case_record(case), operands, reference, explained))
    if reference.verdict != "match":
        raise click.exceptions.Exit(1)
