"""Rewrites the table of tie rules in docs/gradients.md from a run. With --check, only says whether it is current."""

import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from conformance.programs import catalog
from conformance.results.reading import read_results
from conformance.results.records import Result
from conformance.results.store import Results

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/gradients.md"
FRAMEWORKS = ("torch", "tensorflow", "paddle", "mindspore", "jax", "tvm")
RULES = {
    "": "the first",
    "ties_split": "all, in equal shares",
    "ties_all": "all, each in full",
    "ties_last": "the last",
}
TABLE = re.compile(r"^\| Framework \| Tied.*?\n\n", re.MULTILINE | re.DOTALL)


def measured() -> Results:
    with tempfile.TemporaryDirectory() as out:
        targets = (f"-t{name}" for name in FRAMEWORKS)
        command = ["run", ROOT / "cases/gradients.yaml", "-k", "tie-in-a-", *targets, "--out", out]
        subprocess.run([sys.executable, "-m", "conformance", *command], check=True, stdout=subprocess.DEVNULL)
        return read_results([Path(out)])


def rule_of(result: Result) -> str:
    return "an unexplained mix" if result.verdict == "differs" and not result.causes else RULES["".join(result.causes)]


def brief(apis: Iterable[str]) -> str:
    """Names that differ only in their number of axes become one, such as `max_pool{1,2}d`."""
    ranks = defaultdict(list)
    for api in sorted(apis):
        ranks[re.sub(r"[123](?=[dD])", "{}", api)] += re.findall(r"[123](?=[dD])", api)
    spelt = (name.format(f"{{{','.join(found)}}}" if found[1:] else "".join(found)) for name, found in ranks.items())
    return ", ".join(f"`{name}`" for name in spelt)


def rows(results: Results) -> Iterator[str]:
    for name in FRAMEWORKS:
        apis = defaultdict(set)
        for result in results.results:
            if result.target == name and result.via == "direct" and result.verdict in ("match", "differs"):
                apis[rule_of(result)].add(result.api)
        usual, *others = sorted(apis, key=lambda rule: -len(apis[rule]))
        title = f"{catalog.framework(name).label} {results.targets[name].version.partition('+')[0]}"
        yield f"| {title} | {usual} | {'the others' if others else 'all'} that ran ({len(apis[usual])}) |"
        yield from (f"| | {rule} | {brief(apis[rule])} |" for rule in others)


def main() -> int:
    table = "\n".join(
        ["| Framework | Of tied cells, the gradient goes to | APIs |", "|---|---|---|", *rows(measured())]
    )
    old = PAGE.read_text("utf-8")
    new = TABLE.sub(lambda _: f"{table}\n\n", old)
    if "--check" in sys.argv:
        return int(new != old)
    PAGE.write_text(new, "utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
