"""A study of written-out translations, the published studies' pages, and a browser."""

import shutil
from contextlib import chdir
from functools import cache
from pathlib import Path

import pytest
import yaml
from running import run_here
from written_study import FILES, STUDY

from longtail.data.lines import write_lines
from longtail.reporting.pages import save_page
from longtail.reporting.report import report_page
from longtail.reporting.results import Results
from longtail.study.loading import load_study
from longtail.study.plan import Plan


@pytest.fixture(scope="session")
def written_results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    for name, lines in FILES.items():
        write_lines(folder / name, lines)
    (folder / "written.yaml").write_text(yaml.safe_dump(STUDY, sort_keys=False))
    with chdir(folder):
        run_here(Plan(load_study([folder / "written.yaml"])))
    return folder / "results/written"


@pytest.fixture(scope="session")
def reference_page(tmp_path_factory):
    """Gives the page of a published study as today's code writes it, but for its slow figures."""
    folder = tmp_path_factory.mktemp("reference")

    @cache
    def written(name):
        page = report_page(Results(Path(__file__).parents[2] / "results/reference" / name), [])
        save_page(folder / f"{name}.html", page)
        return folder / f"{name}.html"

    return written


# Playwright keeps an event loop running, which must not outlive the tests that use it.
@pytest.fixture(scope="module")
def tab():
    """The one tab that the tests of a file use, since a new one takes longer than most of them."""
    api = pytest.importorskip("playwright.sync_api")
    programs = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    if not (program := next(filter(None, programs), None)):
        pytest.skip("Chromium is not installed")
    with api.sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=program).new_context(offline=True)
        context.set_default_timeout(15_000)
        yield context.new_page()


@pytest.fixture
def visit(tab):
    """Opens a file. The test fails if the page raises an error or requests anything else."""
    allowed, requests, errors = ["data:", "blob:"], [], []
    listeners = {
        "request": lambda r: requests.append(r.url),
        "pageerror": lambda e: errors.append(e),
    }

    def open_page(path, width=1280, height=720):
        allowed.append(path.as_uri())
        tab.set_viewport_size({"width": width, "height": height})
        tab.goto(path.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.emulate_media(media="screen")
    assert errors == []
    assert [url for url in requests if not url.startswith(tuple(allowed))] == []


@pytest.fixture
def page(written_results, visit):
    return visit(written_results / "report.html")
