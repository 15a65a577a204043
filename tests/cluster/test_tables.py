"""A partitioned table is read as the whole would be, and says what is wrong with its partitions."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from samples import table

import glassmine as gm
from glassmine.api.calls import running, task
from glassmine.cluster import pieces, reading, workers
from glassmine.data import folds
from glassmine.evaluation.validation import repeated_in_partitions


def training(data, target, cluster=None, **options):
    with running(None, cluster):
        found = task(data, target, options).training
        assert found.in_memory == (cluster is None)
        return found, found.sample(found.n_rows)


def assert_same(ours, whole):
    (described, rows), (expected, _) = ours, whole
    assert described.schema == expected.schema
    assert set(described.notices) == set(expected.notices)
    assert [c.name for c in described.identifiers] == [c.name for c in expected.identifiers]
    assert rows.to_frame().equals(expected.to_frame())
    np.testing.assert_array_equal(rows.row_weights(), expected.row_weights())


def awkward(n=400):
    """Sorted, so that levels, blanks and telling spellings lie in some partitions only."""
    rng, row = np.random.default_rng(0), np.arange(n)
    days = [dt.date(2024, 1 + i % 12, 1 + i * 28 // n) for i in range(n)]
    return pl.DataFrame(
        {
            "row": row,
            "customer": [f"c{i * 7919 % 1009}" for i in row],
            "region": [f"r{i // 60}" for i in row],
            "late_text": [None if i < 150 else "xy"[i % 2] for i in row],
            "late_number": [None if i < 150 else i % 17 / 2 for i in row],
            "grade": [str(i % 3) if i < 300 else "more" for i in row],
            "slip": ["oops" if i in (100, 390) else str(i % 50) for i in row],
            "day": [day.strftime("%d/%m/%Y") for day in days],
            "same": np.ones(n),
            "weight": rng.integers(0, 4, n),
            "target": [None if i % 41 == 0 else int(i % 2 + (i > 380)) for i in row],
        }
    )


@pytest.mark.parametrize(("count", "ending"), [(1, "csv"), (2, "csv"), (7, "csv"), (7, "parquet")])
def test_types_levels_and_roles_come_from_all_partitions(client, folder, count, ending):
    whole = training(folder(awkward(), 1, ending) / f"part-0.{ending}", "target", weights="weight")
    assert_same(training(folder(awkward(), count, ending), "target", client, weights="weight"), whole)
    assert whole[0].schema.classes == ("0", "1", "2")
    assert [c.name for c in whole[0].identifiers] == ["row", "customer"]


def test_a_dask_frame_is_a_table(client):
    import dask.dataframe as dd

    frame = table("credit").sort("purpose").to_pandas()
    assert_same(training(dd.from_pandas(frame, npartitions=3), "class", client), training(frame, "class"))


def test_a_large_file_is_read_in_slices(client, folder, monkeypatch):
    monkeypatch.setattr(pieces, "FEWEST_CELLS", 1)
    file = folder(table("credit"), 1) / "part-0.parquet"
    ours = training(file, "class", client)
    assert ours[0].sizes == (500, 500)
    assert_same(ours, training(file, "class"))


def test_folder_names_are_columns(client, tmp_path):
    table("credit").write_parquet(tmp_path / "table", partition_by="housing")
    assert_same(training(tmp_path / "table", "class", client), training(tmp_path / "table", "class"))


def test_folds_of_a_long_table_do_not_depend_on_its_partitions(client, folder):
    frame = pl.DataFrame({"x": np.arange(120_000) % 7, "y": np.arange(120_000) % 11 == 0})
    expected = folds.stratified_folds(training(frame, "y")[0], 10, np.random.default_rng(1))
    with running(None, client):
        dealt = folds.dealt(task(folder(frame), "y", {}).training, 10, np.random.default_rng(1))
        np.testing.assert_array_equal(np.concatenate(dealt.each(lambda fold: fold)), expected)
    assert np.ptp(np.bincount(expected[frame["y"].to_numpy()])) <= 1


def test_text_of_too_many_values_is_an_identifier_or_is_refused(client, folder):
    row = pl.int_range(3 * reading.MOST_LEVELS + 3, eager=True)
    frame = pl.DataFrame({"name": "n" + row.cast(pl.String), "x": row % 5, "y": row % 2})
    assert [c.name for c in training(folder(frame, 2), "y", client)[0].identifiers] == ["name"]
    frame = frame.with_columns(name="n" + (row // 3).cast(pl.String))
    with pytest.raises(gm.GlassmineError, match=r"'name' has about \d+,\d+ levels.*`exclude`"):
        gm.fit(folder(frame, 2), "y", cluster=client)


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_partitions_with_other_columns_are_named(client, folder, ending):
    home = folder(table("credit"), 2, ending)
    getattr(table("credit").rename({"age": "years"}), f"write_{ending}")(home / f"part-9.{ending}")
    with pytest.raises(gm.GlassmineError, match=rf"part-9.{ending} lacks 'age' and also has 'years'"):
        gm.fit(home, "class", cluster=client)


def test_partitions_with_other_types_are_named(client, folder):
    home = folder(table("credit"), 2)
    table("credit").with_columns(age=pl.lit("old")).write_parquet(home / "part-9.parquet")
    with pytest.raises(gm.GlassmineError, match=r"'age' holds numbers in part-0.parquet, but text in part-9"):
        gm.fit(home, "class", cluster=client)


def test_a_damaged_partition_and_an_absent_folder_are_named(client, folder):
    home = folder(table("credit"), 2)
    (home / "part-9.parquet").write_text("not Parquet")
    with pytest.raises(gm.GlassmineError, match=r"part-9.parquet is cut short"):
        gm.fit(home, "class", cluster=client)
    with pytest.raises(gm.GlassmineError, match=r"The workers cannot find .*nowhere"):
        gm.fit(home / "nowhere", "class", cluster=client)


def test_what_needs_all_rows_names_sample(client, folder):
    frame = table("credit").with_row_index("line")
    home = folder(frame)
    with pytest.raises(
        gm.GlassmineError, match=r"The method 'cn2' .* cannot run over partitions. Set `sample`"
    ):
        gm.fit(home, "class", "cn2", cluster=client)
    with pytest.raises(gm.GlassmineError, match=r"`prepare` .* Set `sample`"):
        gm.fit(home, "class", cluster=client, prepare=gm.steps.Filter("age > 30"))
    model = gm.fit(home, "class", "cn2", cluster=client, sample=300)
    assert str(model) == str(gm.fit(frame, "class", "cn2", sample=300))
    said = " ".join(map(str, model.notices))
    assert "300 of the 1,000 rows" in said
    assert "identifiers: 'line'" in said


def test_unusable_cells_may_all_lie_in_one_partition(client, folder):
    x = np.random.default_rng(0).normal(size=3000).round(3)
    frame = pl.DataFrame({"x": x.astype(str), "y": x > 0}).with_columns(
        x=pl.when(pl.int_range(3000) < 12).then(pl.format("lost {}", pl.int_range(3000))).otherwise("x")
    )
    home = folder(frame, ending="csv")
    frame.write_csv(whole := home.parent / "whole.csv")
    assert str(gm.fit(home, "y", "logistic", cluster=client)) == str(gm.fit(whole, "y", "logistic"))


def test_files_and_lines_that_are_left_out_are_named(client, folder, caplog):
    home = folder(pl.DataFrame({"x": np.arange(200) % 7, "y": np.arange(200) % 7 > 3}), 2, "csv")
    (home / "part-2.csv.zst").write_bytes(b"packed")
    assert gm.fit(home, "y", cluster=client, skip=-1).fitted.n_rows == 198
    assert "another kind: 'part-2.csv.zst'" in caplog.text and "each of the 2 files" in caplog.text


def test_a_step_cannot_read_text_that_is_kept_as_hashes(client, folder):
    number = pl.int_range(120_000)
    home = folder(pl.select(id=pl.format("c{}", number), x=number % 7, y=number % 7 > 3), 2)
    steps = [{"step": "derive", "name": "branch", "sql": "LEFT(id, 2)"}]
    with pytest.raises(gm.GlassmineError, match=r"'id' has about .* No step of `prepare` can read it"):
        gm.fit(home, "y", cluster=client, sample=1000, prepare=steps)


def test_a_blank_target_does_not_make_groups_of_a_row_counter(client, folder):
    number = pl.int_range(500)
    frame = pl.select(id=number, x=number % 7, y=pl.when(number != 250).then(number % 7 > 3))
    with running(None, client):
        assert repeated_in_partitions(task(folder(frame), "y", {}).training) is None


def test_a_table_too_large_for_a_worker_is_not_sent_to_one(client, monkeypatch):
    limit = min(worker["memory_limit"] for worker in client.scheduler_info()["workers"].values())
    monkeypatch.setattr(workers, "PROGRAM", limit - 1_000_000)
    x = np.random.default_rng(0).normal(size=200_000)
    with pytest.raises(gm.GlassmineError, match=r"a worker has room for 1\. .*`sample`"):
        gm.fit({"x": x, "y": x > 0}, "y", cluster=client)
