import pytest

from glassmine.api.comparison import SETTINGS
from glassmine.learners.registry import find_method, method_names


@pytest.mark.parametrize("name", method_names())
def test_no_setting_is_hidden_by_a_shared_one(name):
    method = find_method(name)
    assert method.name == name
    assert {setting.name for setting in method.declared()} & set(SETTINGS) == {"random_state"}
