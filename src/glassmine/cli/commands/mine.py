from pathlib import Path

import glassmine as gm
from glassmine.cli import flags, studying
from glassmine.cli.preparing import PrepareFlags
from glassmine.cli.reading import ReadingFlags


def mine(
    data: flags.Data,
    /,
    *,
    target: flags.Target,
    methods: flags.Methods = None,
    output: studying.Folder = Path("out"),
    settings: flags.Assignments = (),
    reading: ReadingFlags | None = None,
    columns: flags.ColumnFlags | None = None,
    prepare: PrepareFlags | None = None,
    classes: flags.ClassFlags | None = None,
    validation: studying.ValidationFlags | None = None,
    size: flags.SizeFlags | None = None,
    running: flags.RunFlags | None = None,
    cluster: flags.ClusterFlags | None = None,
) -> None:
    """The main job: audit, compare methods, find nuggets and write a report."""
    options = flags.options(reading, columns, prepare, classes, validation, size, running, cluster)
    studying.deliver({target: gm.mine(data, target, methods, **options | flags.assigned(settings))}, output)
