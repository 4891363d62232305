import json
import random
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace
from report import samples

from conformance.core.errors import BadInput
from conformance.report import brief, html, junit, summary
from conformance.report.markdown import as_markdown
from conformance.report.screen import as_text
from conformance.results.reading import read_results
from conformance.results.records import End, RunRecord

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format1" / "results.jsonl"


def lines(records):
    return [msgspec.json.encode(record) + b"\n" for record in records]


def stored(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"".join(content))
    return path


def shard(folder, number, total=2, *, name=None, version="1.0", width=3, **run):
    example = replace(samples.overhang(), input=samples.tensor(*[1.0] * width))
    records = [
        RunRecord(1, "0", **{"targets": ["beta"], "shard": [number, total], "selection": "s"} | run),
        samples.target("beta", version),
        samples.case(f"case{number}", "avg_pool"),
        samples.result(f"case{number}", "beta", "differs", ["ceil_divides_by_kernel"]),
        replace(samples.finding(example), cases=[f"case{number}"]),
        End(1),
    ]
    return stored(folder / (name or f"shard{number}") / "results.jsonl", lines(records))


def test_unknown_types_and_keys_are_skipped(tmp_path):
    content = lines(samples.run())
    content[7] = content[7].replace(b'{"type"', b'{"energy":{"joules":3},"type"')
    content.insert(2, b'{"type":"weather","format":"metar"}\n')
    assert read_results([stored(tmp_path / "r.jsonl", content)]).results[0] == samples.run()[7]


def test_a_byte_order_mark_crlf_and_blank_lines_change_nothing(tmp_path):
    content = [b"\xef\xbb\xbf", *(line.replace(b"\n", b"\r\n\r\n") for line in lines(samples.run()))]
    results = read_results([stored(tmp_path / "r.jsonl", content)])
    assert (len(results.results), results.unfinished) == (8, None)


def test_a_torn_last_line_is_an_unfinished_run(tmp_path):
    content = lines(samples.run())
    results = read_results([stored(tmp_path / "r.jsonl", [*content[:9], content[9][:30]])])
    assert (len(results.results), results.interrupted) == (2, True)


@pytest.mark.parametrize(
    ("number", "line", "message"),
    [
        (1, b'{"type":"run","format":2,"targets":{}}', "format 2 is newer"),
        (1, b'{"type":"run","format":1,"version":"0","shard":[3,2]}', "is no shard"),
        (1, b"cases:", "not a results file"),
        (8, b'{"type":"result","case":"by', "corrupt record"),
        (8, b"\xff\xfe", "corrupt record"),
        (8, b'{"type":"result"}', "missing required field `case`"),
        (8, b'{"type":"case","params":{"a":' + b"[" * 100_000, "recursion"),
        (9, msgspec.json.encode(samples.run()[7]), 'a second result for "bytes"'),
        (8, msgspec.json.encode(samples.result("ghost", "alpha")), 'the case "ghost"'),
        (19, msgspec.json.encode(samples.case("late")), "follows the run's end"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_is_named_by_file_and_number(tmp_path, number, line, message):
    content = lines(samples.run())
    content[number - 1 : number] = [line + b"\n"]
    with pytest.raises(BadInput, match=rf"r\.jsonl:{number}: .*{message}"):
        read_results([stored(tmp_path / "r.jsonl", content)])


def test_nothing_to_read_is_bad_input(tmp_path):
    for path, message in ((tmp_path, "holds no results"), (tmp_path / "absent", "No such file")):
        with pytest.raises(BadInput, match=message):
            read_results([path])
    with pytest.raises(BadInput, match="empty"):
        read_results([stored(tmp_path / "r.jsonl", [])])


def test_shards_merge_their_findings_and_keep_the_smaller_example(tmp_path):
    shard(tmp_path, 1, width=5)
    shard(tmp_path, 2, width=3)
    results = read_results([tmp_path])
    (finding,) = results.findings
    assert (finding.count, finding.cases, finding.example.input.shape) == (2, ["case1", "case2"], [1, 1, 3])
    assert (len(results.results), results.unfinished) == (2, None)


def test_missing_shards_are_named(tmp_path):
    shard(tmp_path, 1, 4)
    shard(tmp_path, 3, 4)
    assert read_results([tmp_path]).unfinished == "shards 2, 4 of 4 are missing"


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"number": 1, "name": "again"}, "shard 1/2 is given twice"),
        ({"number": 2, "total": 3}, "number of shards"),
        ({"number": 2, "selection": "other"}, "differ in their cases"),
        ({"number": 2, "targets": ["beta", "gamma"]}, "differ in their targets"),
        ({"number": 2, "version": "2.0"}, "beta 2.0 .* here, but beta 1.0"),
        ({"number": 2, "shard": None}, "not shards of one run"),
    ],
)
def test_doubled_and_foreign_shards_are_refused(tmp_path, other, message):
    shard(tmp_path, 1)
    shard(tmp_path, **other)
    with pytest.raises(BadInput, match=message):
        read_results([tmp_path])


def test_runs_of_different_targets_merge_unless_a_case_differs(tmp_path):
    def run(name, digest):
        results = (samples.result("a", "reference"), samples.result("a", name))
        records = [
            RunRecord(1, "0", targets=["reference", name]),
            replace(samples.case("a"), digest=digest),
            *results,
            End(),
        ]
        return stored(tmp_path / f"{name}.jsonl", lines(records))

    merged = read_results([run("alpha", "d"), run("beta", "d")])
    assert [result.target for result in merged.results] == ["reference", "alpha", "beta"]
    with pytest.raises(BadInput, match='the case "a" is not the one'):
        read_results([run("alpha", "d"), run("beta", "edited")])


def test_a_file_of_format_1_still_opens():
    results = read_results([FORMAT_1])
    assert results.unfinished is None
    assert len(results.results) == FORMAT_1.read_text("utf-8").count('"type":"result"') > 0
    assert "keeps a last ceil window" in html.page(results)


def _mutated(value, draw):
    if isinstance(value, dict | list) and value and draw.random() < 0.9:
        key = draw.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if draw.random() < 0.1:
            del value[key]
        else:
            value[key] = _mutated(value[key], draw)
        return value
    alike = {int: [0, -1, 7, 10**12, 2**63], str: ["", "nan", samples.HOSTILE], list: [[], [0], [[]], [3] * 70]}
    return draw.choice(alike.get(type(value), []) * 3 + [None, {}, 1e308, "x"])


def test_a_damaged_file_is_refused_or_rendered_but_never_a_traceback(tmp_path):
    draw, original, outcomes = random.Random(0), FORMAT_1.read_bytes().splitlines(keepends=True), set()
    findings = [number for number, line in enumerate(original) if line.startswith(b'{"type":"finding"')]
    for _ in range(300):
        content, number = list(original), draw.choice(draw.choice([findings, range(len(original))]))
        if draw.random() < 0.1:
            cut = draw.randrange(len(content[number]))
            content[number] = content[number][:cut] + draw.randbytes(2) + content[number][cut + 2 :]
        else:
            content[number] = json.dumps(_mutated(json.loads(content[number]), draw)).encode() + b"\n"
        try:
            results = read_results([stored(tmp_path / "r.jsonl", content)])
        except BadInput:
            outcomes.add("refused")
            continue
        assert as_text(brief.document(results))
        assert all((html.page(results), as_markdown(summary.document(results)), junit.document(results)))
        outcomes.add("rendered")
    assert outcomes == {"refused", "rendered"}


def test_what_an_earlier_release_said_only_in_words_is_read_as_facts(tmp_path):
    declaring = samples.finding(replace(samples.overhang(), reason="declared before it ran: [1, None, 3]"))
    lacking = samples.result(
        "edge", "beta", "unsupported", api="mint.pool", reason="has no kernel on cpu: unregistered"
    )
    records = [*samples.run()[:-3], lacking, declaring]
    results = read_results([stored(tmp_path / "r.jsonl", [msgspec.json.encode(one) + b"\n" for one in records])])
    assert results.findings[-1].example.declared_shape == [1, None, 3]
    assert [result.api for result in results.results if result.lacks_kernel] == ["beta.mint.pool"]
