"""scikit-learn's MLPClassifier on scaled, one-hot inputs: its accuracy on given folds, or its time and loss."""

import warnings

import numpy as np
import pandas as pd
from clock import answer, arguments, seconds
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

warnings.simplefilter("ignore")
given = arguments()
frame = pd.read_csv(given["path"], keep_default_na=False, na_values=[""])
inputs, target = frame[given["inputs"]], frame.iloc[:, -1].to_numpy()
numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
coding = make_column_transformer(
    (numbers, make_column_selector(dtype_include="number")),
    remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
)
model = make_pipeline(coding, MLPClassifier(random_state=0, **given.get("settings", {})))

if "folds" in given:
    threadpool_limits(1)  # the folds share out the cores
    folds = PredefinedSplit(np.load(given["folds"]))
    predicted = cross_val_predict(model, inputs, target, cv=folds, n_jobs=-1 if len(frame) > 3000 else 1)
    answer(accuracy=float(np.mean(predicted == target)))
else:
    time = seconds(lambda: model.fit(inputs, target), warm_up=lambda: model.fit(inputs[:200], target[:200]))
    answer(seconds=time, loss=log_loss(target, model.predict_proba(inputs)))
