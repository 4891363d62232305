"""Which shard runs a case."""

import hashlib


def shard_of(case_id: str, count: int) -> int:
    """From 1 to `count`. It depends on the id alone, so adding a case moves no other."""
    return int.from_bytes(hashlib.sha256(case_id.encode()).digest()[:8]) % count + 1
