"""The Wisconsin comparison as one would write it with scikit-learn, on every core."""

import itertools
import warnings

import numpy as np
import pandas as pd
from clock import answer, arguments, seconds
from scipy import stats
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

warnings.simplefilter("ignore")
table = pd.read_csv(arguments()["path"]).drop(columns="id")
x, y = table.drop(columns="class"), table["class"]
models = [
    DecisionTreeClassifier(random_state=0),
    make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression()),
    make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), MLPClassifier(random_state=0)),
]


def study(repeats=10):
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=repeats, random_state=0)
    runs = [cross_validate(m, x, y, cv=folds, scoring=["accuracy", "roc_auc"], n_jobs=-1) for m in models]
    gaps = (one["test_accuracy"] - other["test_accuracy"] for one, other in itertools.combinations(runs, 2))
    return [
        2 * stats.t.sf(abs(d.mean()) / np.sqrt((1 / len(d) + 1 / 9) * d.var(ddof=1)), len(d) - 1)
        for d in gaps
    ]


answer(seconds=seconds(study, warm_up=lambda: study(1)))
