"""The page in a real browser. Every test also holds it to no console error and no network request."""

import hashlib
import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright
from report import samples
from report.browsing import offline_browser

from conformance.gate import reports
from conformance.report import html, web
from conformance.report.document import Fold, Heading, Link, Table
from conformance.results.records import End, MappingRecord, Row, RunRecord
from conformance.results.store import Results

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield offline_browser(playwright)


@pytest.fixture
def show(browser, tmp_path):
    path, troubles, contexts = tmp_path / "index.html", [], []

    def show(records, fragment="", **options):
        results = Results(records)
        path.write_text(reports.page(results) if reports.applies(results) else html.page(results), "utf-8")
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or troubles.append(request.url))
        page.goto(path.as_uri() + fragment)
        if options.get("java_script_enabled", True):
            page.get_by_role("search").wait_for()
        return page

    yield show
    for context in contexts:
        context.close()
    assert troubles == []


@pytest.mark.parametrize(
    ("label", "choice", "findings", "results"),
    [("Target", "beta", 1, 4), ("Operator", "max_pool", 2, 6), ("Verdict", "unsupported", 0, 1), ("Tag", "ceil", 1, 2)],
)
def test_a_filter_narrows_findings_and_results_and_survives_a_reload(show, label, choice, findings, results):
    page = show(samples.run())
    expect(page.locator(".finding:visible")).to_have_count(3)
    page.get_by_label(label, exact=True).select_option(choice)
    for _ in range(2):
        expect(page.locator("#rows tr")).to_have_count(results)
        expect(page.locator(".finding:visible")).to_have_count(findings)
        page.reload()


def test_the_keyboard_alone_searches_opens_a_finding_and_copies_its_script(show):
    page = show(samples.run())
    page.keyboard.press("/")
    page.keyboard.type("OVERHANG beta")
    expect(page.locator(".finding:visible")).to_have_count(1)
    for key in [*["Tab"] * 8, "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".finding[open]")).to_have_count(0)
    for key in ["Enter", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == samples.SCRIPT


def test_search_finds_a_framework_s_error_and_clear_undoes_it(show):
    page = show(samples.run())
    page.get_by_role("searchbox").fill("int8 kernel")
    expect(page.get_by_role("status")).to_have_text("1 finding, 1 result")
    page.get_by_role("button", name="bytes").click()
    expect(page.locator("#rows .more")).to_contain_text("alpha.pool(x)")
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_role("status")).to_have_text("3 findings, 8 results")


def test_a_link_opens_its_finding_through_any_filter_and_after_a_reload(show):
    page = show(samples.run(), "#differences?target=alpha")
    page.locator("#conventions").get_by_role("link", name="counted").click()
    for _ in range(2):
        expect(page.locator("#finding-f-edge svg").first).to_be_in_viewport()
        page.reload()
    assert page.url.endswith("#finding-f-edge")


VIEW = """() => ({
    controls: [...document.querySelectorAll('select, input')].map((control) => control.value),
    shown: [...document.querySelectorAll('.finding, .comparison, .evidence, #narrowed button, #rows tr, output')]
        .filter((one) => one.checkVisibility()).map((one) => one.id || one.dataset.to || one.textContent),
})"""


def view_at(page, fragment):
    """Once the page has followed its address there."""
    page.wait_for_function("(hash) => location.hash === hash", arg=fragment)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return page.evaluate(VIEW)


@pytest.mark.accept
@pytest.mark.parametrize(
    "link",
    [
        "nav a[href='#results']",
        "nav a[href='#conventions']",
        "nav a[href='#compare']",
        "#overview .why th a",
        "#overview .chip",
        "#overview .added a",
        "#overview .score",
        "#overview .aside a",
        "#conventions a.chip",
        "#conventions td a:not(.chip)",
        ".comparison:visible small a",
        ".finding:visible .facts a",
        ".finding:visible .said a",
        "#rows a",
    ],
)
def test_reload_back_and_forward_give_the_same_view_after_every_kind_of_link(show, link):
    page = show(samples.port())
    for label, choice in (("From", "alpha"), ("To", "beta"), ("Target", "beta"), ("Operator", "avg_pool")):
        page.get_by_label(label, exact=True).select_option(choice)
    start = page.evaluate("location.hash")
    before = view_at(page, start)
    page.locator(link).first.click()
    end = page.evaluate("location.hash")
    after = view_at(page, end)
    assert end != start
    page.go_back()
    assert view_at(page, start) == before
    page.go_forward()
    assert view_at(page, end) == after
    page.reload()
    page.get_by_role("search").wait_for()
    assert view_at(page, end) == after
    page.go_back()
    assert view_at(page, start) == before


@pytest.mark.parametrize(
    ("link", "focused"),
    [
        ("#overview .aside a", "#rows button"),
        ("#overview .chip", ".finding:visible > summary"),
        ("#overview .added a", ".comparison:visible > summary"),
        ("nav a[href='#targets']", "#targets > h2"),
        ("output a", "#results > h2"),
    ],
)
def test_the_focus_follows_a_link(show, link, focused):
    page = show([*samples.port(), samples.result("edge", "alpha", "unsupported", api="absent")])
    page.locator(link).first.press("Enter")
    expect(page.locator(focused).first).to_be_focused()
    expect(page.locator(focused).first).to_be_in_viewport()


def test_back_returns_to_the_reader_s_place_with_the_same_rows_open(show):
    page = show(samples.run(), "#results", viewport={"width": 1000, "height": 400})
    page.get_by_role("button", name="bytes").first.click()
    link = page.locator("#rows a").first
    link.focus()
    top = page.evaluate("scrollY")

    def is_as_it_was():
        expect(page.locator("#rows .more")).to_contain_text("no int8 kernel")
        expect(link).to_be_focused()
        expect(page.locator(".finding[open]")).to_have_count(1)
        assert page.evaluate("scrollY") == top

    link.press("Enter")
    expect(page.locator(".finding[open]")).to_have_count(2)
    page.get_by_label("Target", exact=True).select_option("beta")
    page.go_back()
    is_as_it_was()
    page.go_forward()
    expect(page.locator(".finding:visible")).to_have_count(1)
    page.go_back()
    is_as_it_was()
    page.reload()
    is_as_it_was()


def test_on_a_phone_a_document_s_table_stacks_and_back_from_another_page_finds_its_fold_open(browser, tmp_path):
    table = Table(["Name", "Words"], [[f"row{number}", "word " * 40] for number in range(20)])
    (tmp_path / "first.html").write_text(web.as_html([Heading("One"), Fold("More", [table, Link("next", "second")])]))
    (tmp_path / "second.html").write_text(web.as_html([Heading("Two")]))
    with browser.new_context(viewport={"width": 360, "height": 700}) as context:
        page = context.new_page()
        page.goto((tmp_path / "first.html").as_uri())
        page.get_by_text("More").click()
        name, words = (page.locator("td").nth(number).bounding_box() for number in (0, 1))
        assert (name["x"], name["y"] < words["y"]) == (words["x"], True)
        page.get_by_role("link", name="next").click()
        expect(page.get_by_role("heading")).to_have_text("Two")
        page.go_back()
        expect(page.get_by_role("link", name="next")).to_be_in_viewport()


def test_on_a_phone_a_line_that_is_cut_can_be_opened(show):
    errors = [samples.LONG_ERROR, "another error"]
    refusals = [samples.result("bytes", "alpha", "rejected", api=error[:3], reason=error) for error in errors]
    page = show([*samples.run(), *refusals], "#differences?verdict=rejected", viewport={"width": 360, "height": 700})
    finding = page.locator(".finding:visible")
    finding.locator("summary").first.click()
    assert finding.locator(".gist").evaluate("(gist) => getComputedStyle(gist).whiteSpace") == "normal"
    finding.locator(".long > summary").click()
    expect(finding.locator(".long .error")).to_be_visible()
    expect(finding.locator(".long .error")).to_have_text(samples.LONG_ERROR)


def test_a_pair_has_a_legend_for_its_labels_and_links_to_the_mapping_of_its_apis(show):
    rows = [Row(["ksize"], ["kernel"], {}, ["renamed"], "Same function"), Row(["name"], ["name"], {}, [], "-")]
    mappings = [MappingRecord("other", "another", rows), MappingRecord("beta.pool", "alpha.pool", rows)]
    page = show([*samples.port(), *mappings], "#compare?from=alpha&to=beta")
    legend = page.locator("#compare .labels:visible dt").all_inner_texts()
    assert set() < set(page.locator(".gap:visible .chip").all_inner_texts()) <= set(legend)
    page.locator(".comparison:visible").get_by_role("link", name="Mapping").first.click()
    expect(page.locator("#mapping-2 > summary")).to_be_focused()
    expect(page.locator("#mapping-2").get_by_text("ksize")).to_be_in_viewport()
    expect(page.locator("#mapping-2 tbody tr:visible")).to_have_count(1)


def test_a_section_s_link_keeps_the_filters_in_the_address(show):
    page = show(samples.port(), "#differences?target=beta&op=avg_pool")
    page.get_by_role("link", name="Results", exact=True).click()
    page.reload()
    expect(page.get_by_role("status")).to_have_text("1 finding, 3 results")


def test_a_filter_that_no_menu_holds_is_shown_and_can_be_taken_off(show):
    page = show(samples.run(), "#results?finding=finding-f-edge")
    page.get_by_role("button", name="one finding").click()
    expect(page.get_by_role("status")).to_have_text("3 findings, 8 results")
    assert page.url.endswith("#results")


def test_every_count_in_the_overview_is_that_of_the_view_that_it_opens(show):
    second = ["lp_without_abs", "ceil_divides_by_kernel"]
    more = [
        samples.result("edge", "beta", "differs", second, api="two"),
        samples.result("edge", "beta", "unstable", ["invents_values"], api="three"),
        samples.result("edge", "beta", "unsupported", api="mint", reason="has no kernel on cpu"),
        *(samples.result(name, "beta", "differs", api="four") for name in ("edge", "nan")),
    ]
    page = show([*samples.run(), *more])
    expect(page.locator(".why", has_text="ceil overhang").locator(".chip")).to_have_text("beta2")
    links = page.locator("#overview :is(.chip, .score:has(b), .aside a)").all()
    assert len(links) > 12
    for link in links:
        count = re.findall(r"\d+", link.inner_text())[-1]
        link.click()
        expect(page.get_by_role("status")).to_have_text(re.compile(f", {count} results?$"))


@pytest.mark.parametrize(
    ("words", "counts"),
    [("silently different", "1 finding, 1 result"), ("Valid cases refused", "1 finding, 1 result")],
)
def test_search_finds_the_headings_that_the_page_shows(show, words, counts):
    page = show(samples.run())
    page.get_by_role("searchbox").fill(words)
    expect(page.get_by_role("status")).to_have_text(counts)


@pytest.mark.parametrize(
    ("query", "message"),
    [("target=betta", 'This run has no target "betta".'), ("colour=red", 'There is no filter "colour".')],
)
def test_a_filter_that_the_run_does_not_have_is_named(show, query, message):
    page = show(samples.run(), f"#differences?{query}")
    expect(page.get_by_text(message)).to_be_in_viewport()
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_text(message)).to_be_hidden()


def test_an_empty_list_says_so(show):
    page = show(samples.run(), "#results?q=nonesuch")
    expect(page.get_by_text("No result fits these filters.")).to_be_visible()


def test_show_more_moves_the_focus_to_the_first_new_row_and_survives_a_reload(show):
    many = [samples.result("edge", "alpha", api=f"api{number}") for number in range(200)]
    page = show([*samples.run(), *many], "#results")
    page.get_by_role("button", name="Show more").click()
    first_new = page.locator("#rows button").nth(25)
    expect(first_new).to_be_focused()
    expect(first_new).to_be_in_viewport()
    page.reload()
    expect(page.locator("#rows tr")).to_have_count(125)


def test_from_one_target_to_another_shows_defaults_first_and_what_to_write(show):
    page = show(samples.port())
    expect(page.locator(".comparison:visible")).to_have_count(0)
    page.get_by_label("From", exact=True).select_option("alpha")
    gaps = page.locator(".comparison:visible .gap")
    expect(gaps).to_contain_text(["beta refuses the call", "Pass exclusive=False", "beta counts the ceil overhang"])
    expect(page.locator(".comparison:visible")).to_contain_text("No difference was seen in lp_pool")
    gaps.last.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "beta.other(x)"


def test_a_run_against_a_target_opens_on_that_comparison_even_without_javascript(show):
    first, *rest = samples.port()
    page = show([replace(first, against="alpha"), *rest], java_script_enabled=False)
    expect(page.get_by_role("heading", level=1)).to_have_text("beta differs from alpha in 2 of 4 cases")
    expect(page.locator("mark:visible")).to_be_in_viewport()


def test_hostile_text_stays_text_from_one_target_to_another(show):
    page = show(samples.hostile_port())
    expect(page.locator(".comparison:visible mark")).to_have_text(samples.SHOWN)
    page.locator("#overview .added a").click()
    expect(page.locator(".comparison:visible")).to_have_count(1)
    assert page.evaluate("[window.hit, document.images.length, document.scripts.length]") == [None, 0, 3]


def test_a_wrong_declaration_is_drawn_beside_what_was_computed(show):
    example = replace(
        samples.overhang(), actual=samples.tensor(1.5, 3.0), wrong=[], window=None, declared_shape=[1, 1, 3]
    )
    finding = show([*samples.run()[:-3], samples.finding(example)], "#finding-f-edge").locator("#finding-f-edge")
    expect(finding.locator("figcaption")).to_contain_text(["Input", "Declared before it ran [1, 1, 3]", "Computed"])
    expect(finding.locator("figcaption")).to_have_count(3)
    assert [finding.locator(f".declared {cells}").count() for cells in ("rect", "rect.wrong")] == [3, 1]


SPILLS = """() => [...document.querySelectorAll('.board td > a, .board thead b, #rows .chip, .finding > summary > b')]
    .filter((one) => {
        const range = document.createRange();
        range.selectNodeContents(one);
        const isBroken = one.matches('b') && range.getClientRects().length > 1;
        const cell = one.closest('td, th') ?? one;
        return isBroken || range.getBoundingClientRect().right > cell.getBoundingClientRect().right + 1;
    }).map((one) => one.textContent)"""


def test_in_a_wide_font_no_chip_overlaps_its_neighbour_and_no_name_breaks(show):
    records = [samples.case("nan", fill="specials")]
    for name in ("tensorflow", "mindspore", "paddle", "tvm", "torch", "jax", "onnxruntime"):
        causes = ("padding_clears_nan", "some_maxima_start_finite")
        records += [samples.result("nan", name, "differs", [cause], api=cause) for cause in causes]
    page = show(records, viewport={"width": 1280, "height": 800})
    page.add_style_tag(content="body { font-family: 'DejaVu Sans', Verdana, monospace; }")
    assert page.evaluate(SPILLS) == []


def test_on_a_phone_a_mapping_shows_both_names_and_the_difference(show):
    page = show(samples.run(), "#mappings", viewport={"width": 360, "height": 700})
    for words in ("ksize", "kernel", "Same function"):
        expect(page.locator(".mapping").get_by_text(words)).to_be_in_viewport(ratio=1)


def test_a_matrix_cell_filters_to_its_operator_and_target(show):
    page = show(samples.run())
    page.locator(".score").first.click()
    expect(page.get_by_role("status")).to_have_text("2 findings, 3 results")


def test_a_finding_lists_its_own_results(show):
    page = show(samples.run(), "#finding-f-edge")
    page.get_by_role("link", name="List 1 result").first.click()
    expect(page.locator("#rows button")).to_have_text(["edge"])


def test_each_convention_links_to_its_evidence(show):
    page = show(samples.run())
    page.get_by_role("link", name="left out").click()
    expect(page.locator(".evidence:visible")).to_contain_text("float32 [1, 1, 2]: 1.5 3")
    page.get_by_role("link", name="skipped").click()
    expect(page.locator(".finding:target .said")).to_be_in_viewport()
    expect(page.locator(".finding:target .said")).to_contain_text("skips NaN")


def test_a_finding_draws_its_window_and_marks_the_wrong_cell(show):
    finding = show(samples.run(), "#finding-f-edge").locator("#finding-f-edge")
    assert finding.locator("text.window, text.right, text.wrong").all_text_contents() == ["3", "3", "1.5"]
    expect(finding.locator("rect.beyond.window")).to_have_count(1)
    expect(finding.locator("text.divisor")).to_have_text("÷ 1")


def test_a_large_output_is_a_heat_map_with_its_wrong_cells_listed(show):
    expected, actual = (samples.tensor(*range(255), last, shape=[1, 1, 16, 16]) for last in (255, 777))
    example = replace(samples.overhang(), expected=expected, actual=actual, wrong=[255], window=None)
    page = show([*samples.run()[:-3], samples.finding(example)], "#finding-f-edge")
    expect(page.locator("rect.heat")).to_have_count(512)
    expect(page.locator("path.wrong")).to_have_count(1)
    assert page.locator(".cells td").all_text_contents() == ["[0, 0, 15, 15]", "255", "777"]


@pytest.mark.parametrize("command", ["run", "check"])
def test_hostile_text_stays_text(show, command):
    page = show(samples.hostile(command))
    page.get_by_label("Tag", exact=True).select_option(index=1)
    page.locator("#overview .score").click()
    page.locator("#rows button").first.click()
    expect(page.locator("#rows button").first).to_have_text(samples.SHOWN)
    expect(page.locator(".finding .error")).to_have_text(samples.SHOWN)
    assert page.evaluate("[window.hit, document.images.length, document.scripts.length]") == [None, 0, 3]
    assert "\x1b" not in page.content()


def test_an_upgrade_leads_with_old_new_and_reference(show):
    page = show(samples.upgrade())
    expect(page.get_by_role("heading", level=1)).to_have_text("1 change fails the gate")
    assert page.locator("#change-1 td[data-label]").all_inner_texts() == ["[1.5, 3]", "[1.5, 1.5]", "[1.5, 3.0]"]
    expect(page.locator("#change-1 .script pre")).to_have_text("conformance explain CASES -k edge")


def test_a_gate_s_counts_lead_to_its_changes_which_are_folded_and_keep_their_whole_error(show):
    page = show(samples.large_upgrade(), viewport={"width": 1000, "height": 300})
    expect(page.locator(".surroundings").last).to_have_text("beta 2.4 to 2.5, opset 20 to 28")
    expect(page.locator(".change[open]")).to_have_count(0)
    page.get_by_role("link", name="12 regressed").press("Enter")
    expect(page.locator("#changes-others-regressed > header")).to_be_focused()
    for key in ("Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".change .error:visible")).to_have_text(samples.LONG_ERROR)


def test_an_unfinished_run_is_marked_on_the_first_screen(show):
    expect(show(samples.run()[:-3]).get_by_role("alert")).to_be_in_viewport()


@pytest.mark.parametrize(
    "records",
    [samples.run(), samples.upgrade(), samples.large_upgrade(), samples.hostile(), samples.hostile_port()],
    ids=["run", "gate", "large gate", "long", "port"],
)
def test_nothing_is_wider_than_a_phone(show, records):
    page = show(records, viewport={"width": 360, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach((details) => { details.open = true; })")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_theme_follows_the_system_until_it_is_switched(show):
    page = show(samples.run(), color_scheme="dark")
    brightness = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert page.evaluate(brightness) < 50
    page.get_by_role("button", name="Switch between").click()
    assert page.evaluate(brightness) > 200


def test_printing_opens_the_findings(show):
    page = show(samples.run())
    assert len(page.pdf()) > 0
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".finding[open]")).to_have_count(3)


def test_findings_can_be_read_without_javascript(show):
    page = show(samples.run(), java_script_enabled=False)
    page.locator(".finding summary").last.click()
    expect(page.locator(".finding .error")).to_be_visible()


def huge_run():
    """100,000 results of as many cases, with text that hardly compresses and thousands of findings."""
    yield RunRecord(1, "0", targets=["beta"])
    for number in range(100_000):
        noise = hashlib.sha256(str(number).encode()).hexdigest()
        name, causes = f"case-{number}-{noise[:8]}", [f"as_if divisor={number % 30_000}"]
        yield samples.case(name, "avg_pool", note=noise)
        yield samples.result(name, "beta", *(("differs", causes) if number % 10 == 0 else ()), reason=noise[::-1])
        if number % 10 == 0 and number < 30_000:
            yield replace(samples.finding(), id=noise[:10], causes=causes, count=4)
    yield End(100_000)


@pytest.mark.accept
def test_100_000_results_fit_in_10_mb_and_can_all_be_found(show, tmp_path):
    page = show(huge_run())
    assert (tmp_path / "index.html").stat().st_size < 10_000_000
    expect(page.get_by_role("status")).to_contain_text("100,000 results")
    page.get_by_role("searchbox").fill("case-99999-")
    expect(page.locator("#rows tr")).to_have_count(1)
