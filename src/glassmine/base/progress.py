"""A progress bar on standard error, for work that turns out to be long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

PATIENCE = 0.5  # seconds of work before a bar appears

_taken: ContextVar[bool] = ContextVar("progress", default=False)


class _Bar:
    """Draws itself once the work has lasted, so that quick calls never import rich."""

    def __init__(self, label: str, total: float | None, cleanup: ExitStack) -> None:
        self.label, self.total, self.cleanup = label, total, cleanup
        self.done = 0.0
        self.due = time.monotonic() + PATIENCE
        self.lock = threading.Lock()
        self.redraw: Callable[[], None] | None = None

    def advance(self, steps: float) -> None:
        with self.lock:
            self.done += steps
            if self.redraw is None and time.monotonic() > self.due:
                self.redraw = self._show()
            if self.redraw is not None:
                self.redraw()

    def _show(self) -> Callable[[], None]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        task = self.cleanup.enter_context(display).add_task(escape(self.label), total=self.total)
        return lambda: display.update(task, completed=self.done)


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that any thread calls with the steps it has done. Only the outermost bar shows."""
    if _taken.get() or sys.stderr is None or not sys.stderr.isatty():
        yield lambda steps: None
        return
    with _taken.set(True), ExitStack() as cleanup:
        yield _Bar(label, total, cleanup).advance
