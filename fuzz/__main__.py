"""Fuzz one of glassmine's own parsers: ``python -m fuzz NAME -max_total_time=60``, with libFuzzer's flags.

Any error but a ``GlassmineError`` is a fault. Its input is saved as ``out/fuzz/NAME-crash-*``; give that file in
place of the flags to see it again.
"""

import logging
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

os.environ["NUMBA_BOUNDSCHECK"] = "1"
HOME = Path(__file__).parent.parent / "out" / "fuzz"
os.environ["NUMBA_CACHE_DIR"] = str(HOME / "compiled")  # the cache does not know which code checks bounds

# Numba cannot compile instrumented code.
SOURCE = Path(__file__).parent.parent / "src"
KERNELS = [".".join(path.relative_to(SOURCE).with_suffix("").parts) for path in SOURCE.rglob("*kernels.py")]
atheris.instrument_imports(include=["glassmine"], exclude=KERNELS).__enter__()

import glassmine as gm  # noqa: E402
from fuzz.targets import TARGETS  # noqa: E402

if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
    sys.exit(f"Name one of: {', '.join(TARGETS)}.")
name, flags = sys.argv[1], sys.argv[2:]
target, corpus = TARGETS[name], HOME / name
logging.getLogger("glassmine").setLevel(logging.ERROR)
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(target.seeds()):
    (corpus / f"seed-{number}").write_bytes(seed)


def attempt(content):
    with tempfile.TemporaryDirectory() as folder, suppress(gm.GlassmineError):
        file = Path(folder, target.file)
        file.write_bytes(content)
        target.use(file)


places = [] if any(not flag.startswith("-") for flag in flags) else [str(corpus)]
options = {"custom_mutator": target.mutator} if target.mutator else {}
atheris.Setup([name, f"-artifact_prefix={corpus}-", "-timeout=120", *flags, *places], attempt, **options)
atheris.Fuzz()
