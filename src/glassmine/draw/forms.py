"""Any form's picture. A form with a picture of its own has a module here, named after it, with ``picture``."""

import importlib
import importlib.util
from itertools import islice
from typing import Any

from glassmine.draw.charts import bars
from glassmine.draw.picture import Picture
from glassmine.forms.form import Form


def picture_of(form: Form, **options: Any) -> Picture:
    name = f"glassmine.draw.{type(form).__name__.lower()}"
    draw = importlib.import_module(name).picture if importlib.util.find_spec(name) else importance
    return draw(form, **options)


def importance(form: Form, max_inputs: int = 20) -> Picture:
    return bars("What drives the model", dict(islice(form.importance().items(), max_inputs)), "importance")
