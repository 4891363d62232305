"""`conformance doctor`."""

import click

from conformance.cli import options


@click.command("doctor", short_help="Show each framework's version, devices and faults.")
@options.targets
def command(targets: tuple[str, ...]) -> None:
    """Start each framework and show its version, devices and faults, or how to install it.

    Without -t, it also lists the routes, with what each lacks.

    Exits 3 if one that is installed or named cannot start.

    \b
    Example:
      conformance doctor -t paddle:python=.venv-old/bin/python
    """
    from concurrent.futures import ThreadPoolExecutor

    from conformance import __version__
    from conformance.core.machine import cores
    from conformance.lowering import catalog
    from conformance.render.text import visible
    from conformance.runner.describe import health, route_lines
    from conformance.runner.targets import choose_targets

    chosen = choose_targets(targets)
    click.echo(f"conformance {__version__}")
    all_well = True
    with ThreadPoolExecutor(cores()) as pool:
        for well, lines in pool.map(health, chosen):
            click.echo(visible("\n    ".join(lines)))
            all_well &= well
    for name, framework in catalog.frameworks().items():
        if not targets and not catalog.is_installed(framework):
            click.echo(f"{name}: not installed. Add it with: pip install {framework.install or framework.module}")
    if not targets:
        click.echo("\nRoutes, for -t FRAMEWORK:route=ROUTE. Name one to start it.")
        click.echo(visible("\n".join(route_lines())))
    if not all_well:
        raise click.exceptions.Exit(3)
