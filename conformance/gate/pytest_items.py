"""Case files as pytest sees them: a collector for each file, and a test for each case and target."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pytest

from conformance.casefile.case import Case
from conformance.casefile.load import SUFFIXES, load_files
from conformance.casefile.spelling import case_record
from conformance.core.errors import BadInput, RunError
from conformance.gate import compare, opsets
from conformance.gate.baseline import MATCH, Baseline, Entry, baseline_of
from conformance.gate.baseline_file import read_baseline
from conformance.gate.repeats import repeated
from conformance.gate.revisions import migrated
from conformance.judge.batches import results_of
from conformance.judge.expectations import reference_result
from conformance.judge.judge import Judge
from conformance.judge.routed import judge_for
from conformance.judge.run import Settings
from conformance.report import coverage, overview, text
from conformance.results.changes import Change
from conformance.results.records import PASSING, Result
from conformance.results.store import REFERENCE, Results
from conformance.workers import describe
from conformance.workers.starting import session_for
from conformance.workers.targets import Target, choose_targets

_NAME_THEM = "Name each target with --conformance-target"


class Suite:
    """The hooks of a run with `--conformance`, and the workers that its tests share."""

    def __init__(self, config: pytest.Config) -> None:
        named, file = config.getoption("conformance_target"), config.getoption("conformance_baseline")
        self.settings = Settings(config.getoption("conformance_timeout"))
        if config.args_source != pytest.Config.ArgsSource.ARGS:
            raise pytest.UsageError("--conformance needs a case file or a folder, as in: pytest --conformance cases/")
        if not 0 < self.settings.timeout <= 86400:
            raise pytest.UsageError("--conformance-timeout must be above 0 and at most 86400")
        try:
            self.baseline = read_baseline(Path(file)) if file else None
            self.targets = opsets.at_baseline_opsets(choose_targets(named), self.baseline)
            if self.baseline:
                compare.require_targets(self.baseline, [target.name for target in self.targets], _NAME_THEM)
        except (BadInput, RunError) as error:
            raise pytest.UsageError(str(error)) from None
        if not self.targets and not named:
            raise pytest.UsageError("no framework is installed, so there is nothing to test. See `conformance doctor`")
        self.cases: dict[str, Case] = {}
        self._judges: dict[str, Judge | RunError] = {}
        self._sessions = contextlib.ExitStack()

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        name = file_path.name.lower()
        if not name.endswith(SUFFIXES) or name.startswith(".") or name.endswith(".schema.json"):
            return None
        return CaseFile.from_parent(parent, path=file_path, suite=self)

    def pytest_unconfigure(self) -> None:
        self._sessions.close()

    def judge(self, target: Target) -> Judge:
        """A target that cannot start is tried once, and fails each of its tests."""
        if target.name not in self._judges:
            try:
                self._judges[target.name] = judge_for(
                    self._sessions.enter_context(session_for(target, self.settings.timeout))
                )
            except RunError as error:
                self._judges[target.name] = error
        if isinstance(found := self._judges[target.name], RunError):
            raise RunError(str(found))
        return found


class CaseFile(pytest.File):
    def __init__(self, *, suite: Suite, **node: Any) -> None:
        super().__init__(**node)
        self.suite = suite

    def collect(self) -> Iterator[pytest.Item]:
        try:
            cases, left_out = load_files([self.path])
        except BadInput as error:
            raise self.CollectError(text.visible(str(error))) from None
        for line in coverage.left_out_lines(left_out):
            self.warn(pytest.PytestWarning(text.line(line)))
        targets: Sequence[Target | None] = self.suite.targets or [None]
        for case in cases:
            if (first := self.suite.cases.setdefault(case.id, case).origin) != case.origin:
                raise self.CollectError(text.line(f'{case.origin}: duplicate id "{case.id}", first used at {first}'))
            for target in [None] if case.conventions else targets:
                name = text.line(f"{case.id}[{target.name if target else REFERENCE}]")
                yield CaseTest.from_parent(self, name=name, suite=self.suite, case=case, target=target)


class CaseTest(pytest.Item):
    def __init__(self, *, suite: Suite, case: Case, target: Target | None, **node: Any) -> None:
        super().__init__(**node)
        self.suite, self.case, self.target = suite, case, target
        self.extra_keyword_matches.update(case.tags)

    def runtest(self) -> None:
        reference = reference_result(self.case)
        if reference.verdict == "differs":
            pytest.fail(text.visible(reference.reason), pytrace=False)
        if self.target is None:
            return
        judge = self.suite.judge(self.target)
        [(_, _, results)] = results_of(judge, [self.case])
        run = Results([describe.target_record(judge.session), case_record(self.case), reference, *results])
        new = baseline_of(run)
        old = _expected(self.suite.baseline, new, run)
        repeats = repeated(
            compare.moved(old, new), old, list(self.suite.cases.values()), [self.target], self.suite.settings
        )
        if failing := [change for change in compare.changes(old, new, run, repeats) if change.fails]:
            pytest.fail("\n\n".join(_failure_text(change, results) for change in failing), pytrace=False)
        if all(result.verdict == "unsupported" for result in results):
            pytest.skip(text.line(results[0].reason))
        if known := [(api, entry) for (_, _, api), entry in old.entries() if entry.verdict not in PASSING]:
            pytest.xfail(text.line("; ".join(f"{api}: {_excuse(entry)}" for api, entry in known)))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, BadInput | RunError):
            return text.visible(str(excinfo.value))
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[os.PathLike[str], int, str]:
        return self.path, int(self.case.origin.rpartition(":")[2]) - 1, self.name


def _expected(stored: Baseline | None, new: Baseline, run: Results) -> Baseline:
    """`new` as it should be: what the baseline holds for this very case, and otherwise a match."""
    [(case, digest)], [target] = new.cases.items(), new.targets
    if not stored or stored.cases.get(case) != digest or case not in stored.results.get(target, {}):
        return new.with_entries((key, now if now.verdict in PASSING else MATCH) for key, now in new.entries())
    entries = {(target, case, api): entry for api, entry in stored.results[target][case].items()}
    for key, now in new.entries():
        # The baseline excuses no fault of a call that the framework has gained since.
        if now.verdict not in PASSING and compare.framework_lacked(stored, key):
            entries[key] = MATCH
    old = msgspec.structs.replace(new.with_entries(entries.items()), revision=stored.revision)
    return migrated(old, run.cases.values())


def _excuse(entry: Entry) -> str:
    return entry.reason or ", ".join(entry.causes) or entry.verdict


def _failure_text(change: Change, results: Sequence[Result]) -> str:
    result = next((result for result in results if result.api == change.api), None)
    title = f"{'[XPASS(strict)] ' if change.kind == 'fixed' else ''}{change.target}: {change.summary}"
    if change.kind == "regressed" and result:
        title = f"{change.target} {overview.sentence(result.verdict, result.causes, change.target)}"
    rows = {
        "call": (result and result.call) or change.api,
        "expected": change.old,
        "actual": change.error or change.new,
    }
    rows |= {"reference": change.reference if change.reference != change.old else "", "reason": change.comment}
    lines = (f"  {name:<10}{text.visible(row)}".replace("\n", "\n" + " " * 12) for name, row in rows.items() if row)
    return "\n".join([text.line(title), *lines])
