"""What an analyst would write: pandas reads a CSV file, a scikit-learn tree scores it, pandas writes the result."""

import time

import pandas as pd
from clock import answer, arguments
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

given = arguments()
training = pd.read_csv(given["training"])
target = training.pop("target")
coder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
coding = make_column_transformer(
    (coder, make_column_selector(dtype_exclude="number")), remainder="passthrough"
)
model = make_pipeline(coding, DecisionTreeClassifier(max_leaf_nodes=given["leaves"])).fit(training, target)

start = time.perf_counter()
for i, part in enumerate(pd.read_csv(given["path"], usecols=list(training), chunksize=500_000)):
    probabilities = model.predict_proba(part)
    scores = pd.DataFrame(probabilities, columns=model.classes_)
    scores.insert(0, "prediction", model.classes_[probabilities.argmax(axis=1)])
    scores.to_csv(given["output"], mode="a" if i else "w", header=not i, index=False)
answer(seconds=time.perf_counter() - start)
