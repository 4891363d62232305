"""`conformance bench`."""

import click

_SECONDS = 0.4


@click.command("bench", short_help="Time the reference kernels beside the frameworks.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True, help="Where to run.")
@click.option(
    "-t",
    "--target",
    "targets",
    multiple=True,
    metavar="[NAME=]FRAMEWORK[:KEY=VALUE,...]",
    help="A peer; repeatable. Default: those installed of onnxruntime, tensorflow:mode=onednn, torch and "
    "jax:mode=jit; on cuda, the last two.",
)
@click.option("-k", "words", metavar="TEXT", default="", help="Only the workloads whose name or family holds this.")
@click.option("--seed", type=int, help="Draw each workload's shape at random, from this seed.")
def command(device: str, targets: tuple[str, ...], words: str, seed: int | None) -> None:
    """Time the reference kernels beside the frameworks, on every operator, forward and backward.

    Every answer is checked, and one that differs makes the exit code 1. Each target gets the same number of threads:
    one for each core, or NUMBA_NUM_THREADS. Use an idle machine.

    \b
    Example:
      conformance bench -t onnxruntime -t torch -k depthwise --seed 1
    """
    from rich.console import Console
    from rich.text import Text

    from conformance.bench.run import benchmark, choose_peers
    from conformance.bench.table import document
    from conformance.bench.workloads import workloads
    from conformance.report.markdown import as_markdown
    from conformance.report.text import line

    peers = choose_peers(targets, device)
    chosen = [one for one in workloads(device, seed) if words.lower() in f"{one.family}: {one.name}".lower()]
    if not chosen:
        raise click.BadParameter(f'no workload has "{line(words)}" in its name or family', param_hint="-k")
    with Console(stderr=True).status("starting", refresh_per_second=1) as status:
        result = benchmark(chosen, peers, device, _SECONDS, lambda now: status.update(Text(line(now))))
    click.echo(as_markdown(document(result, device)), nl=False)
    for name, workload in result.disagreements:
        click.echo(
            line(f"{name} differs from the CPU reference on {workload.name}, {workload.operation.layout}"), err=True
        )
    if result.disagreements:
        raise click.exceptions.Exit(1)
