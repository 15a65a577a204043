"""Every example in the manual and in a docstring runs, and the manual builds with no broken link.

A page's examples run in order in a folder that holds the test tables. A ``console`` block's ``$ glassmine`` lines
are commands. A ``toml`` or ``text`` block with a ``title`` is saved under that name. Commands that need what a
test lacks, such as a user's own server, stand in ``sh`` blocks.
"""

import doctest
import importlib
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from samples import BUNDLED, INPUTS, TESTS

import glassmine as gm

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
DOCUMENTED = [
    path for path in sorted((ROOT / "src").rglob("*.py")) if ">>> " in path.read_text(encoding="utf-8")
]


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.stem)
def test_a_pages_examples_run(page, cli, tmp_path):
    for folder in (TESTS / "data", BUNDLED):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(INPUTS / "survey.sav", tmp_path)
    names = {"gm": gm}  # the manual says so once
    for language, title, text in blocks(page):
        if title:
            Path(title).write_text(text, encoding="utf-8")
        if language == "toml":
            assert tomllib.loads(text)
        elif language == "python":
            exec(compile(text, str(page), "exec"), names)
        elif language == "console":
            for command in re.findall(r"^\$ glassmine (.*)", text.replace("\\\n", " "), re.MULTILINE):
                outcome = cli(*shlex.split(command.partition(" > ")[0], comments=True))
                assert outcome.status == 0, f"glassmine {command}\n{outcome.err}"


@pytest.mark.parametrize("path", DOCUMENTED, ids=lambda path: path.stem)
def test_a_docstrings_examples_hold(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted and not failed


def test_the_manual_builds(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    assert "--keep" in (tmp_path / "commands" / "index.html").read_text(encoding="utf-8")
