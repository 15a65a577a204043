import glassmine as gm
from glassmine.cli import flags, studying
from glassmine.cli.preparing import PrepareFlags
from glassmine.cli.reading import ReadingFlags


def compare(
    data: flags.Data,
    /,
    *,
    target: flags.Target,
    methods: flags.Methods = None,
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
    """Test methods against each other on the same splits."""
    options = flags.options(reading, columns, prepare, classes, validation, size, running, cluster)
    print(gm.compare(data, target, methods, **options | flags.assigned(settings)))
