"""`pytest --conformance cases/`. Pytest loads this into every run, so the work is imported only when asked for."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("conformance", "conformance of pooling, padding, convolution and resizing")
    group.addoption(
        "--conformance",
        action="store_true",
        help="Collect the case files among the given paths, as one test per case and target.",
    )
    group.addoption(
        "--conformance-target",
        action="append",
        default=[],
        metavar="TARGET",
        help="As `conformance run -t`; repeatable. Default: those in pyproject.toml, else every installed framework.",
    )
    group.addoption(
        "--conformance-baseline",
        metavar="FILE",
        help="Its differences are strict expected failures: one that is fixed, or changes, fails.",
    )
    group.addoption(
        "--conformance-timeout", type=float, default=60.0, metavar="S", help="Seconds that one call may take."
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("conformance") and not config.getoption("help"):
        from conformance.gate.pytest_items import Suite

        config.pluginmanager.register(Suite(config), "conformance-suite")
