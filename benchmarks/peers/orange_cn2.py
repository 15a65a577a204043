"""One run of Orange's ordered CN2 with Laplace's estimate, which needs far fewer rules than its default entropy."""

import time

from clock import answer, arguments
from Orange.classification import CN2Learner
from Orange.classification.rules import LaplaceAccuracyEvaluator
from Orange.data import Domain, Table

table = Table(arguments()["path"])
*inputs, target = (*table.domain.attributes, *table.domain.class_vars)
table = table.transform(Domain(inputs, target))
learner = CN2Learner()
learner.rule_finder.quality_evaluator = LaplaceAccuracyEvaluator()
start = time.perf_counter()
model = learner(table)
answer(seconds=time.perf_counter() - start, rules=len(model.rule_list), inputs=len(inputs))
