"""`conformance run`."""

import re
from pathlib import Path

import click

from conformance.cli import options, printing
from conformance.results.records import PASSING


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
@options.gradients
@options.out
@click.option(
    "--against",
    default="",
    metavar="NAME",
    help="Hold the other targets to this one, and not to the reference. It is added if it is not listed.",
)
@click.option(
    "--strict",
    is_flag=True,
    help="Exit 1 on any verdict but match and unsupported; with --against, where a target does not give its answer.",
)
@click.option("--shard", callback=_shard, metavar="I/N", help="Run only part I of N, split by case id.")
@options.timeout
@options.jobs
def command(
    paths: tuple[Path, ...],
    targets: tuple[str, ...],
    keyword: str,
    gradients: bool,
    out: Path,
    against: str,
    strict: bool,
    shard: tuple[int, int] | None,
    timeout: float,
    jobs: int | None,
) -> None:
    """Run the cases in each PATH, or the built-in ones, and report where the frameworks differ from the definition.

    \b
    Example:
      conformance run cases -t torch -t old=onnxruntime:python=.venv-old/bin/python
      conformance run layers.yaml -t paddle --against torch
    """
    from conformance.casefile.load import load_cases
    from conformance.casefile.shards import selection_digest, shard_of
    from conformance.guides.run_tables import tables_of_run
    from conformance.judge.run import Settings, require_comparisons, run_cases
    from conformance.judge.yardstick import fails_against, require_pairs, with_yardstick
    from conformance.render import html, overview, screen
    from conformance.results.changes import Invocation
    from conformance.results.pairs import pair_records
    from conformance.results.recorder import preparing, recording
    from conformance.runner.targets import choose_targets

    with preparing(out):
        chosen = choose_targets(targets)
        if against:
            chosen, against = with_yardstick(chosen, against)
        cases = load_cases(paths, keyword, gradients=gradients)
    given = Invocation(list(map(str, paths)), list(targets), gradients=gradients)
    names, selection = [target.name for target in chosen], selection_digest(case.id for case in cases)
    if shard:
        part, parts = shard
        cases = [case for case in cases if shard_of(case.id, parts) == part]
    with (
        recording(
            out, "run", names, page=html.page, shard=shard, selection=selection, against=against, invocation=given
        ) as recorder,
        screen.progress_bars() as advance,
    ):
        run_cases(cases, chosen, recorder, Settings(timeout, jobs, progress=advance))
        recorder.add(*tables_of_run(recorder.results))
        if against:
            recorder.add(*pair_records(recorder.results, against))
    results, required = recorder.results, {target.name for target in chosen if target.named}
    printing.summary(results, out)
    if not chosen and not targets:
        click.echo(
            "Only the reference ran. To add a framework: pip install onnxruntime onnx; see `conformance doctor`."
        )
    require_comparisons(results, names, required)
    if against:
        require_pairs(results, against, required)
    differs = fails_against(results, against) if against else any(r.verdict not in PASSING for r in results.results)
    if overview.missed_expectations(results) or (strict and differs):
        raise click.exceptions.Exit(1)
