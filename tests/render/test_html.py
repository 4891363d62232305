"""The page in a real browser. Every test also holds it to no console error and no network request."""

import hashlib
import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright
from render import samples

from conformance.gate import reports
from conformance.render import html
from conformance.results.records import End, Run
from conformance.results.store import Results

expect.set_options(timeout=30_000)
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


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
    for key in [*["Tab"] * 6, "Enter"]:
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
    page.get_by_role("link", name="Counts the ceil overhang").click()
    for _ in range(2):
        expect(page.locator("#finding-f-edge svg").first).to_be_in_viewport()
        page.reload()
    assert page.url.endswith("#finding-f-edge")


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
    assert page.locator("#change-1 td").all_inner_texts() == ["[1.5, 3]", "[1.5, 1.5]", "[1.5, 3.0]"]


def test_an_unfinished_run_is_marked_on_the_first_screen(show):
    expect(show(samples.run()[:-3]).get_by_role("alert")).to_be_in_viewport()


@pytest.mark.parametrize("records", [samples.run(), samples.upgrade(), samples.hostile()], ids=["run", "gate", "long"])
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
    yield Run(1, "0", targets=["beta"])
    for number in range(100_000):
        noise = hashlib.sha256(str(number).encode()).hexdigest()
        name, causes = f"case-{number}-{noise[:8]}", [f"as_if divisor={number % 30_000}"]
        yield samples.case(name, "avg_pool", note=noise)
        yield samples.result(name, "beta", *(("differs", causes) if number % 10 == 0 else ()), reason=noise[::-1])
        if number % 10 == 0 and number < 30_000:
            yield replace(samples.finding(), id=noise[:10], causes=causes, count=4)
    yield End(100_000)


def test_100_000_results_fit_in_10_mb_and_can_all_be_found(show, tmp_path):
    page = show(huge_run())
    assert (tmp_path / "index.html").stat().st_size < 10_000_000
    expect(page.get_by_role("status")).to_contain_text("100,000 results")
    page.get_by_role("searchbox").fill("case-99999-")
    expect(page.locator("#rows tr")).to_have_count(1)
