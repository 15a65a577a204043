"""The ``glassmine`` program. Results go to standard output; notices and refusals to standard error.

Little is imported before ``main`` has taken over Ctrl-C.
"""

import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from cyclopts import App

REFUSED, SIGNALLED, INTERRUPTED, PIPE_CLOSED = 2, 128, 130, 141


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def tell(text: str) -> None:
    """Say something on standard error. If nobody listens any more, the work goes on."""
    try:
        print(text, file=sys.stderr)  # looked up each time, as a progress bar stands in for it while it shows
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Send a stream that has failed nowhere, or its final flush fails too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def application() -> App:
    """Each module of ``commands`` defines the command of its name."""
    import pkgutil

    from cyclopts import App, Parameter

    from glassmine.cli import commands

    app = App(
        name="glassmine",
        help="A table goes in. Readable, tested knowledge comes out. Start with: glassmine demo",
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(getattr(importlib.import_module(f"{commands.__name__}.{module.name}"), module.name))
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    from cyclopts import CycloptsError

    from glassmine.base.errors import GlassmineError
    from glassmine.base.notices import logger
    from glassmine.cli.outputs import check_outputs

    handler = _StandardError()
    logger.addHandler(handler)
    try:
        command, given, _ = application().parse_args(arguments, exit_on_error=False, print_error=False)
        given.apply_defaults()
        check_outputs(given.arguments)
        command(*given.args, **given.kwargs)
        sys.stdout.flush()
        return 0
    except (GlassmineError, CycloptsError) as refusal:
        tell(f"glassmine: {refusal}")
    except MemoryError:
        tell("glassmine: There is not enough memory. Use fewer rows (`sample`) or columns (`exclude`).")
    except KeyboardInterrupt:
        tell("glassmine: interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        _discard(sys.stdout)
        return PIPE_CLOSED
    except OSError as error:
        tell(f"glassmine: {error.filename or 'Cannot write the result'}: {error.strerror or error}.")
        try:
            sys.stdout.flush()
        except OSError:
            _discard(sys.stdout)
    finally:
        logger.removeHandler(handler)
    return REFUSED


def main() -> None:
    received = _interrupt_on_signals()
    _settle_streams()
    status = INTERRUPTED
    try:
        status = run(sys.argv[1:])
    except BaseException:
        if not received:  # a library may turn an interrupt into an error of its own
            raise
        tell("glassmine: interrupted.")
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
    if status == INTERRUPTED:
        # At once: Python would wait for busy threads, and reports an interrupt inside `exec` a second time.
        os._exit(SIGNALLED + received[0] if received else status)
    sys.exit(status)


def _interrupt_on_signals() -> list[int]:
    """Being told to end tidies up as Ctrl-C does. Returns the list in which the signals are noted."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def unraisable(event: Any) -> None:
        """An interrupt that lands in a finaliser or in a callback of the compiler is lost, so it is sent again."""
        if not issubclass(event.exc_type, KeyboardInterrupt):
            return sys.__unraisablehook__(event)
        import threading

        # Raised in the timer's thread, it would not wake a main thread that waits.
        send = partial(os.kill, os.getpid()) if os.name == "posix" else signal.raise_signal
        threading.Timer(0.01, send, received[:1] or [signal.SIGINT]).start()

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), interrupt)
    sys.unraisablehook = unraisable
    return received


def _settle_streams() -> None:
    """Files and pipes get UTF-8 whatever the locale; a terminal shows escapes for what it lacks."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
