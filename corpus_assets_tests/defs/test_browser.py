import os
import re
import shutil

import dagster as dg
import pytest
from playwright.sync_api import expect, sync_playwright

from corpus_assets.experiments.published import load_results
from corpus_assets.experiments.record import Record
from corpus_assets.store.corpus import total
from corpus_assets.store.folder import DataFolder
from corpus_assets_tests.commands import PROJECT
from corpus_assets_tests.servers import eventually, free_port, is_listening, running

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH")


@pytest.fixture
def page(tmp_path):
    """A browser on plain `dagster dev`, started as in a fresh clone."""
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copy(PROJECT / name, tmp_path)
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    with running("dagster", "dev", "--port", port, cwd=tmp_path), sync_playwright() as playwright:
        eventually(lambda: is_listening(port), "the UI")
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)
        page = browser.new_page(base_url=address, viewport={"width": 1600, "height": 1000})
        # A pattern, since a predicate would hold every request until the test next calls Playwright.
        page.route(re.compile(f"^(?!{re.escape(address)})"), lambda route: route.abort())
        page.add_init_script("localStorage.setItem('communityNux', '1')")
        page.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        yield page
        page.screenshot(path=tmp_path / "last.png")


def funnel_shown(page, experiment):
    page.goto(f"/assets/filtered_corpus?view=partitions&partition={experiment}")
    page.get_by_role("row", name=re.compile("^funnel")).get_by_text("[Show Markdown]").click()
    chart = page.get_by_role("dialog").get_by_role("img", name="chart")
    expect(chart).to_have_js_property("naturalWidth", 720)
    row = page.get_by_role("dialog").get_by_role("row", name=re.compile("^filtered"))
    return int(row.get_by_role("cell").nth(1).inner_text().replace(",", ""))


def test_the_demo_and_an_ablation_run_from_the_ui(page, tmp_path):
    folder = DataFolder.at(tmp_path / "data")
    (home,) = tmp_path.glob(".tmp_dagster_home*")
    with dg.DagsterInstance.from_config(str(home)) as instance:
        eventually(lambda: instance.get_dynamic_partitions("experiment"), "the sensor")
        page.goto("/asset-groups")
        page.get_by_role("button", name="Materialize all").click()
        expect(page.get_by_text("Select a partition or create one")).to_be_visible()
        page.get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name="Launch backfill").click()
        ended = eventually(
            lambda: [b for b in instance.get_backfills() if b.backfill_end_timestamp], "the backfill", 600
        )
        assert ended[0].status.name == "COMPLETED_SUCCESS"
        baseline, passed = load_results(folder, "baseline"), funnel_shown(page, "baseline")
        assert passed == total(baseline.decided.funnel["filtered"].values()).documents

        page.goto("/locations/corpus_assets/jobs/run_experiment")
        page.get_by_role("button", name="Materialize all").click(modifiers=["Shift"])
        page.get_by_role("button", name="Add new partition").click()
        page.get_by_placeholder("name", exact=True).fill("strict")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_placeholder("Partition", exact=True)).to_have_value("strict")
        expect(page.get_by_placeholder("name", exact=True)).to_be_hidden()
        page.wait_for_load_state("networkidle")
        page.get_by_role("dialog").locator(".CodeMirror").click()
        page.keyboard.press("ControlOrMeta+A")
        page.keyboard.insert_text("ops: {filtered_corpus: {config: {min_words: 100}}}")
        page.wait_for_timeout(2000)  # the editor hands its text over after a pause
        page.get_by_role("dialog").get_by_role("button", name="Materialize").click()
        succeeded = dg.RunsFilter(job_name="run_experiment", statuses=[dg.DagsterRunStatus.SUCCESS])
        eventually(lambda: instance.get_runs(succeeded), "the ablation")

    assert 0 < funnel_shown(page, "strict") < passed
    assert Record(folder, "baseline").recipe.differences(Record(folder, "strict").recipe) == {
        "filter.min_words": (30, 100)
    }
    assert load_results(folder, "baseline") == baseline
