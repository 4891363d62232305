"""`conformance run`."""

import re
from pathlib import Path

import click

from conformance.cli import options, printing


def _shard(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    parts = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise click.BadParameter(f'"{text}" is not I/N with I from 1 to N, such as 2/4')
    return int(parts[1]), int(parts[2])


@click.command("run", short_help="Run cases on frameworks or exporters, and say what differs.")
@options.paths
@options.targets
@click.option(
    "-k", "keywords", multiple=True, metavar="TEXT", help="Only cases whose id or a tag holds TEXT. Repeat it for more."
)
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
    help="Exit 1 on any verdict but match and unsupported; with --against, where a target does not give its answer "
    "or could not be compared. So does a file's left_out.",
)
@click.option("--shard", callback=_shard, metavar="I/N", help="Run only part I of N, split by case id.")
@options.timeout
@options.jobs
def command(
    paths: tuple[Path, ...],
    targets: tuple[str, ...],
    keywords: tuple[str, ...],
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
    from conformance.api.runs import passes, recorded_run, require_values
    from conformance.judge.run import Settings
    from conformance.report import screen

    with screen.progress_bars() as advance:
        settings = Settings(timeout, jobs, progress=advance)
        results, required = recorded_run(
            paths,
            targets,
            against=against,
            keywords=keywords,
            gradients=gradients,
            out=out,
            settings=settings,
            shard=shard,
        )
    printing.summary(results, out)
    if not results.target_names and not targets:
        click.echo(
            "Only the reference ran. To add a framework: pip install onnxruntime onnx; see `conformance doctor`."
        )
    require_values(results, required)
    if not passes(results, strict=strict):
        raise click.exceptions.Exit(1)
