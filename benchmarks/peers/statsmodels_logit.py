"""statsmodels' logistic regression with standard errors, from a pandas frame, coded as glassmine codes it."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from clock import answer, arguments, seconds


def fit(frame):
    inputs, (codes, classes) = frame.iloc[:, :-1], pd.factorize(frame.iloc[:, -1], sort=True)
    numbers = inputs.select_dtypes("number")
    blanks = inputs.isna().loc[:, lambda table: table.any()].add_suffix(" is missing")
    levels = inputs.drop(columns=numbers.columns)
    indicators = [pd.get_dummies(levels, drop_first=True)] if levels.shape[1] else []
    table = pd.concat([numbers.fillna(numbers.median()), blanks, *indicators], axis=1)
    design = sm.add_constant(table.drop(columns=given["redundant"]).to_numpy(np.float64))
    model = sm.Logit if len(classes) == 2 else sm.MNLogit
    return model(codes, design, check_rank=False).fit(disp=False).bse


warnings.simplefilter("ignore")
given = arguments()
data = pd.read_csv(given["path"])
small = data.select_dtypes("number").iloc[:2000, :2].assign(target=np.arange(2000) % 2)
answer(
    seconds=seconds(
        lambda: fit(data), warm_up=lambda: sm.Logit(small["target"], small.iloc[:, :2]).fit(disp=False)
    )
)
