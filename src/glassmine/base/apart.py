"""A call in a process of its own, for compiled libraries that a damaged file can crash."""

import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable
from typing import Any


def apart[R](function: Callable[..., R], *arguments: Any, **options: Any) -> R:
    """Return or raise what the call does; ``ChildProcessError`` if it crashes. Its warnings are repeated here."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((function, arguments, options)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        check=False,
    )
    if done.returncode:
        raise ChildProcessError("its reader crashed")
    result, error, warned = pickle.loads(done.stdout)
    for text in warned:
        warnings.warn(text, stacklevel=2)
    if error is not None:
        raise error
    return result


def _serve() -> None:
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the library prints must not mix with the answer
    function, arguments, options = pickle.load(sys.stdin.buffer)
    result = error = None
    with warnings.catch_warnings(record=True) as warned:
        try:
            result = function(*arguments, **options)
        except Exception as raised:
            error = raised
    with answer:
        pickle.dump((result, error, [str(warning.message) for warning in warned]), answer)


if __name__ == "__main__":
    _serve()
