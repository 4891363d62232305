"""`conformance run`"""

import re
from pathlib import Path

import click

from conformance.cli import options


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
    from conformance.cli.running import console, execute, require_comparisons
    from conformance.judge.run import Settings
    from conformance.render import terminal
    from conformance.runner.targets import choose_targets

    chosen, cases = choose_targets(targets), load_cases(paths, keyword)
    results = execute(cases, chosen, Settings(timeout, jobs), out, "run", shard)
    terminal.summary(results, console())
    click.echo(f"\nReport: {click.format_filename(out / 'index.html')}")
    if not chosen and not targets:
        click.echo(
            "Only the reference ran. To add a framework: pip install onnxruntime onnx; see `conformance doctor`."
        )
    require_comparisons(results, chosen)
    failed = (result for result in results.results if result.verdict not in ("match", "unsupported"))
    if any(strict or result.target == "reference" for result in failed):
        raise click.exceptions.Exit(1)
