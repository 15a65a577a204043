"""CART from a frame in memory. glassmine and rpart find five surrogates per split; the other two find none.

scikit-learn gets categories as ordered codes, which is its quickest way in. Both default fits are eleven
trees at cp = 0.001. LightGBM cuts numbers into 255 bins, and on letter regresses on the class's code.
"""

from benchmarks.trees import against_python, against_r


def run():
    for name in (100_000, "adult", "letter"):
        yield from against_python(name)
        yield against_r(name, "cart")
