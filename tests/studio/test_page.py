"""The studio in Chromium. Every test also fails on anything in the console."""

from collections import Counter

import polars as pl
import pytest
from playwright.sync_api import expect
from samples import table

import glassmine as gm

expect.set_options(timeout=120_000)  # a first run compiles


@pytest.fixture
def visit(browser):
    context, faults = browser.new_context(viewport={"width": 1440, "height": 900}), []
    context.set_default_timeout(120_000)
    context.on("console", lambda message: faults.append(message.text))
    context.on("weberror", lambda fault: faults.append(fault.error))

    def open_tab(url):
        page = context.new_page()
        page.goto(url)
        return settled(page)

    yield open_tab
    context.close()
    assert not faults


def settled(page):
    page.wait_for_selector("body:not([aria-busy=true]) #panel[aria-busy=false]")
    return page


def click(page, *selectors):
    for selector in selectors:
        page.click(selector)
        settled(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def cards(page):
    return [text.replace("\xa0", " ") for text in page.locator(".card .condition").all_text_contents()]


def node(name):
    return f"[data-node='{name}'] .condition"


def fetched(page, what, folder):
    page.click("text=Download")
    with page.expect_download() as download:
        page.click(f"#download-{what}")
    download.value.save_as(folder / download.value.suggested_filename)
    return folder / download.value.suggested_filename


def test_a_tree_is_built_reloaded_and_downloaded(serve, visit, tmp_path):
    url, builder = serve(table("churn"), "churn")
    page = visit(url)
    expect(page.locator("#hint")).to_be_visible()
    click(page, "[data-column=international_plan] button:text('Split')")
    assert page.locator(".card").count() == 3

    click(page, node("2"), "[data-column=total_day_minutes] :text('Adjust')")
    first, grip = page.input_value("[aria-label=Cut]"), page.locator(".grip").bounding_box()
    page.mouse.move(grip["x"] + 5, grip["y"] + 5)
    page.mouse.down()
    page.mouse.move(grip["x"] - 40, grip["y"] + 5, steps=3)
    page.mouse.up()
    dragged = page.input_value("[aria-label=Cut]")
    assert 180 < float(dragged) < float(first) - 20
    page.click("text=Add a cut")
    page.locator("[aria-label=Cut]").last.fill("120")
    expect(page.locator("#preview .condition").first).to_have_text("< 120")
    click(page, "#apply")
    assert f"120 <= total_day_minutes < {dragged}" in cards(page)

    before = cards(page)
    click(page, node("1"), "#level")
    assert len(cards(page)) == len(before) + 2
    click(page, "#branch")
    grown = cards(page)
    assert len(grown) > len(before) + 2
    click(page, "#prune")
    assert cards(page) == before
    click(page, "#undo")
    page.reload()
    assert cards(settled(page)) == grown
    expect(page.locator("#redo")).to_be_enabled()

    model, held = gm.load(fetched(page, "model", tmp_path)), builder.held_out.to_frame()
    predicted, shown = model.predict(held), Counter()
    for leaf in page.locator(".card.leaf").all():
        shown[leaf.locator(".verdict").text_content()] += int(
            leaf.locator(".number").last.text_content().replace(",", "")
        )
    assert shown == Counter(predicted) and len(shown) == 2
    cells = Counter(zip(held["churn"], predicted, strict=True))
    matrix = page.locator(".matrix tbody").first.locator("td").all_text_contents()
    assert matrix == [f"{cells[actual, guess]:,}" for actual in ("no", "yes") for guess in ("no", "yes")]
    risks = [
        f"{(m.predict(held) != held['churn'].to_numpy()).mean():.1%}" for m in (model, builder.automatic)
    ]
    expect(page.locator("[data-measure=risk] td")).to_contain_text(risks)

    replayed = gm.TreeBuilder(table("churn"), start=fetched(page, "directives", tmp_path))
    assert str(replayed.model) == str(model)
    assert fetched(page, "sql", tmp_path).read_text() == model.to_sql()
    assert "international_plan" in fetched(page, "picture", tmp_path).read_text()
    assert all(risk in fetched(page, "report", tmp_path).read_text() for risk in risks)


def test_levels_are_regrouped_and_an_invalid_edit_is_explained_beside_its_control(serve, visit):
    url, builder = serve(table("credit"), "class", "chaid")
    page, other = visit(url), visit(url)
    click(page, "[data-column=duration] :text('Adjust')")
    page.locator("[aria-label=Cut]").last.fill("500")
    expect(page.locator("#preview [role=alert]")).to_contain_text("would have no training rows")
    click(page, "#apply")
    expect(page.locator(".footing > [role=alert]")).to_contain_text("would have no training rows")

    page.select_option("[aria-label=Column]", "housing")
    click(settled(page), "text=A branch per level")
    page.select_option("[aria-label='Branch of own']", label="1")
    click(page, "#apply")
    expect(page.locator(".footing [role=alert]").last).to_contain_text("Branch 3 is empty")
    assert builder.model.size == 1 and cards(page) == ["All rows"]
    page.locator(".level", has_text="rent").drag_to(page.locator(".group").last)
    page.locator(".group", has_text="Drag levels here").get_by_text("Remove").click()
    click(page, "#apply")
    assert cards(page)[1:] == ["housing in {for free, own}", "housing = rent"]

    made = builder.directives()
    click(other, "#branch")
    expect(other.locator("#actions + [role=alert]")).to_contain_text("another tab")
    assert builder.directives() == made and cards(other) == cards(page)


def test_the_keyboard_pan_zoom_collapse_and_the_tabs_of_a_node(serve, visit):
    url, builder = serve(table("credit"), "class", "c50", holdout=0)
    page = visit(url)
    press(page, "s", "ArrowDown", "ArrowRight", "g", "ArrowUp")
    whole = cards(page)
    assert "2.1" in builder.names and len(whole) == len(builder.names)
    press(page, " ")
    assert cards(page) == ["All rows"]
    press(page, " ", "p", "Control+z")
    assert cards(page) == whole

    before = page.locator(node("root")).bounding_box()
    page.mouse.move(30, 600)
    page.mouse.down()
    page.mouse.move(80, 630)
    page.mouse.up()
    moved = page.locator(node("root")).bounding_box()
    assert (moved["x"] - before["x"], moved["y"] - before["y"]) == pytest.approx((50, 30), abs=0.1)
    press(page, "-")
    assert page.locator(node("root")).bounding_box()["width"] == pytest.approx(0.8 * before["width"], abs=0.1)

    press(page, "ArrowDown")
    click(page, "#tab-rule")
    expect(page.locator(".rule")).to_contain_text(str(builder.rule("1")))
    expect(page.locator("#sql")).to_contain_text('WHERE "checking_status"')
    press(page, "ArrowRight")
    expect(page.locator("#panel")).to_contain_text(f"{len(builder.rows('1'))} training rows")
    press(page, "ArrowRight", "Escape", "ArrowUp")
    expect(page.locator(".offer").first).to_contain_text(str(builder.nuggets()[0].antecedent))


def test_names_and_levels_stay_text(serve, visit):
    name, target = "<b id=bold>name</b>", "</script><i id=bold>"
    levels = ["<u id=bold>a", "b & \"c\" 'd'", "__proto__"]
    frame = pl.DataFrame({name: levels * 40, target: ["<s id=bold>", "no", "no"] * 40})
    page = visit(serve(frame, target)[0])
    click(page, ".offer .primary", node("1"), "#tab-rule", "#tab-rows", node("root"), "#tab-custom")
    assert sorted(page.locator(".level .condition").all_text_contents()) == sorted(levels)
    assert target in page.text_content("h1") and name in cards(page)[1]
    assert page.locator("#bold").count() == 0


def test_a_number_as_the_target(serve, visit):
    frame = table("concrete")
    url, builder = serve(frame, frame.columns[-1], max_depth=2)
    page = visit(url)
    click(page, "#automatic", "#tab-custom", "#tab-rule", "#tab-rows")
    means = [f"{rule.succedent.value:.4g}" for rule in builder.automatic.rules()]
    assert page.locator(".verdict").all_text_contents() == means


def test_a_long_name_leaves_room_for_the_values(serve, visit):
    question = 'Overall, and thinking of the last year, was the service "good or bad" for you?'
    page = visit(serve(pl.DataFrame({question: ["good", "bad"] * 40, "stays": ["y", "n"] * 40}), "stays")[0])
    assert sorted(page.locator(".branches .condition").all_text_contents()) == ["bad", "good"]
    click(page, ".offer .primary")
    assert sorted(cards(page)[1:]) == [f"'Overall, and… for you?' = {level}" for level in ("bad", "good")]
    assert question in page.get_attribute(node("1"), "title")


def test_a_wide_tree_fills_the_view(serve, visit):
    page = visit(serve(table("churn"), "churn", max_depth=5)[0])
    press(page, "b", "ArrowDown", "ArrowRight", "p")
    view, boxes = (
        page.locator("#canvas").bounding_box(),
        [c.bounding_box() for c in page.locator(".card").all()],
    )
    assert min(box["x"] for box in boxes) < 0
    assert max(box["x"] + box["width"] for box in boxes) > view["width"] - 40
