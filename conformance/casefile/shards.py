"""Splitting a run's cases into shards."""

import hashlib
from collections.abc import Iterable


def shard_of(case_id: str, count: int) -> int:
    """From 1 to `count`. It depends on the id alone, so adding a case moves no other."""
    return int.from_bytes(hashlib.sha256(case_id.encode()).digest()[:8]) % count + 1


def selection_digest(case_ids: Iterable[str]) -> str:
    """The same for every shard of one run."""
    return hashlib.sha256("\n".join(sorted(case_ids)).encode()).hexdigest()[:16]
