from functools import cache

import pytest
from samples import table

import glassmine as gm
from glassmine.api.extraction import extract_rules


@cache
def _extracted(name, **settings):
    data = table(name)
    network = gm.fit(data, data.columns[-1], "mlp", **settings)
    return data, network, extract_rules(network, data)


@pytest.fixture
def extracted():
    """For a public table and the settings of `mlp`: the table, the network and its rules."""
    return _extracted
