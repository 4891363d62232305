"""The mapping tables of a run say "Same function" only where its results show that."""

import pytest

from conformance.guides.run_tables import tables_of_run
from conformance.programs import catalog
from conformance.results.records import CaseRecord, Result, RunRecord, Signature, TargetRecord, Tensor
from conformance.results.store import Results
from conformance.workers.describe import declared_parameters

APIS = {"torch": "torch.nn.functional.max_pool2d", "paddle": "paddle.nn.functional.max_pool2d"}


def words_for_the_kernel(verdicts):
    """From a run of one case, with these verdicts by target."""
    records = [
        RunRecord(format=1, version="", targets=list(verdicts)),
        CaseRecord(id="one", op="max_pool", params={}, input={}, digest=""),
    ]
    for name, verdict in verdicts.items():
        framework = name.partition(":")[0]
        api = APIS[framework]
        output = Tensor(shape=[1, 1, 1, 1], dtype="float32") if verdict in ("match", "differs") else None
        records += [
            TargetRecord(name=name, framework=framework, version="", device="cpu", mode="", numpy="", cpu=""),
            Signature(target=name, api=api, parameters=declared_parameters(catalog.find_api(api)[1])),
            Result(case="one", target=name, api=api, call="", via="direct", verdict=verdict, causes=[], output=output),
        ]
    [table] = tables_of_run(Results(records))
    return next(row.text for row in table.rows if row.source == ["kernel_size"])


def test_arguments_that_gave_the_same_answers_everywhere_need_no_remark():
    assert words_for_the_kernel({"torch": "match", "torch:cuda": "match", "paddle": "match"}) == "-"


@pytest.mark.parametrize(("first", "second"), [("differs", "match"), ("match", "differs")])
def test_a_match_on_one_target_does_not_hide_a_difference_on_another(first, second):
    assert words_for_the_kernel({"torch": first, "torch:cuda": second, "paddle": "match"}) == "Same meaning"


@pytest.mark.parametrize("failure", ["crash", "timeout"])
def test_a_match_on_one_target_does_not_hide_that_another_gave_no_answer(failure):
    assert words_for_the_kernel({"torch": "match", "torch:cuda": failure, "paddle": "match"}) == "Same meaning"
