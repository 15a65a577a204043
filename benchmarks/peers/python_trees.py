"""One tree by scikit-learn or LightGBM, from a pandas frame, encoding included."""

import warnings

import numpy as np
import pandas as pd
from clock import answer, arguments, seconds

given = arguments()
table = pd.read_csv(given["path"], keep_default_na=False, na_values=[""])
inputs, target = table.iloc[:, :-1], table.iloc[:, -1]
text = inputs.select_dtypes(exclude="number").columns
levels = {name: pd.CategoricalDtype(inputs[name].dropna().unique()) for name in text}


def as_numbers(rows):
    """scikit-learn has no categories. Their codes are the quickest way in; indicators would be slower."""
    codes = {name: rows[name].astype(levels[name]).cat.codes for name in text}
    return rows.assign(**codes).to_numpy(np.float32)


def scikit_learn(rows, **limits):
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7, max_depth=30, **limits)
    return tree.fit(as_numbers(inputs[:rows]), pd.factorize(target[:rows])[0])


def lightgbm(rows):
    import lightgbm

    codes, classes = pd.factorize(target[:rows])
    # Its multiclass objective grows a tree per class, so one tree can only regress on the codes.
    objective = "binary" if len(classes) == 2 else "regression"
    settings = {"objective": objective, "num_leaves": given["leaves"], "min_data_in_leaf": 7, "verbose": -1}
    data = lightgbm.Dataset(inputs[:rows].astype(levels), codes)
    return lightgbm.train(settings, data, num_boost_round=1)


warnings.simplefilter("ignore")
if given["task"] == "predict":
    tree = scikit_learn(given["training_rows"], max_leaf_nodes=given["leaves"])
    answer(seconds=seconds(lambda: tree.predict(as_numbers(inputs))))
else:
    fit = {"scikit-learn": scikit_learn, "lightgbm": lightgbm}[given["task"]]
    answer(seconds=seconds(lambda: fit(None), warm_up=lambda: fit(2000)))
