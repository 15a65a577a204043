"""The report in a real browser."""

import polars as pl
import pytest
from samples import table

import glassmine as gm

MARKUP = "<img src=x onerror=alert(1)>"
CLOSING = "</style></svg></script><b id=injected>$a$ {{ 7 * 7 }}"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    credit = table("credit").rename({"checking_status": MARKUP, "class": CLOSING})
    credit = credit.with_columns(
        pl.col(MARKUP).replace("no checking", CLOSING), pl.col(CLOSING).replace("bad", MARKUP)
    )
    study = gm.mine(credit, CLOSING, ["cart", "c50", "logistic"], folds=5, reduce=True)
    return study.save(tmp_path_factory.mktemp("report"))


@pytest.fixture
def page(browser, report):
    page, troubles = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happening: troubles.append(happening))
    page.on("request", lambda request: request.url == report.as_uri() or troubles.append(request.url))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert troubles == []


def test_it_opens_with_the_answer_and_follows_the_order_of_a_study(page):
    assert page.locator(".answer .lead").inner_text().startswith("The recommended model is the")
    sections = ["Data", "Preparation", "Models", "Evaluation", "Nuggets", "Deployment"]
    assert page.locator("h2").all_inner_texts() == sections
    pictures = page.locator(".picture").evaluate_all("all => all.map(picture => picture.ariaLabel)")
    assert {"ROC", "Gains", "Calibration", "Odds ratios", f"The tree for {CLOSING}"} <= set(pictures)


def test_markup_in_names_and_labels_stays_text(page):
    assert page.locator("h1").inner_text() == f"What predicts “{CLOSING}”"
    assert MARKUP in page.locator(".answer").inner_text()
    assert page.locator("img, #injected").count() == 0


def test_the_tree_folds_and_rules_sort(page):
    page.get_by_text("The tree as an outline that folds").locator("visible=true").first.click()
    outline = page.locator(".outline").locator("visible=true").first
    assert outline.locator(".leaf").locator("visible=true").count() > 0
    outline.locator("summary").first.click()
    assert outline.locator(".leaf").locator("visible=true").count() == 0
    nuggets = page.locator("#nuggets ~ .scroll table").first
    nuggets.get_by_role("button", name="Rows").click()
    covers = [int(text) for text in nuggets.locator("td:nth-child(4)").all_inner_texts()]
    assert len(covers) > 2
    assert covers == sorted(covers, reverse=True)


def test_the_recommended_models_sql_is_ready_to_copy(page, report):
    sql = gm.load(report.with_name("model.json")).to_sql(dialect="postgresql")
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("getSelection().toString()").strip() == sql.strip()


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
