"""`conformance baseline`."""

from collections import Counter
from pathlib import Path

import click

from conformance.cli import gating, options
from conformance.core.errors import RunError


@click.command("baseline", short_help="Record how the frameworks behave today, for `check`.")
@options.paths
@gating.baseline
@options.targets
@options.timeout
@options.jobs
def command(paths: tuple[Path, ...], file: Path, targets: tuple[str, ...], timeout: float, jobs: int | None) -> None:
    """Run the cases in each PATH, or the built-in ones, and write what the frameworks do to a file for `check`.

    Run it again to accept a change: reasons that you have added stay, and so does every line that has not changed.

    \b
    Example:
      conformance baseline layers.yaml --baseline baseline.toml -t onnxruntime
    """
    from conformance.casefile.load import load_cases
    from conformance.cli.running import console, execute
    from conformance.gate import compare
    from conformance.gate.baseline import baseline_of
    from conformance.gate.baseline_file import baseline_text, read_baseline
    from conformance.gate.repeats import repeated
    from conformance.judge.run import Settings
    from conformance.render import text
    from conformance.results.files import replace_atomically
    from conformance.runner.targets import choose_targets

    # An empty file is what `mktemp` or `touch` leaves, and holds nothing to lose.
    old = read_baseline(file) if file.is_file() and file.stat().st_size else None
    chosen, cases, screen = choose_targets(targets), load_cases(paths), console()
    if not chosen and not targets:
        raise RunError("no framework is installed, so there is nothing to record. See `conformance doctor`")
    settings = Settings(timeout, jobs, findings=False)
    results = execute(cases, chosen, settings, None, "baseline")
    if missed := compare.missed_expectations(results.results):
        for change in missed:
            screen.print(text.line(f"{change.case}: {change.new}"))
        screen.print("The baseline was not written: mend each case's `expect` first.")
        raise click.exceptions.Exit(1)
    compare.require_compared(results)
    new = baseline_of(results)
    doubtful = compare.doubtful(old, new)
    gating.announce_repeats(len(doubtful))
    stored = compare.updated(old, new, repeated(doubtful, cases, chosen, settings))
    if stored != old:
        replace_atomically(file, baseline_text(stored))
    for name, environment in stored.targets.items():
        verdicts = Counter(entry.verdict for key, entry in stored.entries() if key[0] == name)
        counts = ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.most_common())
        screen.print(text.line(f"{name} {environment.version}: {counts}"))
    for name in sorted(old.targets.keys() - stored.targets.keys() if old else ()):
        screen.print(text.line(f"{name} was not run, and is no longer in the baseline."))
    screen.print(
        text.line(f"{'Unchanged' if stored == old else 'Updated' if old else 'Written'}: {file}"), soft_wrap=True
    )
