"""Writing a run into a baseline, without losing what others have put there."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from conformance.gate.baseline import Baseline, Key
from conformance.gate.entries import without_probes


@contextmanager
def taking_turns(file: Path) -> Iterator[None]:
    """One writer at a time. The lock is on the folder, as the file gets replaced and a lock file would be litter."""
    folder = Path(os.path.realpath(file)).parent
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def not_run(old: Baseline, new: Baseline) -> list[Key]:
    """The old entries of the cases and the targets that the new run lacks."""
    return [key for key, _ in old.entries() if key[0] not in new.targets or key[1] not in new.cases]


def outdated(old: Baseline, new: Baseline) -> list[Key]:
    """Those of them whose case has been edited since, and which so describe nothing."""
    return [key for key in not_run(old, new) if old.cases[key[1]] != new.cases.get(key[1], old.cases[key[1]])]


def with_the_rest(old: Baseline, new: Baseline) -> Baseline:
    """`new`, with all that it did not run as `old` has it. A file has one revision, so that is then the old one."""
    if not (others := not_run(old, new)):
        return new
    whole = Baseline(
        old.cases | new.cases, old.targets | new.targets, old.signatures | new.signatures, {}, old.revision
    )
    entries = {key: without_probes(entry, old.untried) for key, entry in new.entries()}
    kept = set(others) - set(outdated(old, new))
    entries |= {key: entry for key, entry in old.entries() if key in kept}
    return replace(whole.with_entries(entries.items()), revision=min(old.revision, new.revision))
