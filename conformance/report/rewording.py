"""Whether a result's call says what its case says, or something else that comes to the same on the case's input.

PyTorch's pools have no `same`, so a case with that word runs there with widths, or with no padding at all.
"""

from functools import lru_cache

import msgspec

from conformance.comparing.pairs import is_own_call
from conformance.core.errors import BadInput
from conformance.results.records import CaseRecord, Result


def reworded(case: CaseRecord, result: Result) -> frozenset[str]:
    """The case's parameters to which a direct call gives other values. Empty also where that cannot be told."""
    if result.via != "direct" or case.invalid or case.calls or is_own_call(case, result):
        return frozenset()
    return _reworded(result.api, msgspec.json.encode(case))


@lru_cache(maxsize=4096)
def _reworded(api: str, stored: bytes) -> frozenset[str]:
    # A report with no difference between two targets should not wait for the frameworks' declarations to load.
    from conformance.casefile.recorded import recorded_case
    from conformance.programs import catalog
    from conformance.programs.direct import direct_programs
    from conformance.programs.translation import Unspellable

    case = recorded_case(msgspec.json.decode(stored, type=CaseRecord))
    if case is None or case.operation is None or case.invalid:
        return frozenset()
    try:
        _, declared = catalog.find_api(api)
        # A run takes the first, which is the most literal.
        program = next(direct_programs(declared, case.operation, case.input.shape, case.input.dtype, reshape=True))
    except (BadInput, Unspellable):
        return frozenset()
    assert program.meaning
    said = program.meaning.params()
    return frozenset(name for name, value in case.operation.params().items() if said.get(name) != value)
