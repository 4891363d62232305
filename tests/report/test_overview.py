from msgspec.structs import replace
from report import samples

from conformance.report import behaviours, coverage, overview
from conformance.results.records import Finding
from conformance.results.store import Results


def test_a_wrong_number_comes_before_a_nan_rule_and_both_before_a_refusal():
    groups = overview.arrange(Results(samples.run())).groups
    assert [group.name for group in groups] == ["ceil_divides_by_kernel", "nan_ignored", "rejected"]


def test_an_interrupted_run_is_grouped_without_its_findings():
    records = [record for record in samples.run()[:-1] if not isinstance(record, Finding)]
    groups = overview.arrange(Results(records)).groups
    assert [(group.name, group.weight.name, list(group.counts)) for group in groups] == [
        ("ceil_divides_by_kernel", "ORDINARY", ["beta"]),
        ("nan_ignored", "SPECIAL", ["alpha"]),
        ("rejected", "REFUSAL", ["alpha"]),
    ]


def test_a_finding_counts_the_results_of_a_shard_that_never_wrote_its_own():
    more = [samples.case("more", "avg_pool"), samples.result("more", "beta", "differs", ["ceil_divides_by_kernel"])]
    finding = overview.arrange(Results(samples.run() + more)).differences[0].finding
    assert (finding.id, finding.count, finding.example) == ("f-edge", 2, samples.overhang())


def test_recipes_are_counted_apart_and_unsupported_is_no_pass():
    tally = overview.arrange(Results(samples.run())).tallies["max_pool", "beta"]
    assert (tally.score("direct"), tally.score("recipe"), tally.unsupported) == ("1/1", "1/1", 1)


def test_a_target_with_only_unsupported_results_is_not_said_to_match():
    records = [samples.case("a"), samples.result("a", "alpha", "unsupported")]
    assert overview.arrange(Results(records)).headline == "Nothing was compared"
    records.append(samples.result("a", "beta"))
    assert "nothing was compared on alpha" in overview.arrange(Results(records)).headline


def test_a_missed_expectation_leads():
    view = overview.arrange(Results([*samples.run(), samples.result("edge", "reference", "differs", reason="not 4")]))
    assert (view.groups[0].name, view.headline) == ("expect", "The reference misses the expectation of 1 case")


def conventions(records):
    results = Results(records)
    return {
        (row.behaviour.title, target): [sighting.words for sighting in sightings]
        for row in behaviours.rows(results, overview.arrange(results))
        for target, sightings in row.cells.items()
        if sightings
    }


def test_the_conventions_table_holds_only_what_the_run_showed():
    assert conventions(samples.run()) == {
        ("Ceil overhang in the divisor", "alpha"): ["left out"],
        ("Ceil overhang in the divisor", "beta"): ["counted"],
        ("NaN in a max", "alpha"): ["skipped"],
        ("NaN in a max", "beta"): ["propagates"],
        ("Index numbering", "alpha"): ["image"],
    }


def test_a_target_whose_apis_disagree_shows_both_and_a_recipe_shows_nothing():
    follows = samples.result("nan", "alpha", api="other", exercises=["nan_ignored"])
    assert conventions([*samples.run(), follows])["NaN in a max", "alpha"] == ["skipped", "propagates"]
    assert conventions([*samples.run(), replace(follows, via="recipe")])["NaN in a max", "alpha"] == ["skipped"]


def test_the_conventions_table_tells_two_defaults_apart():
    by_default = samples.case("exclusive", "avg_pool", params={"padding": [[1, 1]], "count_include_pad": False})
    stated = samples.result("exclusive", "alpha", states=["count_include_pad"])
    seen = conventions([*samples.port(), by_default, stated, samples.result("exclusive", "beta", states=[])])
    assert seen["Padding in an average's divisor", "alpha"] == ["counted by default"]
    assert seen["Padding in an average's divisor", "beta"] == ["left out by default"]


def test_faults_lead_and_a_rare_call_comes_after_an_ordinary_one_however_often_it_differs():
    crop = samples.case("crop", "pad", params={"pads": [[0, 0], [0, 0], [-1, 1]], "mode": "wrap"})
    crops = [samples.result("crop", "alpha", "differs", ["crop_last"], api=str(number)) for number in range(9)]
    crash = samples.result("bytes", "alpha", "crash", api="fragile")
    view = overview.arrange(Results([*samples.run(), crop, *crops, crash]))
    assert [group.name for group in view.groups][:3] == ["crash", "ceil_divides_by_kernel", "crop_last"]
    assert view.headline == "Faults in alpha; silent differences on ordinary calls in beta"


def test_a_result_counts_under_each_of_its_causes_and_its_finding_is_listed_once():
    both = samples.result("edge", "beta", "differs", ["nan_ignored", "ceil_divides_by_kernel"], api="two")
    view = overview.arrange(Results([*samples.run(), both]))
    counts = {group.name: group.counts.total() for group in view.groups}
    assert (counts["ceil_divides_by_kernel"], counts["nan_ignored"], len(view.differences)) == (2, 2, 4)


def test_calls_to_an_api_with_no_kernel_are_said_once_and_counted_in_no_tally():
    lacking = [
        samples.result(name, "beta", "unsupported", api=f"mint.{api}", lacks_kernel=True)
        for name in ("nan", "edge")
        for api in "abc"
    ]
    results = Results([*samples.run(), *lacking])
    (remark,) = coverage.remarks(results)
    assert remark.startswith("beta has no kernel on cpu for 6 calls to 3 APIs in beta.mint.")
    assert overview.arrange(results).totals["beta"].unsupported == 1


def test_a_call_that_no_operator_expresses_is_named_and_the_run_is_no_all_clear():
    odd = [samples.case("odd", unsupported="out of scope"), samples.result("odd", "alpha", "unsupported")]
    results = Results([samples.case("a"), samples.result("a", "alpha"), *odd])
    assert overview.arrange(results).headline == "No differences, but 1 case could not be compared"
    assert coverage.remarks(results) == ["Not compared: odd: out of scope"]


def test_each_finding_stands_under_a_heading_that_agrees_with_its_own_nature_and_case():
    def invented(target, nature):
        return samples.result("plain", target, "differs", ["invents_values"], nature=nature)

    cause = ["ceil_divides_by_kernel"]
    records = [samples.case("plain"), samples.case("bytes", dtype="int8")]
    records += [invented("alpha", "fault"), invented("beta", "unknown")]
    records += [samples.result("plain", "gamma", "differs", cause), samples.result("bytes", "delta", "differs", cause)]
    view = overview.arrange(Results(records))
    listed = {weight.name: [name for group in groups for name in group.counts] for weight, groups in view.tiers.items()}
    assert {name: sorted(targets) for name, targets in listed.items()} == {
        "FAULT": ["alpha"],
        "ORDINARY": ["beta", "gamma"],
        "SPECIAL": ["delta"],
    }
    assert [list(group.counts) for group in view.groups if group.weight.name == "FAULT"] == [["alpha"]]
