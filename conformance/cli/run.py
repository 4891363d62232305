"""`conformance run`."""

import re
from pathlib import Path

import click

from conformance.cli import options, printing
from conformance.results.records import PASSING
from conformance.results.store import REFERENCE


def _shard(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    parts = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise click.BadParameter(f'"{text}" is not I/N with I from 1 to N, such as 2/4')
    return int(parts[1]), int(parts[2])


@click.command("run", short_help="Run cases on the reference and the frameworks.")
@options.paths
@options.targets
@options.keyword
@options.out
@click.option("--strict", is_flag=True, help="Exit 1 on any verdict but match and unsupported.")
@click.option("--shard", callback=_shard, metavar="I/N", help="Run only part I of N, split by case id.")
@options.timeout
@options.jobs
def command(
    paths: tuple[Path, ...],
    targets: tuple[str, ...],
    keyword: str,
    out: Path,
    strict: bool,
    shard: tuple[int, int] | None,
    timeout: float,
    jobs: int | None,
) -> None:
    """Run the cases in each PATH, or the built-in ones, and report where the frameworks differ from the definition.

    \b
    Example:
      conformance run cases -t torch -t old=onnxruntime:python=.venv-old/bin/python
    """
    from conformance.casefile.load import load_cases
    from conformance.casefile.shards import selection_digest, shard_of
    from conformance.guides.run_tables import tables_of_run
    from conformance.judge.run import Settings, require_comparisons, run_cases
    from conformance.render import html, screen
    from conformance.results.changes import Invocation
    from conformance.results.recorder import preparing, recording
    from conformance.runner.targets import choose_targets

    with preparing(out):
        chosen, cases = choose_targets(targets), load_cases(paths, keyword)
    given = Invocation(list(map(str, paths)), list(targets))
    names, selection = [target.name for target in chosen], selection_digest(case.id for case in cases)
    if shard:
        part, parts = shard
        cases = [case for case in cases if shard_of(case.id, parts) == part]
    with (
        recording(out, "run", names, page=html.page, shard=shard, selection=selection, invocation=given) as recorder,
        screen.progress_bars() as advance,
    ):
        run_cases(cases, chosen, recorder, Settings(timeout, jobs, progress=advance))
        recorder.add(*tables_of_run(recorder.results))
    results = recorder.results
    printing.summary(results, out)
    if not chosen and not targets:
        click.echo(
            "Only the reference ran. To add a framework: pip install onnxruntime onnx; see `conformance doctor`."
        )
    require_comparisons(results, names, required={target.name for target in chosen if target.named})
    failed = (result for result in results.results if result.verdict not in PASSING)
    if any(strict or result.target == REFERENCE for result in failed):
        raise click.exceptions.Exit(1)
