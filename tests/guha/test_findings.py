"""What a user does with findings, in Python and on the command line."""

import io
import json
from pathlib import Path

import polars as pl
import pytest
import samples

import glassmine as gm

EXAMPLES = Path(__file__).parents[2] / "examples" / "guha"
CREDIT = samples.table("credit")


@pytest.fixture(scope="module")
def found():
    return gm.guha(CREDIT, target="class", max_length=2)


@pytest.fixture(
    scope="module",
    params=[
        "credit_parts",
        "credit_uic",
        "credit_kl",
        "adult_cf",
        "adult_sd4ft",
        "iris_fuzzy",
        "vote_secured",
        "rules",
        "closed",
    ],
)
def each(request):
    if "_" not in request.param:
        return gm.associations(samples.path("groceries"), 0.02, 0.3, find=request.param)
    return gm.guha(samples.table(request.param.split("_")[0]), EXAMPLES / f"{request.param}.toml")


def test_saved_findings_read_the_same_and_count_the_same(each, tmp_path):
    each.save(tmp_path / "findings.json")
    loaded = gm.Findings.load(tmp_path / "findings.json")
    assert loaded.to_frame().equals(each.to_frame())
    assert str(loaded) == str(each)
    again = loaded.retest(each.source)
    assert again.found.cells == pytest.approx(each.found.cells)
    again.save(tmp_path / "again.json")
    assert str(gm.Findings.load(tmp_path / "again.json")) == str(again)
    assert loaded.rows(0, each.source).equals(each.rows(0))


def test_every_kind_has_a_page_and_an_empty_form(each, tmp_path):
    assert "<table>" in each[:1].to_html()
    nothing = each[:0]
    nothing.save(tmp_path / "nothing.json")
    assert gm.Findings.load(tmp_path / "nothing.json").to_frame().columns == each.to_frame().columns
    assert len(nothing.retest(each.source)) == 0
    assert "Nothing was found" in nothing.to_html()


def test_a_file_of_the_first_version_opens():
    loaded = gm.Findings.load(Path(__file__).with_name("findings_v1.json"))
    assert (
        loaded.sentence(0)
        == "When 1 < petal_length <= 3, class = setosa in 49 of 50 rows (98%), against 33% overall."
    )
    assert loaded.retest(samples.table("iris"))[0].table == loaded[0].table


def test_a_damaged_file_is_refused(found, tmp_path):
    found.save(path := tmp_path / "findings.json")
    document = json.loads(path.read_text())
    document["content"]["rules"][0]["literals"]["antecedent"] = [10**6]
    path.write_text(json.dumps(document))
    with pytest.raises(gm.GlassmineError, match="damaged"):
        gm.Findings.load(path)


def test_sort_and_filter(found):
    frame = found.to_frame()
    assert found.sort("lift").to_frame().equals(frame.sort("lift", descending=True, maintain_order=True))
    assert found.sort("log_p").to_frame()["log_p"].is_sorted()
    narrow = found.filter(pl.col("a") > 100, mentions="duration", confidence=0.5)
    expected = frame.filter(
        pl.col("a") > 100, pl.col("antecedent").str.contains("duration"), pl.col("confidence") >= 0.5
    )
    assert narrow.to_frame().equals(expected)
    assert f"{len(found) - len(narrow)} removed by a filter" in narrow.summary()
    assert len(narrow)
    for call in (
        lambda: found.sort("lfit"),
        lambda: found.filter(lfit=1),
        lambda: found.filter(pl.col("lfit") > 1),
    ):
        with pytest.raises(gm.GlassmineError, match="Did you mean 'lift'"):
            call()


def test_retest_confirms_real_rules_and_no_others(found):
    other = CREDIT[500:].reverse().select(reversed(CREDIT.columns))
    again = found.retest(other)
    assert [rule.table for rule in again] == [rule.count(gm.read(other)) for rule in found]
    assert again.to_frame()["confirmed"][0]
    assert "0 of" in found.retest(CREDIT.with_columns(pl.col("class").shuffle(0))).summary()


def test_rows_are_the_users_own(found):
    rows = found.rows(0, which="wrong")
    assert rows.drop("row").equals(
        CREDIT.filter(pl.col("checking_status") == "<0", pl.col("class") == "good")
    )
    assert CREDIT[rows["row"]].equals(rows.drop("row"))


def test_names_stay_text_in_the_page_and_pictures():
    data = {"<script>$x$": ["<img src=x>", "b"] * 50, "y": ["</svg>", "n"] * 50}
    page = gm.guha(data, target="y").to_html()
    assert "<img" not in page
    assert page.count("<script>") == 1
    assert "&lt;img src=x&gt;" in page


def test_the_command_needs_only_flags_and_writes_each_format(cli):
    flags = [
        "-t",
        "class",
        "--antecedent",
        "job",
        "housing",
        "--confidence",
        "0.7",
        "--base",
        "50",
        "--keep",
        "all",
    ]
    outcome = cli("guha", samples.path("credit"), *flags, "-o", "r.csv", "-o", "r.json", "-o", "r.html")
    expected = gm.guha(
        CREDIT, target="class", antecedent=["job", "housing"], founded_implication=0.7, base=50, keep="all"
    )
    assert (outcome.status, expected.sentence(0) in outcome.out) == (0, True)
    assert "Searching 38 possible rules" in outcome.err
    assert pl.read_csv("r.csv")["a"].to_list() == expected.to_frame()["a"].to_list()
    assert gm.Findings.load("r.json").to_frame().equals(expected.to_frame())
    assert "<svg" in Path("r.html").read_text()


def test_the_command_for_baskets_prints_csv_by_lift(cli):
    frame = pl.read_csv(io.StringIO(cli("associations", samples.path("groceries"), "--csv").out))
    assert (frame.height, frame["lift"].is_sorted(descending=True)) == (15, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-q", "fishr=0.1"], "Did you mean 'fisher'"),
        (["--set", "corection=fdr"], "Did you mean 'correction'"),
        (["--task", "absent.toml"], "Cannot read"),
        (["--task", "bad.toml"], "not a TOML file"),
        (["-o", "rules.doc"], "saved as"),
    ],
)
def test_the_command_refuses_before_it_searches(cli, arguments, message):
    Path("bad.toml").write_text("keep = all")
    outcome = cli("guha", samples.path("credit"), "-t", "class", *arguments)
    assert (outcome.status, message in outcome.err, "Searching" in outcome.err) == (2, True, False)


def test_the_commands_show_and_export_saved_findings(cli):
    found = gm.guha(gm.datasets.iris(), target="class", max_length=1)
    found.save("found.json")
    assert cli("show", "found.json").out == f"{found}\n"
    assert cli("export", "found.json", "--to", "where", "--rule", 2).out == f"{found.where(1)}\n"
    assert "a number from 1" in cli("export", "found.json", "--to", "where", "--rule", 0).err
