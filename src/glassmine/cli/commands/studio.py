import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import glassmine as gm
from glassmine.base.errors import optional
from glassmine.cli import flags
from glassmine.cli.preparing import PrepareFlags
from glassmine.cli.reading import ReadingFlags


def studio(
    data: flags.Data,
    /,
    *,
    target: Annotated[str | None, Parameter(name=("--target", "-t"), help="The column to predict.")] = None,
    method: Annotated[
        str | None,
        Parameter(name=("--method", "-m"), help="Who advises: cart (the default), chaid, quest or c50."),
    ] = None,
    start: Annotated[
        Path | None, Parameter(help="A tree to start from: a model (.json) or directives.")
    ] = None,
    session: Annotated[
        Path | None,
        Parameter(help="Where each edit is saved. The default is DATA.TARGET.METHOD.studio.json."),
    ] = None,
    holdout: Annotated[float, Parameter(help="The share of rows kept back for testing; 0 for none.")] = 0.25,
    groups: Annotated[
        str | None, Parameter(help="Hold out rows that share this column's value together.")
    ] = None,
    order: Annotated[str | None, Parameter(help="Hold out the latest rows, by this column.")] = None,
    port: Annotated[int, Parameter(help="The port on this machine; 0 for any that is free.")] = 0,
    no_browser: Annotated[bool, Parameter(help="Only print the address.")] = False,
    settings: flags.Assignments = (),
    reading: ReadingFlags | None = None,
    columns: flags.ColumnFlags | None = None,
    preparing: PrepareFlags | None = None,
    classes: flags.ClassFlags | None = None,
    size: flags.SizeFlags | None = None,
    running: flags.RunFlags | None = None,
) -> None:
    """Build a tree by hand, in the browser."""
    for module in ("starlette", "uvicorn"):
        optional(module, "studio")
    import threading
    import webbrowser

    from glassmine.studio.desk import Desk, default_file
    from glassmine.studio.server import Studio, listen

    options = flags.options(reading, columns, preparing, classes, size, running)
    options |= {"holdout": holdout, "groups": groups, "order": order} | flags.assigned(settings)
    with listen(port) as listener:
        tree = gm.load(start) if start and start.suffix.lower() == ".json" else start
        builder = gm.TreeBuilder(data, target, method, start=tree, **options)
        desk = Desk(builder, (session or default_file(builder)).expanduser())
        served = Studio(desk, listener)
        print(served.url, flush=True)
        saving = "Resumed the work in" if desk.resumed else "Each edit is saved in"
        print(f"{saving} {desk.file}. Stop the studio with Ctrl-C.", file=sys.stderr)
        if not no_browser:  # a browser in the terminal would otherwise wait for a page that is not yet served
            threading.Thread(target=webbrowser.open, args=(served.url,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            served.run()
