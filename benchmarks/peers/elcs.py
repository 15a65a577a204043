"""One run of scikit-eLCS on a table of numbers whose last column is the class."""

import time

import numpy as np
from clock import answer, arguments
from skeLCS import eLCS

given = arguments()
table = np.load(given["path"]).astype(float)
model = eLCS(learning_iterations=given["presentations"], N=given["population"], random_state=0)
start = time.perf_counter()
model.fit(table[:, :-1], table[:, -1])
answer(seconds=time.perf_counter() - start)
