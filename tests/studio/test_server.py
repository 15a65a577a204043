import signal
import subprocess
import sys

import httpx
import pytest
from samples import INPUTS, path, table

import glassmine as gm
from glassmine.base.errors import GlassmineError
from glassmine.studio import desk as desks
from glassmine.studio.desk import Desk, Edit
from glassmine.studio.server import listen
from glassmine.studio.views import Views

TAKE = {"revision": 0, "action": "take"}


def client(url):
    address = httpx.URL(url)
    return httpx.Client(
        base_url=address.copy_with(query=None), params=address.params, trust_env=False, timeout=120
    )


def test_every_request_needs_the_token_and_our_own_host_and_origin(serve):
    url, builder = serve(table("vote"), table("vote").columns[-1])
    port, token = httpx.URL(url).port, httpx.URL(url).params["token"]
    faults = [
        ("", {}),
        (f"?token={token[:-1]}", {}),
        ("?token=ž", {}),
        (f"?token={token}", {"Host": f"example.invalid:{port}"}),
        (f"?token={token}", {"Origin": "http://example.invalid"}),
        (f"?token={token}", {"Origin": f"http://127.0.0.1:{port + 1}"}),
        (f"?token={token}", {"Origin": "null"}),
    ]
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as bare:
        for query, headers in faults:
            for route in ("/", "/setup", "/state", "/automatic", "/nowhere"):
                assert bare.get(route + query, headers=headers).status_code == 403
            for route in ("/edit", "/node/rows", "/download/model"):
                assert bare.post(route + query, headers=headers, json=TAKE).status_code == 403
    assert builder.model.size == 1
    with client(url) as ours:
        assert (
            ours.post("edit", json=TAKE, headers={"Origin": f"http://127.0.0.1:{port}"}).json()["revision"]
            == 1
        )
        assert ours.post("download/model", json={"revision": 1, "path": "m.json"}).status_code == 400
        assert ours.post("edit", content=b"\xff{").status_code == 400
        assert (
            "no request 'work.json'"
            in ours.post("download/work.json", json={"revision": 1}).json()["refusal"]
        )
        overlap = {"column": builder.training.names[0], "groups": [["y"], ["y", "n"]]}
        assert (
            "overlap"
            in ours.post("edit", json={"revision": 1, "action": "split", "split": overlap}).json()["refusal"]
        )
    assert serve(table("vote"), table("vote").columns[-1])[0].split("=")[1] != token


def test_it_listens_on_loopback_and_refuses_a_port_in_use():
    with listen() as first:
        host, port = first.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(GlassmineError, match=f"port {port}"):
            listen(port)


def test_the_command_prints_its_address_first_and_saves_in_the_working_folder(tmp_path):
    command = [sys.executable, "-m", "glassmine", "studio", path("iris"), "-t", "class", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        try:
            with client(process.stdout.readline().strip()) as ours:
                assert len(ours.post("edit", json=TAKE).json()["nodes"]) == 3
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert [file.name for file in tmp_path.iterdir()] == ["iris.class.cart.studio.json"]


def test_a_missing_extra_names_the_command_that_installs_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    status, out, err = cli("studio", path("iris"), "-t", "class")
    assert (status, out) == (2, "") and 'pip install "glassmine[studio]"' in err


def desk_at(file, frame=None, **settings):
    return Desk(gm.TreeBuilder(table("credit") if frame is None else frame, "class", **settings), file)


def test_a_restart_resumes_the_tree_with_undo_and_redo(tmp_path):
    first = desk_at(tmp_path / "w.json")
    for revision, action in enumerate(["grow", "grow", "prune", "undo"]):
        first.edit(Edit(revision, action, levels=1))
    again = desk_at(tmp_path / "w.json").builder
    assert again.directives() == first.builder.directives()
    assert [again.model.size, again.redo().model.size, again.undo().undo().model.size] == [4, 1, 2]


def test_a_starting_tree_never_overwrites_saved_work(tmp_path):
    start = gm.TreeBuilder(table("credit"), "class").split("root", "age", cuts=30).directives()
    desk_at(tmp_path / "w.json").edit(Edit(0, "grow", levels=2))
    desk = desk_at(tmp_path / "w.json", start=start)
    desk.edit(Edit(0, "take", "1"))
    builder = desk_at(tmp_path / "w.json", start=start).builder
    assert [builder.model.size, builder.undo().model.size, builder.undo().model.size] == [3, 2, 4]


def test_an_edit_that_cannot_be_saved_is_not_made(tmp_path):
    one, other = desk_at(tmp_path / "w.json"), desk_at(tmp_path / "w.json")
    one.edit(Edit(0, "take"))
    (tmp_path / "file").touch()
    for desk, message in ((other, "Another studio"), (desk_at(tmp_path / "file" / "w.json"), "Cannot write")):
        with pytest.raises(GlassmineError, match=message):
            desk.edit(Edit(0, "grow", levels=2))
        assert desk.builder.model.size == 1
    assert desk_at(tmp_path / "w.json").builder.model.size == 2


def test_saved_work_that_does_not_fit_is_refused_and_kept(tmp_path):
    file = tmp_path / "w.json"
    desk_at(file).edit(Edit(0, "take", column="age"))
    saved = file.read_bytes()
    with pytest.raises(GlassmineError, match=r"w.json does not fit.*'age'"):
        desk_at(file, table("credit").drop("age"))
    with pytest.raises(GlassmineError, match="holds a cart tree"):
        desk_at(file, method="chaid")
    assert file.read_bytes() == saved
    file.write_bytes(saved[:-9])
    with pytest.raises(GlassmineError, match="damaged"):
        desk_at(file)


def test_a_long_history_is_saved_from_the_present_outwards(tmp_path, monkeypatch):
    monkeypatch.setattr(desks, "MOST_SAVED", 6)
    desk = desk_at(tmp_path / "w.json")
    for revision, column in enumerate(["age", "job", "purpose", "housing", "duration"]):
        desk.edit(Edit(revision, "take", column=column))
    drafts, position = desk_at(tmp_path / "w.json").builder.history
    assert ([draft.splits[()].column for draft in drafts], position) == (
        ["purpose", "housing", "duration"],
        2,
    )


@pytest.mark.parametrize(
    ("name", "target", "method"),
    [
        ("dates_and_flags.csv", "renewed", "cart"),
        ("tiny_values.csv", "reading", "quest"),
        ("mostly_zero.csv", "audited", "chaid"),
        ("survey.sav", "returns", "c50"),
    ],
)
def test_every_column_is_charted_whole_and_can_be_cut_where_the_page_offers(tmp_path, name, target, method):
    views = Views(Desk(gm.TreeBuilder(INPUTS / name, target, method), tmp_path / "w.json"))
    for column in views.setup()["columns"]:
        view = views.column("root", column)
        assert (
            sum(part["rows"] for part in [view["blank"], *view.get("bars", view.get("levels"))])
            == views.data.n_rows
        )
        for value, text in view.get("gaps", [])[::40]:
            below = views.builder.split("root", column, cuts=text, missing="stop").nodes()["rows"][1]
            cells = views.data[column].cells
            assert below == (cells < value if method == "cart" else cells <= value).sum()
