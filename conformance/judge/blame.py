"""Which step of a route is to blame, and the evidence for that.

A model is first read through our own declarations of ONNX's operators. One that they cannot read is given to the
other runtimes.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.adapters.call import Arguments, Call, Symbol, X
from conformance.adapters.operands import Bias, Indices, Weights
from conformance.adapters.parameters import Input, NotInvolved
from conformance.core.dtypes import DTYPES, Array, dtype_name
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.programs import catalog
from conformance.programs.routes import runtimes
from conformance.programs.translation import lift
from conformance.results.records import Blame
from conformance.workers.replies import ExportedModel, Refusal, Reply, Request
from conformance.workers.routed import RoutedSession


class UnreadableNode(Exception):
    """A node that our declarations and onnx's evaluator do not cover."""


def assigned(session: RoutedSession, prepared: PreparedCase, judgement: Judgement) -> Judgement:
    """The judgement with its blame, and with a reason that names the step."""
    exporter, runtime, own = session.exporter, session.route.runtime, judgement.unrouted
    assert own
    if judgement.model is None or runtime is None:
        return replace(judgement, blame="export", reason=_happened(f"the export ({exporter.title})", judgement))
    blame: Blame = "export"
    if own.output is None:
        why = f"{session.framework.label} refuses the call, and {exporter.title} exports it"
    else:
        blame, why = _weighed(session, prepared, judgement, judgement.model, own.output)
    happened = _happened(f"the runtime ({runtime.title})", judgement)
    return replace(judgement, blame=blame, reason="\n".join(filter(None, (happened, why))))


def _happened(step: str, judgement: Judgement) -> str:
    if judgement.verdict == "rejected":
        return f"{step} refused it: {judgement.reason}"
    return f"in {step}, {judgement.reason}" if judgement.verdict in ("crash", "timeout") else judgement.reason


def _weighed(
    session: RoutedSession, prepared: PreparedCase, judgement: Judgement, model: ExportedModel, wanted: Output
) -> tuple[Blame, str]:
    """Who is to blame for what a runtime did with a model, and why. A failure may need no reason."""
    program, label, answered = judgement.program, session.framework.label, judgement.output is not None
    request = prepared.request(program)._replace(exported_at=judgement.exported_at)

    def is_right(output: Output) -> bool:
        return output.values.dtype == wanted.values.dtype and prepared.alike(program, wanted, output)

    checked = session.read_graph("check", model)
    if isinstance(checked, Reply) and checked.refusal:
        return "export", f"the exported model is not valid ONNX: {checked.refusal.words.splitlines()[0]}"
    try:
        defined = _defined_answer(session, request, model)
    except InvalidCase as error:
        return "export", f"the exported model has no answer by ONNX's definition: {error}"
    except UnreadableNode:
        return _by_other_runtimes(session, request, is_right, answered=answered)
    if not answered:
        return "runtime", ""
    if is_right(defined):
        return "runtime", f"by ONNX's definition the exported model gives {label}'s answer, and the runtime does not"
    return "export", f"by ONNX's definition too, the exported model does not give {label}'s answer"


def _by_other_runtimes(
    session: RoutedSession, request: Request, is_right: Callable[[Output], bool], *, answered: bool
) -> tuple[Blame, str]:
    label, wrong = session.framework.label, []
    # The evaluator comes first, as it starts fastest and is there wherever onnx is.
    for other in sorted(runtimes(), key=lambda one: len(one.packages)):
        is_own = session.route.runtime and other.name == session.route.runtime.name
        if not is_own and (output := session.output_on(replace(other, config=other.float32), request)):
            if is_right(output):
                return "runtime", f"on {other.title}, the exported model gives {label}'s answer"
            wrong.append(other.title)
    if wrong:
        return "export", f"the exported model does not give {label}'s answer on {' or '.join(wrong)} either"
    if not answered:
        return "export", "no other runtime can run the exported model either"
    return "export", "no other runtime could run the exported model, so this blame has no evidence"


def _defined_answer(session: RoutedSession, request: Request, model: ExportedModel) -> Output:
    """The reference computes the nodes that we declare, and onnx's evaluator those between them."""
    declared, inputs, known = declared_nodes(), session.inputs(request), dict[str, list[Array]]()
    while True:
        reply = session.read_graph("advance", model, inputs=inputs, known=known, declared=declared)
        if isinstance(reply, Reply):
            raise UnreadableNode
        if "outputs" in reply:
            if isinstance(output := session.output_of(request, reply["outputs"]), Refusal):
                raise InvalidCase(output.words)
            return output
        known[reply["node"]["name"]] = [array for array in node_problem(reply["node"]).answer() if array is not None]


def declared_nodes() -> list[str]:
    return [api.name.removeprefix("onnx.") for api in catalog.framework("onnxruntime").apis]


def node_problem(node: dict[str, Any]) -> Problem:
    call, operands = node_call(node)
    x = operands["x"]
    return Problem(lift(catalog.find_api(call.api)[1], call, x.shape, dtype_name(x)), operands)


def node_call(node: dict[str, Any]) -> tuple[Call, dict[str, Array]]:
    """With its operands. Our declarations name an operator's inputs and attributes as its schema does."""
    api = catalog.framework("onnxruntime").by_name[f"onnx.{node['op_type']}"]
    arguments = {name: _whole(value) for name, value in node["attributes"].items()}
    arguments |= {"outputs": node["outputs"]} if node["outputs"] > 1 else {}
    operands = {}
    for name, array in node["inputs"].items():
        kind = api.parameters.get(name)
        if isinstance(kind, Input):
            operands["x"], arguments[name] = array, X
        elif isinstance(kind, Weights | Bias | Indices):
            shape = array.shape if isinstance(kind, Weights) else None
            operands[kind.symbol], arguments[name] = array, Symbol(kind.symbol, shape)
        elif not isinstance(kind, NotInvolved):
            arguments[name] = array.tolist() if array.size != 1 or name != "constant_value" else array.item()
        elif np.any(array):
            raise UnreadableNode
    x = operands["x"]
    if dtype_name(x) not in DTYPES or not arguments.keys() <= api.parameters.keys():
        raise UnreadableNode
    call = Call(api.name, Arguments((), tuple(arguments.items())))
    if api.why_unsupported(call, x.shape, dtype_name(x)):
        raise UnreadableNode
    return call, operands


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value
