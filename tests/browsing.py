"""What a reader does on a page in the browser, and sees there."""

from written_study import SOURCES


def choose(page, first, second):
    page.get_by_label("System A").select_option(first)
    page.get_by_label("System B").select_option(second)


def sentences(page):
    items = page.locator("#sentence-list li").all()
    return [item.locator("dd").all_text_contents() for item in items]


def sources(page):
    return [SOURCES.index(lines[0]) for lines in sentences(page)]


def rows_of(page, name):
    """Return a table's rows as they are shown, each as a dict by the columns' titles."""
    return page.evaluate(
        """(name) => [...document.querySelectorAll(`#${name} tbody tr`)].map((row) =>
            Object.fromEntries([...row.cells].map((c) => [c.dataset.title, c.textContent])))""",
        name,
    )


def saved(page, name, button):
    with page.expect_download() as download:
        page.locator(f"#{name}").get_by_text(button, exact=True).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def unfold(page):
    folds = page.eval_on_selector_all("details[id]", "(all) => all.map((fold) => fold.id)")
    page.goto(f"{page.url.partition('#')[0]}#summary?open={'+'.join(folds)}")
