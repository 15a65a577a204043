"""LightGBM's mean accuracy, with default settings, over the folds of each table."""

import numpy as np
import pandas as pd
from clock import answer, arguments
from lightgbm import LGBMClassifier


def accuracy(path):
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    fold, y = table.pop("fold"), table.pop(table.columns[-1])
    x = table.astype(dict.fromkeys(table.select_dtypes(exclude="number").columns, "category"))
    fits = ((LGBMClassifier(verbose=-1).fit(x[fold != k], y[fold != k]), fold == k) for k in fold.unique())
    return float(np.mean([model.score(x[test], y[test]) for model, test in fits]))


answer(accuracy=[accuracy(path) for path in arguments()["tables"]])
