"""What a target is: its versions and the signatures of its APIs, as records and as the lines that `doctor` prints."""

import ast
import contextlib
import platform
from functools import cache
from pathlib import Path

import numpy as np

from conformance import __version__
from conformance.adapters.api import Api
from conformance.adapters.call import literal
from conformance.core.errors import RunError
from conformance.core.param import REQUIRED
from conformance.programs import catalog
from conformance.programs.routes import lacking, routes_of
from conformance.results.records import ParameterRecord, Signature, TargetRecord
from conformance.workers import targets
from conformance.workers.session import Session
from conformance.workers.starting import session_for


@cache
def cpu_name() -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return f"{line.partition(':')[2].strip()} ({platform.machine()})"
    return platform.processor() or platform.machine()


def reference_record() -> TargetRecord:
    return TargetRecord(
        name="reference",
        framework="reference",
        version=__version__,
        device="cpu",
        mode="eager",
        numpy=np.__version__,
        cpu=cpu_name(),
        python=platform.python_version(),
    )


def target_record(session: Session) -> TargetRecord:
    facts, options = session.facts, session.options
    return TargetRecord(
        name=session.target.name,
        framework=session.framework.name,
        version=facts["version"],
        device=options.device,
        mode=options.mode,
        numpy=facts["numpy"],
        cpu=cpu_name(),
        python=facts["python"],
        opset=options.opset,
        faults=facts["faults"],
        lacks=[api.name for api in session.framework.apis if api.name not in session.signatures],
        route=session.target.route.name if session.target.route else "",
        packages=facts.get("packages", {}),
        settings={
            **session.dialect.environment,
            **facts["settings"],
            **({"engine": options.engine} if options.engine else {}),
        },
        sizes=session.target.exports,
        spelling=session.target.without_interpreters.spelling,
    )


def declared_parameters(api: Api) -> list[ParameterRecord]:
    return [
        ParameterRecord(
            name, None if kind.default is REQUIRED else literal(kind.default), kind.keyword_only, "documented"
        )
        for name, kind in api.parameters.items()
        if not kind.removed
    ]


def signature_record(session: Session, api: Api) -> Signature:
    """From the installed version where it can be read, and otherwise from the declaration."""
    declared, live = declared_parameters(api), session.signatures[api.name]
    if live is None:
        return Signature(session.target.name, api.name, declared)
    documented = {parameter.name: parameter for parameter in declared}
    parameters, drift = [], []
    for entry in live["parameters"]:
        name, default = entry["name"], entry["default"]
        ours = documented.get(name)
        origin = entry.get("origin", live["origin"])
        parameters.append(ParameterRecord(name, default, entry["keyword_only"], origin))
        if name not in api.parameters:
            drift.append(f"has a parameter {name} that we do not declare")
        elif default is None and api.parameters[name].lost_default:
            continue
        elif ours and not _same_source(default, ours.default):
            drift.append(f"{name} is {_described(default)}, but we declare it {_described(ours.default)}")
    if live["open"]:
        # What hides in `**kwargs` is known only from the documentation.
        parameters += [parameter for parameter in declared if parameter.name not in {p.name for p in parameters}]
    return Signature(session.target.name, api.name, parameters, drift)


def _described(default: str | None) -> str:
    return "required" if default is None else f"{default} by default"


def _same_source(one: str | None, other: str | None) -> bool:
    def value(source: str | None) -> object:
        try:
            found = source and ast.literal_eval(source)
        except (ValueError, SyntaxError):
            return source
        return list(found) if isinstance(found, tuple) else found

    return (one is None) == (other is None) and value(one) == value(other)


def health(target: targets.Target) -> tuple[bool, list[str]]:
    """Whether the target starts, and lines that say what it is and what is wrong with it."""
    try:
        with session_for(target) as session:
            facts, signatures = session.facts, [signature_record(session, api) for api in session.apis]
    except RunError as error:
        return False, str(error).splitlines()
    opset = f", opset {session.options.opset}" if session.options.opset else ""
    packages = ", ".join(f"{name} {version}" for name, version in facts.get("packages", {}).items())
    return True, [
        f"{target.name} {facts['version']}: {len(signatures)} APIs{opset}; devices: {', '.join(facts['devices'])}; "
        f"modes: {', '.join(target.framework.modes)}; Python {facts['python']}, NumPy {facts['numpy']}",
        *([f"through: {packages}"] if packages else []),
        *(f"fault: {fault}" for fault in facts["faults"]),
        *(f"signature: {signature.api} {drift}" for signature in signatures for drift in signature.drift),
    ]


def route_lines() -> list[str]:
    """Each route, and whether this interpreter has its packages. Nothing is started."""
    rows = []
    for name, framework in catalog.frameworks().items():
        for route in routes_of(name).values():
            is_absent = route.exporter is not None and not catalog.is_installed(framework)
            needs = [f"pip install {framework.install or framework.module}"] if is_absent else []
            needs += dict.fromkeys(need for step in route.steps for need in lacking(step))
            spelling = f"{name if route.exporter else 'onnx'}:route={route.name}"
            rows.append((spelling, f"needs: {'; '.join(needs)}" if needs else "installed"))
    width = max(len(spelling) for spelling, _ in rows)
    return [f"    {spelling:{width}}  {state}" for spelling, state in rows]
