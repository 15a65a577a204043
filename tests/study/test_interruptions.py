"""No command replaces its input, and no mishap loses earlier results or prints a traceback."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import steady
from samples import INPUTS, path

import glassmine as gm
from glassmine.base.files import write_files
from glassmine.cli.outputs import STUDY_FILES

MINE = ["mine", str(path("iris")), "-t", "class", "-m", "cart", "--folds", "2", "--repeats", "1"]


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}


def program(arguments, before="", **options):
    """The real entry point in a process of its own, after the statements in ``before``."""
    start = f"import os, runpy, signal, sys\nrunpy.run_path({steady.__file__!r})"
    script = f"{start}\n{before}\nfrom glassmine.cli.app import main\nmain()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], check=False, timeout=300, **options
    )


@pytest.fixture
def earlier(tmp_path, monkeypatch):
    """The files of an earlier run, in ``out``."""
    monkeypatch.chdir(tmp_path)
    write_files({f"out/{name}": "earlier" for name in STUDY_FILES})
    return contents("out")


@pytest.mark.parametrize(
    "command",
    [
        "audit d.csv -o d.csv",
        "associations d.csv -o other.csv -o d.csv",
        "guha d.csv -o link.csv",
        "guha d.csv m.json -o m.json",
        "som d.csv -o ./out/../d.csv",
        "fit d.csv -t class -o d.csv",
        "fit d.csv -t class --prepare m.json -o m.json",
        "fit sqlite:///d.csv --table t -t class -o d.csv",
        "rules m.json d.csv -t class -o m.json",
        "predict m.json d.csv -o d.csv",
        "predict m.json d.csv -o m.json",
        "evaluate m.json d.csv -o d.csv",
        "export m.json --to sql -o m.json",
        "extract m.json d.csv -o m.json",
        "extract m.json d.csv --curve d.csv",
        "induce . -t d --definitions m.json -o m.json",
        "studio d.csv -t class --no-browser --session d.csv",
        "mine d.csv -t class --prepare out/recipe.toml",
        "run out/recipe.toml",
    ],
)
def test_no_command_replaces_an_input(cli, command):
    shutil.copy(path("iris"), "d.csv")
    Path("link.csv").symlink_to("d.csv")
    write_files({"m.json": "{}", "out/recipe.toml": '# my notes\nbundled = "iris"\ntarget = "class"\n'})
    before = contents(".") | contents("out")
    done = cli(*command.split())
    assert (done.status, contents(".") | contents("out")) == (2, before)
    assert "would replace an input" in done.err


def test_a_study_can_be_run_again_into_its_own_folder(cli):
    assert cli(*MINE).status == 0
    first = contents("out")
    assert set(first) == set(STUDY_FILES)
    assert cli("run", "out/recipe.toml").status == 0
    assert all(contents("out")[name] == first[name] for name in ("recipe.toml", "model.json"))
    assert "would replace an input" in cli("run", "out/recipe.toml", "--data", path("iris")).err


def test_an_impossible_destination_is_refused_before_the_work(cli):
    Path("file").touch()
    assert "file is not a folder" in cli("mine", "absent.csv", "-t", "y", "-o", "file/out").err


def test_a_folder_in_the_way_of_one_file_spares_the_others(earlier):
    Path("out/folder").mkdir()
    with pytest.raises(gm.GlassmineError, match="it is a folder"):
        write_files({"out/folder": "new", "out/model.json": "new"})
    assert contents("out") == earlier


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_the_middle_of_saving_loses_nothing(earlier, number):
    hook = f"sys.addaudithook(lambda e, a: e == 'open' and '/out/.' in str(a[0]) and str(a[0]).endswith('.toml') and os.kill(os.getpid(), {number:d}))"  # noqa: E501
    done = program(MINE, hook)
    if number == signal.SIGKILL:
        assert done.returncode == -number and earlier.items() <= contents("out").items()
    else:
        assert (done.returncode, done.stderr) == (128 + number, b"glassmine: interrupted.\n")
        assert contents("out") == earlier


@pytest.mark.parametrize(
    "action",
    [
        "os.kill(os.getpid(), 2)",
        "type('Finalised', (), {'__del__': lambda _: os.kill(os.getpid(), 2)})() and None"
        " or time.sleep(20) or os._exit(1)",
    ],
)
def test_ctrl_c_while_starting_or_inside_a_callback(action):
    hook = f"import time\nsys.addaudithook(lambda e, a: e == 'import' and a[0] == 'cyclopts' and ({action}))"
    done = program(["methods"], hook)
    assert (done.returncode, done.stderr) == (130, b"glassmine: interrupted.\n")


def test_ctrl_c_between_two_files_waits_for_the_last(earlier, monkeypatch):
    rename = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (rename(*paths), signal.raise_signal(signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt):
        write_files({f"out/{name}": "new" for name in STUDY_FILES})
    assert contents("out") == dict.fromkeys(STUDY_FILES, b"new")


def test_two_runs_at_once_leave_the_files_of_one(earlier, monkeypatch):
    rival = threading.Thread(target=write_files, args=({f"out/{name}": "second" for name in STUDY_FILES},))
    rename = Path.replace

    def overtaken(*paths):
        rename(*paths)
        if rival.ident is None:
            rival.start()
            rival.join(0.3)

    monkeypatch.setattr(Path, "replace", overtaken)
    write_files({f"out/{name}": "first" for name in STUDY_FILES})
    rival.join()
    assert contents("out") == dict.fromkeys(STUDY_FILES, b"second")


@pytest.mark.parametrize("name", ["p.csv", "p.csv.gz", "p.parquet", "p.xlsx"])
def test_a_full_disk_leaves_the_earlier_file(cli, name):
    import resource

    gm.fit(path("iris"), "class").save("m.json")
    write_files({f"out/{name}": "earlier"})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(gm.GlassmineError, match=f"Cannot write out/{name}"):
            gm.score(gm.load("m.json"), path("iris"), f"out/{name}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents("out") == {name: b"earlier"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_one_message():
    with Path("/dev/full").open("w") as full:
        done = program(["methods", "cart"], stdout=full)
    assert (done.returncode, done.stderr) == (
        2,
        b"glassmine: Cannot write the result: No space left on device.\n",
    )


def test_a_study_is_saved_though_nobody_reads_its_notices_or_its_answer(earlier):
    reading, writing = os.pipe()
    os.close(reading)
    arguments = ["mine", INPUTS / "blank_target.csv", "-t", "state", *MINE[4:]]
    assert program(arguments, stdout=writing, stderr=writing).returncode == 141
    os.close(writing)
    assert gm.load("out/model.json").method == "cart"


def test_results_are_utf8_whatever_the_locale():
    done = program(["audit", INPUTS / "decimal_comma.csv"], env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "výška" in done.stdout.decode()


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [("pyreadstat", "stats", [INPUTS / "survey.sav"]), ("sqlalchemy", "databases", ["x.db", "--table", "t"])],
)
def test_a_missing_extra_names_the_command_that_installs_it(cli, monkeypatch, module, extra, arguments):
    monkeypatch.setitem(sys.modules, module, None)
    done = cli("audit", *arguments)
    assert done.status == 2 and sys.executable in done.err
    assert f'-m pip install "glassmine[{extra}]"' in done.err
