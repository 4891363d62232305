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
    from conformance import __version__
    from conformance.programs import catalog
    from conformance.report.document import Block, Code, together
    from conformance.report.screen import show
    from conformance.workers.describe import health, route_lines
    from conformance.workers.targets import choose_targets
    from conformance.workers.together import side_by_side

    examined = side_by_side(health, choose_targets(targets))
    lines = [f"conformance {__version__}", *("\n    ".join(said) for _, said in examined)]
    for name, framework in catalog.frameworks().items():
        if not targets and not catalog.is_installed(framework):
            lines.append(f"{name}: not installed. Add it with: pip install {framework.install or framework.module}")
    blocks: list[Block] = [Code("\n".join(lines), "text")]
    if not targets:
        title = "Routes, for -t FRAMEWORK:route=ROUTE. Name one to start it."
        blocks.append(together(title, Code("\n".join(route_lines()), "text")))
    show(blocks)
    if not all(is_well for is_well, _ in examined):
        raise click.exceptions.Exit(3)
