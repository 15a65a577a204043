"""CN2 (Clark and Niblett, 1989; Clark and Boswell, 1991): covering by a beam search with a significance test.

Numbers are cut on a grid, significance is judged against the rows that are left, and by default each
condition must be significant too. A missing value satisfies no condition.
"""

import numpy as np

from glassmine.data.dataset import TrainingSet
from glassmine.forms.ruleset import RuleSet
from glassmine.learners.method import Method
from glassmine.learners.rules.beam import Beam, BeamSettings, fine_rows


def fit(data: TrainingSet, settings: BeamSettings) -> RuleSet:
    rows = fine_rows(data, settings.bins)
    return Beam(
        rows, settings, mass=np.zeros(rows.grid.size), costs=np.zeros(len(rows.grid.scales))
    ).rule_set(data)


METHOD = Method("cn2", "CN2 rule set", "Significant if-then rules, ordered or unordered", BeamSettings, fit)
