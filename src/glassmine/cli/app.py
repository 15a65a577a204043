"""The ``glassmine`` program. Results go to standard output; notices and refusals to standard error."""

import importlib
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from glassmine.base.errors import GlassmineError
from glassmine.base.notices import logger
from glassmine.cli import commands

REFUSED, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


class _StandardError(logging.Handler):
    """Looks the stream up for each notice, because a progress bar stands in for it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def application() -> App:
    """Each module of ``commands`` defines the command of its name."""
    app = App(
        name="glassmine",
        help="A table goes in. Readable, tested knowledge comes out. Start with: glassmine demo",
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(getattr(importlib.import_module(f"{commands.__name__}.{module.name}"), module.name))
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    handler = _StandardError()
    logger.addHandler(handler)
    try:
        application()(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (GlassmineError, CycloptsError) as refusal:
        print(f"glassmine: {refusal}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print("glassmine: interrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the final flush fails too
        return PIPE_CLOSED
    finally:
        logger.removeHandler(handler)
    return 0


def main() -> None:
    status = run(sys.argv[1:])
    if status == INTERRUPTED:
        # At once: Python would wait for busy threads, and reports an interrupt inside `exec` a second time.
        os._exit(status)
    sys.exit(status)
