import json
import os
from pathlib import Path

import numpy as np
import pytest

from conformance.casefile.fills import materialise
from conformance.casefile.load import load_cases
from conformance.casefile.spelling import case_record
from conformance.core.errors import BadInput

CLEAN = """\
cases:
  - id: größe 池化
    op: max_pool
    input: {shape: [1, 5, 6, 2], dtype: float32, layout: channels_last}
    params: {kernel: [3, 3], padding: same, ceil_mode: true}
    tolerance: {rtol: 0.00001}
"""
AS_DATA = {
    "id": "größe 池化",
    "op": "max_pool",
    "input": {"shape": [1, 5, 6, 2], "layout": "NHWC"},
    "params": {"kernel": 3, "padding": "same", "ceil_mode": True},
    "tolerance": {"rtol": 1e-5},
}
SAME_AS_CLEAN = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "decomposed accent": CLEAN.replace("ö", "o\u0308"),
    "bare list": CLEAN.removeprefix("cases:\n"),
    "single case": CLEAN.removeprefix("cases:\n").replace("- id", "  id"),
    "empty documents": f"---\n---\n{CLEAN}...\n---\n# nothing\n",
    "exponent": CLEAN.replace("0.00001", "1e-5"),
    "quoted numbers": CLEAN.replace("[3, 3]", "['3', \"3\"]").replace("0.00001", "'1E-5'"),
    "whole floats": CLEAN.replace("[3, 3]", "[3.0, 3.]"),
    "SAME": CLEAN.replace("same", "SAME"),
    "Same": CLEAN.replace("same", "Same"),
    "True": CLEAN.replace("true", "True"),
    "yes": CLEAN.replace("true", "yes"),
    "fp32": CLEAN.replace("float32", "fp32"),
    "nhwc": CLEAN.replace("channels_last", "nhwc"),
    "tuples in braces": CLEAN.replace("[3, 3]", "(3, 3)").replace("[1, 5, 6, 2]", "(1,5,6,2,)"),
    "tuple in a block": CLEAN.replace("{kernel: [3, 3], ", "\n      kernel: (3, 3)\n      <<: {"),
    "merge key": "base: &base {kernel: 3, ceil_mode: no}\n" + CLEAN.replace("kernel: [3, 3]", "<<: *base"),
    "empty keys": f"version: '1'\ndefaults:\n{CLEAN}    note:\n    matrix:\n",
}


def pool(params="kernel: 2", input="shape: [1, 1, 4]", more=""):
    return f"id: a\nop: max_pool\ninput: {{{input}}}\nparams: {{{params}}}\n{more}"


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_a_file_as_people_save_it_gives_the_same_case(load, variant):
    [clean], [other] = load(CLEAN), load(SAME_AS_CLEAN[variant], "ma copie é.yml")
    assert (clean.operation.kernel, clean.operation.ceil_mode, clean.tolerance.rtol) == ((3, 3), True, 1e-5)
    assert case_record(other) == case_record(clean)


@pytest.mark.parametrize("style", [{}, {"indent": "\t"}, {"separators": (",", ":"), "ensure_ascii": False}])
def test_json_gives_the_same_case(load, style):
    assert case_record(*load(json.dumps({"cases": [AS_DATA]}, **style), "c.json")) == case_record(*load(CLEAN))


def test_json_may_escape_a_character_as_a_surrogate_pair(load):
    assert load(json.dumps(AS_DATA | {"note": "🙂 \\ud83d"}), "c.json")[0].note == "🙂 \\ud83d"


def test_text_fields_keep_what_yaml_would_take_for_something_else(load):
    [case] = load(pool(more="note: no\ntags: [1.10, on]").replace("id: a", "id: 007"))
    assert (case.id, case.note, case.tags) == ("007", "no", ("1.10", "on"))


def test_every_spelling_of_a_non_finite_number_is_read(load):
    [case] = load(pool(input="values: [[[nan, .NaN, -inf, -.inf, Infinity, '+inf']]]"))
    np.testing.assert_array_equal(case.input.values.ravel(), [np.nan, np.nan, -np.inf, -np.inf, np.inf, np.inf])


def test_pairs_may_be_tuples(load):
    for pads in ("[(1, 2), (0, -1)]", "((1, 2), (0, -1))", "'[[1, 2], [0, -1]]'"):
        [case] = load(f"{{id: a, op: pad, params: {{pads: {pads}, value: 1}}, input: {{shape: [2, 2]}}}}")
        assert (case.operation.pads, case.operation.value) == (((1, 2), (0, -1)), 1)


MISTAKES = [
    (pool("ksize: 2"), 'c.yaml:4:10: unknown parameter "ksize" for max_pool. Did you mean "kernel"?'),
    (pool("kernel: 2, divisor: 1"), 'c.yaml:4:21: unknown parameter "divisor" for max_pool.'),
    (pool("kernel: true"), 'c.yaml:4:18: kernel must be a whole number or a list of them, not "true".'),
    (pool("kernel: [2.5]"), 'c.yaml:4:19: an entry of kernel must be a whole number, not "2.5".'),
    (pool("kernel: 2, kernel: 3"), 'c.yaml:4:21: duplicate key "kernel", first given on line 4'),
    (pool("kernel: 2, padding: sane"), 'not "sane". Did you mean "same"?'),
    (pool("kernel: 2, stride: 0"), "c.yaml:4:29: stride must be at least 1, not 0. If it is invalid on purpose"),
    (pool("kernel: [2, 2]"), "c.yaml:4:18: kernel needs one entry for each of 1 axes, but has 2."),
    (pool("kernel: (2, stride: 1"), 'c.yaml:4:18: this "(" is not closed'),
    (pool("stride: 2"), "c.yaml:4:9: max_pool needs params.kernel"),
    (pool().replace("max_pool", "maxpool"), 'Did you mean "max_pool"?'),
    (pool().replace("id: a\n", ""), "c.yaml:1:1: a case needs an id"),
    (pool().replace("id: a", 'id: "a\\e[31m"'), "c.yaml:1:5: id must be one line"),
    (pool(more="expcet: {}"), 'c.yaml:5:1: unknown key "expcet" in a case. Did you mean "expect"?'),
    (pool(more="call: torch.nn.MaxPool1d(2)(x)"), "c.yaml:5:7: a case has either a call, or op and params"),
    (pool(more="conventions: [nan_ignore]"), 'Did you mean "nan_ignored"?'),
    (pool(more="tolerance: {rtol: -1}"), "rtol must be a finite number from 0"),
    (pool(more="expect: {error: true, shape: [1]}"), "cannot also expect an output"),
    (pool(more="expect: {indices: [1, 3]}"), "the case does not ask for them"),
    (pool(more="expect: {shape: [1, 1, 2], values: [[1, 2]]}"), "values has the shape [1, 2], but the shape is"),
    (pool(more="matrix: {stride: [1]}"), 'c.yaml:5:10: unknown matrix key "stride". Did you mean "params.stride"?'),
    (pool(more="matrix: {params.stride: 1}"), "needs a list with at least one value"),
    (pool(more="matrix: {params.stride: []}"), "needs a list with at least one value"),
    (pool(more="matrix: {params.stride: [1, no]}"), "c.yaml:5:29: params.stride must be a whole number"),
    (pool(more="matrix: {input.dtype: [fp32, float32]}"), "c.yaml:5:30: the matrix gives input.dtype=float32 twice"),
    (pool(input="values: [[[1, 2], [3]]]"), "c.yaml:3:27: values is ragged"),
    (pool(input="values: [[[1, [2]]]]"), "c.yaml:3:23: values is ragged"),
    (pool(input="values: [[[1, two]]]"), 'c.yaml:3:23: an entry of values must be a number, not "two"'),
    (pool(input="values: [1, 2, 3], shape: [1, 1, 4]"), "values has 3 numbers, but the shape is [1, 1, 4]"),
    (pool(input="values: [[[1, 128]]], dtype: int8"), "c.yaml:3:23: int8 cannot hold 128"),
    (pool(input="values: [[[1, 1.5]]], dtype: int32"), "int32 cannot hold 1.5"),
    (pool(input="values: [[[1, nan]]], dtype: int64"), "int64 cannot hold nan"),
    (pool(input="values: [[[1, 70000]]], dtype: float16"), "float16 cannot hold 70000"),
    (pool(input="values: [[[1, 1e999]]], dtype: float64"), "too large for any dtype"),
    (pool(input="values: [[[1, 2]]], fill: ties"), "either values or fill"),
    (pool(input="shape: [1, 1, 4], fill: negative, dtype: uint8"), "uint8 cannot hold the fill negative"),
    (pool(input="shape: [-1, 1, 4]"), 'must be a size from 0, or a symbol such as "n", not "-1"'),
    (pool(input="shape: [None, 1, 4]"), "c.yaml:3:17: a size may hold only"),
    (pool(input="dtype: int8"), "needs an input with a shape, values or a file"),
    ("cases:\n\t- id: a\n", "c.yaml:2:1: YAML does not allow a tab here"),
    ("cases:\n  - id: a\n\top: pad\n", "c.yaml:3:1: YAML does not allow a tab here"),
    ("cases:\n  - id: [a\n", "c.yaml:3:1: invalid YAML"),
    ("cases:\n  id: a\n", "c.yaml:2:3: cases must be a list"),
    ("case:\n  - id: a\n", 'c.yaml:1:1: unknown key "case" at the top of the file. Did you mean "cases"?'),
    ("version: 2\ncases: [{novelty: 1}]\n", "c.yaml:1:10: this release reads version 1 of the format, not 2"),
    (f"```yaml\n{pool()}```\n", "c.yaml:1:1: a case file cannot hold Markdown's"),
    ('// by hand\n{\n  "id": "a"\n}\n', "c.yaml:1:1: a case file cannot hold a // comment"),
    ('{\n  "id": "a",\n  /* later */\n  "op": "pad"\n}\n', "c.yaml:3:3: a case file cannot hold a /* comment"),
    ("note: |\n  // text\nid: [a\n", "c.yaml:4:1: invalid YAML"),
    ('id: a\ncall: ""\n', 'c.yaml:2:7: call must be a call as text, not ""'),
    ("id: a\nop: conv\nweights: [4, 1, 3]\n", "c.yaml:3:10: weights must be written like input, as {shape: [...]}, {v"),
    ("id: a\nop: conv\nw: {shape: [4, 1, 3]}\n", 'Did you mean "weights"?'),
    ("id: a\nop: pad\ngradient: true\n", 'Did you mean "dy"?'),
    ("id: a\nop: pad\nopset_version: 17\n", 'Did you mean "opset"?'),
    (pool("kernel:2"), "with a space after the colon"),
    ("# nothing\n", "c.yaml: this file has no cases"),
    ("a: &a [*a]\n", "c.yaml:1:8: the alias *a has no complete anchor"),
    ("id: !!python/object/apply:os.getcwd []\n", "c.yaml:1:5: the tag !!python/object/apply:os.getcwd is not allowed"),
    ("id: a\nnote: größe\n".encode("latin-1"), "c.yaml:2:9: this is not UTF-8"),
    (b"\xef\xbb\xbfid: a\nnote: gr\xf6\n", "c.yaml:2:9: this is not UTF-8"),
    ("id: a".encode("utf-16") + b"!", "c.yaml:1:6: this is not UTF-8 or UTF-16"),
    ("id: a\nnote: \x07\n", "c.yaml:2:7: the character '\\x07'"),
]


@pytest.mark.parametrize(("content", "message"), MISTAKES, ids=[message[:60] for _, message in MISTAKES])
def test_a_mistake_is_reported_with_its_place_and_cause(refusal, content, message):
    assert message in refusal(content)


def test_the_mistakes_of_all_files_are_reported_together_and_once(load):
    Path("a.yaml").write_text(pool("kernl: 2, stride: x", more="matrix: {input.seed: [1, 2, 3]}"))
    Path("b.yaml").write_text(f"{pool()}---\n{pool()}")
    Path("empty").mkdir()
    with pytest.raises(BadInput) as raised:
        load_cases([Path("a.yaml"), Path("b.yaml"), Path("empty"), Path("b.yml")])
    head, *lines = str(raised.value).splitlines()
    assert head == "5 mistakes in the case files"
    assert [line.partition(" ")[0] for line in lines] == [
        "a.yaml:4:10:",
        "a.yaml:4:28:",
        "b.yaml:6:5:",
        "empty:",
        "b.yml:",
    ]
    assert lines[2].endswith('duplicate id "a", first used at b.yaml:1')
    assert lines[4].endswith('Did you mean "b.yaml"?')


def test_a_folder_is_read_in_order_without_hidden_files_or_repeats(tmp_path):
    for name in ("b.YML", "a/z.yaml", "._b.yaml", ".git/x.yaml", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(pool().replace("id: a", f"id: {name}"))
    assert [case.id for case in load_cases([tmp_path, tmp_path / "b.YML"])] == ["a/z.yaml", "b.YML"]


def test_a_pipe_in_a_folder_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe.yaml")
    (tmp_path / "a.yaml").write_text(pool())
    assert [case.id for case in load_cases([tmp_path])] == ["a"]


def test_a_keyword_selects_by_id_or_tag(load):
    load(pool(more="tags: [Models]\n---\n") + pool().replace("id: a", "id: stem"))
    assert [[case.id for case in load_cases([Path()], word)] for word in ("model", "STE")] == [["a"], ["stem"]]
    with pytest.raises(BadInput, match='Did you mean "stem"'):
        load_cases([Path()], "stme")


def test_several_keywords_select_what_each_would_alone_and_each_must_match(load):
    load("---\n".join(pool().replace("id: a", f"id: {name}") for name in ("stem", "neck", "head")))

    def selected(*keywords):
        return [case.id for case in load_cases([Path()], *keywords)]

    assert selected("head", "stem", "ste") == ["stem", "head"]
    assert selected("stem[gradient]", "head") == ["stem[gradient]", "head"]
    with pytest.raises(BadInput, match='no case has "haed"'):
        selected("stem", "haed")


def test_matrix_ids_have_sorted_keys_and_canonical_values(load):
    cases = load(pool(more="matrix: {params.ceil_mode: [no, True], input.dtype: [FP16], params.stride: [(1,), 2.0]}"))
    assert [case.id for case in cases] == [
        f"a[input.dtype=float16,params.ceil_mode={ceil},params.stride={stride}]"
        for ceil in ("false", "true")
        for stride in ("[1]", "2")
    ]
    assert [case.operation.stride for case in cases] == [(1,), (2,), (1,), (2,)]


def test_an_invalid_case_runs_if_it_says_so_or_comes_from_a_matrix(load):
    assert load(pool("kernel: 0", more="expect: {error: true}"))[0].invalid == "kernel must be at least 1, not 0"
    valid, unfit = load(pool(more="matrix: {params.stride: [1, [1, 1]]}"))
    assert (valid.invalid, unfit.operation, unfit.params) == (None, None, {"kernel": 2, "stride": [1, 1]})


def test_defaults_merge_deeply_and_give_way_to_another_form(load):
    merged, values, call = load("""
defaults: {op: avg_pool, params: {kernel: 2}, input: {shape: [1, 4, 2], layout: NWC, fill: ties}, tags: [a, b]}
cases:
  - {id: merged, params: {stride: 1}, input: {dtype: int8}, tags: [c]}
  - {id: values, input: {values: [[[1], [2]]]}}
  - {id: call, call: torch.nn.MaxPool1d(2)(x)}
""")
    assert (merged.operation.kernel, merged.operation.stride, merged.tags) == ((2,), (1,), ("c",))
    assert (merged.input.shape, merged.input.dtype, merged.input.fill) == ((1, 4, 2), "int8", "ties")
    assert values.input.shape == (1, 2, 1)
    assert (call.op, call.input.layout) == ("max_pool", "channels_first")


def test_defaults_give_way_to_a_chain_and_a_chain_to_another_form(load):
    calls = "[torch.nn.ZeroPad1d(1)(x), torch.nn.MaxPool1d(2)(x)]"
    chain, single = load(f"""
defaults: {{op: avg_pool, params: {{kernel: 2}}, input: {{shape: [1, 4, 2], layout: NWC}}}}
cases: [{{id: chain, calls: {calls}}}]
---
defaults: {{calls: {calls}, input: {{shape: [1, 4, 2]}}}}
cases: [{{id: single, op: max_pool, params: {{kernel: 2}}}}]
""")
    assert ([link.op for link in chain.links], single.op, single.links) == (["pad", "max_pool"], "max_pool", ())


def test_a_call_decides_the_layout(load, refusal):
    text = "id: a\ncall: tf.nn.max_pool2d(x, 2, 2, 'VALID')\ninput: {shape: [1, 4, 4, 1]}"
    assert load(text)[0].input.layout == "channels_last"
    assert "the call reads its input as channels_last" in refusal(text.replace("]}", "], layout: NCHW}"))


def test_flat_expected_values_take_the_shape_of_the_output(load):
    assert load(pool(more="expect: {values: [2, 4]}"))[0].expect.values.shape == (1, 1, 2)
    assert load(pool(more="expect: {values: [2, 4, 6]}"))[0].expect.values.shape == (3,)


def test_a_file_gives_its_shape_and_dtype_in_any_byte_order_or_memory_order(load):
    array = np.arange(12, dtype=np.int32).reshape(1, 3, 4)
    np.save("x.npy", np.asfortranarray(array.astype(">i4")))
    np.testing.assert_array_equal(materialise(load(pool(input="file: x.npy"))[0].input), array, strict=True)
    assert materialise(load(pool(input="file: x.npy, dtype: bf16"))[0].input).tolist() == array.tolist()


def test_a_file_that_cannot_be_trusted_or_converted_is_refused(refusal):
    np.save("objects.npy", np.array([{}], object))
    np.save("halves.npy", np.array([[[1, 1.5, 2]]]))
    Path("short.npy").write_bytes(Path("halves.npy").read_bytes()[:-1])
    assert "never loaded" in refusal(pool(input="file: objects.npy"))
    assert "not a .npy file" in refusal(pool(input="file: short.npy"))
    assert "int8 cannot hold the 1.5" in refusal(pool(input="file: halves.npy, dtype: int8"))
    assert "case file's folder" in refusal(pool(input="file: ../halves.npy"))
    assert "there is no file" in refusal(pool(input="file: gone.npy"))


def test_a_recomputed_scale_that_gives_no_size_is_an_invalid_case_that_can_be_stored(tmp_path):
    call = "torch.nn.functional.interpolate(x, scale_factor=-1.0, recompute_scale_factor=True)"
    (tmp_path / "c.yaml").write_text(f'{{id: a, call: "{call}", input: {{shape: [1, 1, 4]}}, expect: {{error: true}}}}')
    (case,) = load_cases([tmp_path / "c.yaml"])
    assert "scale must be above 0" in case.invalid
    assert case_record(case).params["scale"] == [-1]
