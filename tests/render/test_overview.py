from msgspec.structs import replace
from render import samples

from conformance.render import behaviours, overview
from conformance.results.records import Finding
from conformance.results.store import Results


def test_a_wrong_number_comes_before_a_nan_rule_and_both_before_a_refusal():
    groups = overview.arrange(Results(samples.run())).groups
    assert [group.name for group in groups] == ["ceil_divides_by_kernel", "nan_ignored", "rejected"]


def test_an_interrupted_run_is_grouped_without_its_findings():
    records = [record for record in samples.run()[:-1] if not isinstance(record, Finding)]
    groups = overview.arrange(Results(records)).groups
    assert [(group.name, group.weight.name, group.targets) for group in groups] == [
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
