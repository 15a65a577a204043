"""Numba's cache notices changes only in a kernel's own file, so a kernel may use nothing from another.

The exception is base/kernels.py, whose checksum is in the cached names.
"""

import ast
import os
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import glassmine
from glassmine.learners.trees import stock_kernels

SOURCE = Path(glassmine.__file__).parent


def borrowed(source):
    """The names that kernels take from glassmine's other modules, or from constants computed with them."""
    module = ast.parse(source)

    def names(nodes):
        return {node.id for top in nodes for node in ast.walk(top) if isinstance(node, ast.Name)}

    imports = [node for node in module.body if isinstance(node, ast.ImportFrom)]
    ours = [node for node in imports if node.level or node.module.startswith("glassmine")]
    ours = [node for node in ours if node.module != "glassmine.base.kernels"]
    foreign = {alias.asname or alias.name for node in ours for alias in node.names}
    for node in module.body:
        if isinstance(node, ast.Assign) and names([node.value]) & foreign:
            foreign |= names(node.targets)
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    compiled = [f for f in functions if names(f.decorator_list) & {"kernel", "inlined"}]
    return names(statement for function in compiled for statement in function.body) & foreign


def test_the_check_sees_a_borrowed_callee_and_constant():
    source = "from glassmine.a import f, A\nB = A + 1\n@kernel\ndef g(x: A):\n    return f(x) + B"
    assert borrowed(source) == {"f", "B"}


def test_a_cached_name_holds_the_checksum_of_the_shared_aids():
    checksum = zlib.crc32((SOURCE / "base" / "kernels.py").read_bytes())
    assert f"weigh_branches_{checksum:08x}" in stock_kernels.weigh_branches._cache._impl.filename_base


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted(SOURCE.rglob("*.py"))
        if "base.kernels import" in path.read_text(encoding="utf-8")
    ],
    ids=lambda path: str(path.relative_to(SOURCE)),
)
def test_kernels_use_only_their_own_file(path):
    assert borrowed(path.read_text(encoding="utf-8")) == set()


@pytest.mark.parametrize("writable", [True, False])
def test_a_first_fit_compiles_only_its_own_kernels_with_or_without_a_cache(writable, tmp_path):
    settings = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path if writable else Path(os.devnull, "cache")),
        "NUMBA_DISABLE_JIT": "0",
    }
    code = "import glassmine as gm; gm.fit(gm.datasets.iris(), 'class', 'perceptron')"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | settings, capture_output=True, text=True
    )
    assert done.returncode == 0 and ("set NUMBA_CACHE_DIR" in done.stderr) != writable
    assert {file.name.split(".")[0] for file in tmp_path.rglob("*.nbi")} == (
        {"unit_kernels"} if writable else set()
    )
