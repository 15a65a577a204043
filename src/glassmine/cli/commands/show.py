from pathlib import Path

import glassmine as gm


def show(model: Path, /, *, rules: bool = False) -> None:
    """Print a saved model.

    Parameters
    ----------
    model
        A model file.
    rules
        Print it as if-then rules.
    """
    loaded = gm.load(model)
    print(loaded.rules() if rules else loaded)
