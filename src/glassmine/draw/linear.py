"""A linear model as a forest plot of its clearest effects."""

import polars as pl

from glassmine.base.words import quoted
from glassmine.draw.charts import Span, forest
from glassmine.draw.picture import Picture
from glassmine.forms.linear import Linear

_EXTREME = 1e6  # an odds ratio beyond this, either way, is drawn at it


def clearest(model: Linear, most: int) -> pl.DataFrame:
    """The coefficients with the smallest p-values; where those are withheld, each input's largest."""
    table = model.coefficients().filter(pl.col("input").is_not_null() & pl.col("estimate").is_not_null())
    importance = pl.col("input").replace_strict(model.importance(), default=0.0, return_dtype=pl.Float64)
    turn = pl.col("estimate").abs().rank("ordinal", descending=True).over("input")
    return table.sort("log_p", turn, -importance, nulls_last=True).head(most)


def picture(model: Linear, max_terms: int = 25) -> Picture:
    table, schema = clearest(model, max_terms), model.schema
    names = (
        ["estimate", "low", "high"]
        if schema.regression
        else ["odds_ratio", "odds_ratio_low", "odds_ratio_high"]
    )
    values = [pl.col(name).fill_null(pl.col(names[0])) for name in names]
    if not schema.regression:
        values = [value.clip(1 / _EXTREME, _EXTREME) for value in values]
    label = pl.col("term") if len(schema.classes) <= 2 else pl.col("class") + ": " + pl.col("term")
    spans = [
        Span(*row) for row in table.select(label, *values, (pl.col("p_value") < 0.05).fill_null(False)).rows()
    ]
    interval = ", with its 95% interval" if table["low"].count() else ""
    if schema.regression:
        return forest("Coefficients", spans, f"change in {quoted(schema.target.name)}{interval}", 0)
    others = quoted(schema.classes[model.baseline or 0])
    which = f"of {quoted(model.outcomes[0])}" if len(schema.classes) == 2 else f"against {others}"
    return forest("Odds ratios", spans, f"odds ratio {which}{interval}", 1, ratios=True)
