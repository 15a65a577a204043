from pathlib import Path

from glassmine.cli.saved import opened


def show(model: Path, /, *, rules: bool = False) -> None:
    """Print a saved model, findings or a program.

    Parameters
    ----------
    model
        The .json file.
    rules
        Print it as if-then rules.
    """
    kind, loaded = opened(model)
    print(loaded.rules() if rules and kind == "model" else loaded)
