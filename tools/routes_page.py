"""Writes reports/routes.md by sending each case of route_options.yaml down each route."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from conformance.casefile.load import load_cases
from conformance.judge.run import Settings, run_cases
from conformance.operators.causes import FIXED_AT_EXPORT
from conformance.report import text
from conformance.report.screen import progress_bars
from conformance.results.files import replace_atomically
from conformance.results.recorder import recording
from conformance.results.records import Result
from conformance.results.store import Results
from conformance.workers.targets import parse_target

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "reports/routes.md"
CASES = load_cases([ROOT / "tools/route_options.yaml"])
ROUTES = [
    "torch:route=onnx+onnxruntime",
    "torch:route=onnx-legacy+onnxruntime",
    "torch:route=compile",
    "torch:route=tvm",
    "torch:route=openvino,precision=float32",
    "tensorflow:route=onnx+onnxruntime",
    "tensorflow:route=litert",
    "paddle:route=onnx+onnxruntime",
    "mindspore:route=onnx+onnxruntime",
    "onnx:route=onnxruntime,opset=19",
    "onnx:route=tvm,opset=19",
    "onnx:route=openvino,opset=19,precision=float32",
    "onnx:route=evaluator,opset=19",
]
INTRODUCTION = """\
# Which options survive which route

`make routes` ran [one small float32 case for each row](../tools/route_options.yaml) on every API that can spell it, and
sent each call down [the route](../docs/routes.md). A cell shows the worst that happened. One case cannot vouch for all
sizes: check your own layers with `conformance run layers.yaml -t ROUTE`.

| Cell | Meaning |
|---|---|
| ok | Every call gives what its framework gives without the route. For `onnx`, that is the definition's answer |
| **wrong** | A call silently gives another answer, or declares another shape than it computes |
| **one size** | It is right at its own size, but wrong at another once it is exported with open sizes |
| dies | A call kills the process, or hangs |
| refused | A step raises an error |
| 2/5 | It happens to two of the five calls |
| (runtime) | The exported model is right, and ONNX Runtime is to blame |
| - | The framework has no single call for it that works without the route |

Exporters to ONNX are shown with ONNX Runtime. The `onnx` columns show what each runtime does to a plain ONNX node.
"""
_WORST_FIRST = {
    "differs": "**wrong**",
    "unstable": "**wrong**",
    "crash": "dies",
    "timeout": "dies",
    "rejected": "refused",
}


def measured(route: str) -> Results:
    target = parse_target(route)
    with recording(None, "run", [target.name]) as recorder, progress_bars() as advance:
        run_cases(CASES, [target], recorder, Settings(findings=False, progress=advance))
    return recorder.results


def column(run: Results) -> list[str]:
    [name] = run.target_names
    calls = [result for result in run.results if result.target == name and result.via == "direct"]
    # What has no blame and is no match did not work without the route either.
    tried = [result for result in calls if result.verdict == "match" or result.blame]
    return [_cell([one for one in tried if one.case == case.id], run.targets[name].has_exporter) for case in CASES]


def _cell(results: list[Result], has_exporter: bool) -> str:
    for verdict, word in _WORST_FIRST.items():
        if failed := [result for result in results if result.verdict == verdict]:
            share = f" {len(failed)}/{len(results)}" if len(failed) < len(results) else ""
            is_runtimes = has_exporter and all(result.blame == "runtime" for result in failed)
            word = "**one size**" if all(FIXED_AT_EXPORT.name in result.causes for result in failed) else word
            return f"{word}{share}{' (runtime)' if is_runtimes else ''}"
    return "ok" if results else "-"


def page(runs: Mapping[str, Results]) -> Iterator[str]:
    targets = {route: run.targets[run.target_names[0]] for route, run in runs.items()}
    names = (one.name.removesuffix("+onnxruntime") if one.has_exporter else one.name for one in targets.values())
    titles = [name.replace("+", "<br>") for name in names]
    yield INTRODUCTION
    yield f"| Operator | Option | {' | '.join(titles)} |\n|---|---|{'---|' * len(titles)}"
    for case, *cells in zip(CASES, *map(column, runs.values()), strict=True):
        yield f"| `{case.op}` | {case.note} | {' | '.join(cells)} |"
    yield "\n## Versions\n\n| Route | Framework or runtime | Setting |\n|---|---|---|"
    for route, target in targets.items():
        yield f"| `{route}` | {target.version} | {text.setting(target)} |"
    yield ""


if __name__ == "__main__":
    replace_atomically(PAGE, "\n".join(page({route: measured(route) for route in ROUTES})))
